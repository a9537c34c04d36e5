"""The graph of one transcript, in which each word may be split into tokens in any way.

Two columns follow the tokens' scores. Noise stands for any token, where a word has letters that the
network lacks. Garbage stands for any frame, where speech has no text or text was not spoken.
"""

import re
from collections.abc import Sequence

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import EPSILON, SearchGraph
from sonorant.data.words import composed
from sonorant_ctc.alphabet import BLANK, Alphabet, bare
from sonorant_ctc.token_graph import TokenGraph

NOISE_LETTER = "\0"  # In a spelling, this is one or more tokens of any kind.
_NOISE_COST = 3.0  # Noise and garbage cost this for each frame that is not blank.
_GARBAGE_COST = 40.0  # This is paid once for each stretch of speech that has no text.
_SKIP_COST, _SKIPPED_WORD_COST = 80.0, 3.0  # These are for a run of unspoken words, and for each.
_STRIDES = (1, 3, 9, 27)  # With these, a long run of words is skipped within a short pause.


def noise_and_garbage(alphabet: Alphabet) -> tuple[int, int]:
    return len(alphabet.tokens), len(alphabet.tokens) + 1


def spelling_of(alphabet: Alphabet, word: str) -> str:
    """Return a typed word in the network's letters. Others are noise, and marks are silent."""
    letters = (
        letter if letter in alphabet.letters else NOISE_LETTER
        for letter in bare(composed(word))
        if letter.isalnum() or (letter in alphabet.letters and bare(letter))
    )
    return re.sub(f"{NOISE_LETTER}+", NOISE_LETTER, "".join(letters))


def alignment_scores(alphabet: Alphabet, scores: Array) -> Array:
    """Return (T, tokens) scores less each frame's best, with the columns of noise and garbage.

    Spaces and punctuation count as blanks, since transcripts and networks often differ on them.
    """
    silent = [BLANK, *alphabet.punctuation, *alphabet.by_spelling.get(" ", ())]
    extended = np.empty((len(scores), scores.shape[1] + 2), np.float32)
    relative = np.subtract(scores, scores.max(axis=1, keepdims=True), out=extended[:, :-2])
    blank = relative[:, silent].max(axis=1)
    relative[:, silent] = -np.inf
    extended[:, -2] = relative.max(axis=1) - _NOISE_COST
    extended[:, -1] = np.maximum(extended[:, -2], blank)
    extended[:, BLANK] = blank
    return extended


def transcript_graph(
    alphabet: Alphabet, spellings: Sequence[Sequence[str]], may_skip: bool
) -> SearchGraph:
    """Each word has one or more `spellings`, and its arcs carry its place in the transcript."""
    graph, (_, garbage) = TokenGraph(), noise_and_garbage(alphabet)
    word_boundaries = [graph.node() for _ in range(len(spellings) + 1)]
    graph.final[word_boundaries[-1]] = 0.0
    for word, variants in enumerate(spellings):
        for spelling in variants:
            inside = [graph.node() for _ in spelling[1:]]
            nodes = [word_boundaries[word], *inside, word_boundaries[word + 1]]
            _add_spelling(graph, alphabet, spelling, nodes, word)
    if may_skip:
        _add_skips(graph, word_boundaries, garbage)
    return graph.compiled(garbage + 1, word_boundaries[0], len(alphabet.tokens))


def _add_spelling(
    graph: TokenGraph, alphabet: Alphabet, spelling: str, nodes: Sequence[int], word: int
) -> None:
    """A word may start with a token that lacks its marker, as where the network joined two."""
    noise, _ = noise_and_garbage(alphabet)
    for start in range(len(spelling)):
        for end in range(start + 1, min(start + alphabet.longest, len(spelling)) + 1):
            text = spelling[start:end]
            tokens = [
                *alphabet.by_spelling.get(text, ()),
                *alphabet.by_spelling.get(f" {text}", ()),
            ]
            for token in tokens:
                graph.arc(nodes[start], nodes[end], token, word=word)
            if not tokens and len(text) == 1:
                graph.arc(nodes[start], nodes[end], noise, word=word)
        if spelling[start] == NOISE_LETTER:
            graph.arc(nodes[start + 1], nodes[start + 1], noise, word=word)


def _add_skips(graph: TokenGraph, word_boundaries: Sequence[int], garbage: int) -> None:
    """Add a loop of garbage between words, and a lane that passes some words in each frame."""
    lane = [graph.node(waits=False) for _ in word_boundaries]
    for word, boundary in enumerate(word_boundaries):
        graph.arc(boundary, boundary, garbage, _GARBAGE_COST)
        graph.arc(lane[word], boundary, EPSILON)
        for count in (count for count in _STRIDES if count <= word):
            cost = count * _SKIPPED_WORD_COST
            graph.arc(word_boundaries[word - count], lane[word], garbage, _SKIP_COST + cost)
            graph.arc(lane[word - count], lane[word], garbage, cost)
