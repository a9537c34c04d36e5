"""Graphs of words, the G of HCLG: one sentence, or all that an n-gram model allows.

An n-gram model has a node for each history, and an arc that backs off from it to a shorter history
(Allauzen, Mohri and Roark, 2003). As in Kaldi, a path may back off even where the n-gram exists.
"""

import logging
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import BACK_OFF, EPSILON, Grammar, Graph, make_arcs
from sonorant.data.lexicon import UNKNOWN_WORD, Lexicon
from sonorant.data.ngram import IMPOSSIBLE, NGramModel
from sonorant.data.words import SENTENCE_END, SENTENCE_START, UNKNOWN, folded
from sonorant.errors import SonorantError, listing
from sonorant.interfaces.search import Language

EMPTY_HISTORY = 0  # This node of an n-gram's graph has the unigrams.

log = logging.getLogger("sonorant")


def sentence_graph(words: Array) -> Graph:
    count = len(words)
    final = np.full(count + 1, np.inf, np.float32)
    final[-1] = 0
    arcs = make_arcs(words, words, 0, np.arange(1, count + 1))
    return Graph(np.minimum(np.arange(count + 2), count), arcs, final)


def language_graph(lm: Language, lexicon: Lexicon, keep_unknown: bool = False) -> Graph:
    """Return a graph over the lexicon's word numbers, without the words that it lacks.

    With `keep_unknown`, a grammar has the unknown word in their place.
    """
    if not isinstance(lm, Grammar):
        if SENTENCE_END not in lm.words:
            raise SonorantError("The language model lacks </s>. Train it with sentence markers.")
        return ngram_graph(lm, _word_numbers(lm.words, lexicon))
    arcs, has_word = lm.graph.arcs.copy(), lm.graph.arcs["label"] >= 0
    used, indices = np.unique(arcs["label"][has_word], return_inverse=True)
    numbers = _word_numbers([lm.words[n] for n in used], lexicon) if len(used) else used
    arcs["label"][has_word] = arcs["word"][has_word] = numbers[indices]
    kept = (arcs["label"] != UNKNOWN_WORD) | keep_unknown
    return Graph.from_arcs(lm.graph.sources[kept], arcs[kept], lm.graph.final, lm.graph.start)


def ngram_graph(lm: NGramModel, numbers: Array) -> Graph:
    """Return a graph with a node for each history. `numbers` label the words; 0 leaves one out."""
    histories = _Histories(lm)
    final = np.full(histories.count, np.inf)
    sources, arcs = [], []
    for grams, scores in zip(lm.grams, lm.log_probabilities, strict=True):
        origins, words = histories.node(grams[:, :-1]), numbers[grams[:, -1]]
        ends = (origins >= 0) & (grams[:, -1] == lm.words.index(SENTENCE_END))
        final[origins[ends]] = -scores[ends]
        kept = (origins >= 0) & (words > 0) & (scores > IMPOSSIBLE)
        targets, backoffs = histories.longest_suffix(grams[kept])
        sources.append(origins[kept])
        arcs.append(make_arcs(words[kept], words[kept], -scores[kept] - backoffs, targets))
    for grams, log_backoffs, nodes in zip(lm.grams, lm.backoffs, histories.nodes, strict=False):
        kept = (nodes >= 0) & (log_backoffs > IMPOSSIBLE)
        targets, backoffs = histories.longest_suffix(grams[kept, 1:])
        sources.append(nodes[kept])
        arcs.append(make_arcs(BACK_OFF, EPSILON, -log_backoffs[kept] - backoffs, targets))
    opening = [lm.words.index(SENTENCE_START)] if SENTENCE_START in lm.words else []
    start = int(histories.longest_suffix(np.array([opening], np.int32))[0][0])
    return Graph.from_arcs(np.concatenate(sources), np.concatenate(arcs), final, start)


def _word_numbers(words: Sequence[str], lexicon: Lexicon) -> Array:
    """Return the lexicon's number for each word, or 0 if it cannot be recognised."""
    numbers = lexicon.encode(lexicon.vocabulary.match(word) or UNKNOWN for word in words)
    special = (SENTENCE_START, SENTENCE_END, UNKNOWN, "<eps>")
    unmatched = (word for word, number in zip(words, numbers, strict=True) if not number)
    missing = [word for word in unmatched if folded(word) not in special]
    if not numbers.any():
        raise SonorantError(
            f"No word of the language model is in the lexicon ({listing(missing)}). "
            "Give a lexicon and a language model that belong together."
        )
    if missing:
        _warn_once(f"In the LM but not the lexicon, so never recognised: {listing(missing)}.")
    return numbers


@lru_cache(1)
def _warn_once(message: str) -> None:
    """Each system of a recipe compiles the same language model, and one warning is enough."""
    log.warning("%s", message)


class _Histories:
    """Numbers the n-grams that start longer ones. Node 0 is the empty history."""

    def __init__(self, lm: NGramModel) -> None:
        self.lm, self.count = lm, 1
        # For each order but the last, this has each n-gram's node, or -1.
        self.nodes: list[Array] = []
        for grams, longer in zip(lm.grams, lm.grams[1:], strict=False):
            rows = lm.find(longer[:, :-1])
            rows = np.unique(rows[rows >= 0])
            self.nodes.append(np.full(len(grams), -1))
            self.nodes[-1][rows] = self.count + np.arange(len(rows))
            self.count += len(rows)

    def node(self, grams: Array) -> Array:
        if not grams.shape[1]:
            return np.zeros(len(grams), int)
        return np.append(self.nodes[grams.shape[1] - 1], -1)[self.lm.find(grams)]

    def longest_suffix(self, grams: Array) -> tuple[Array, Array]:
        """Return the node that follows each n-gram, and the back-off weights passed on the way."""
        nodes, backoffs = np.zeros(len(grams), int), np.zeros(len(grams))
        unresolved = np.arange(len(grams))
        for length in range(min(grams.shape[1], self.lm.order - 1), 0, -1):
            rows = self.lm.find(grams[unresolved, -length:])
            suffix_nodes = np.append(self.nodes[length - 1], -1)[rows]
            nodes[unresolved[suffix_nodes >= 0]] = suffix_nodes[suffix_nodes >= 0]
            unresolved, rows = unresolved[suffix_nodes < 0], rows[suffix_nodes < 0]
            backoffs[unresolved] += np.append(self.lm.backoffs[length - 1], 0)[rows]
        return nodes, backoffs
