"""Finds anchors: words of a long transcript whose times are known beyond doubt.

The recording is decoded with a bigram of its own transcript, and the hypothesis is matched with the
transcript (Moreno, Joerg, Van Thong and Glickman, 1998). The match is the best chain of shared
trigrams that keeps the order of both, so a passage that occurs twice is found at its own place.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sonorant import registry
from sonorant.data import Array, offsets_of
from sonorant.data.alignment import word_spans
from sonorant.data.graph import BACK_OFF, EPSILON, Grammar, Graph, make_arcs
from sonorant.data.lattice import Weights
from sonorant.numerics import inner_kernel, kernel
from sonorant_systems.passage import Passage, information, numbered_lexicon, word_numbers

_CHUNK_SECONDS = 30.0  # Each chunk is normalised alone, so music in one does not spoil the others.
_WEIGHTS = Weights(lm_weight=15.0)
_BACK_OFF_PROBABILITY = 0.02
_MOST_OCCURRENCES = 200  # Each trigram is tried at no more places, which keeps the time linear.
_JUMP_COST = 3.0  # A chain loses as many matches when it passes over words.
_MOST_DRIFT = 2  # Recognition errors may insert or delete this many words without a jump.
_LEAST_SHARE = 0.05  # of the shorter of the hypothesis and the transcript
_LEAST_INFORMATION = 15.0  # in nats; a run of matches that tells less may be chance


class Anchors(NamedTuple):
    """The (A,) `positions` in a transcript, in order, and the (A, 2) start and end frames there.

    `hypothesis_positions` are those of the same words in what was recognised.
    """

    positions: Array
    spans: Array
    hypothesis_positions: Array


def find_anchors(passage: Passage) -> Anchors | None:
    """Return None if so few words match that the text is wrong, or the speech is too hard."""
    distinct, reference = np.unique(passage.words, return_inverse=True)
    hypothesis, spans = _recognised(passage, distinct, reference)
    matches = matching_words(hypothesis, reference)
    if len(matches) <= _LEAST_SHARE * min(len(hypothesis), len(reference)):
        return None
    return Anchors(matches[:, 1], spans[matches[:, 0]], matches[:, 0])


def _recognised(passage: Passage, distinct: Array, reference: Array) -> tuple[Array, Array]:
    """Return the hypothesis, as indices into `distinct`, and its words' (W, 2) frames."""
    decoder = registry.create("decoder", "beam", beam=13.0, lattice_beam=0.0, max_active=1000)
    lexicon, model = numbered_lexicon(passage.lexicon, distinct), passage.model
    graph = decoder.language_graph(Grammar(lexicon.words[1:], _bigram(reference)), lexicon, model)
    # So few pdfs are in reach that it pays to score only those, as in a graph that is not sorted.
    graph = replace(graph, by_cost=False)
    words, spans = [np.zeros(0, int)], [np.zeros((0, 2), int)]
    chunk = passage.frames_in(_CHUNK_SECONDS)
    for start in range(0, len(passage.frames), chunk):
        frames = passage.transformed(passage.frames[start : start + chunk])
        if lattice := decoder.search(graph, model, frames, _WEIGHTS):
            best = decoder.nbest(lattice, lexicon, _WEIGHTS, 1)
            words.append(word_numbers(best.words[0]))
            spans.append(start + word_spans(best.segments_of(0)))
    return np.concatenate(words), np.concatenate(spans)


def _bigram(words: Array) -> Graph:
    """Return a graph whose node w + 1 follows word w, and backs off to node 0. All are final."""
    counts = np.bincount(words)
    each = np.arange(len(counts))
    pairs, pair_counts = np.unique(words[:-1] * len(counts) + words[1:], return_counts=True)
    firsts, seconds = np.divmod(pairs, len(counts))
    arcs = [
        make_arcs(each, each, -np.log(counts / len(words)), each + 1),
        make_arcs(seconds, seconds, -np.log(pair_counts / counts[firsts]), seconds + 1),
        make_arcs(BACK_OFF, EPSILON, -math.log(_BACK_OFF_PROBABILITY), np.zeros_like(each)),
    ]
    sources = np.concatenate([np.zeros_like(each), firsts + 1, each + 1])
    return Graph.from_arcs(sources, np.concatenate(arcs), np.zeros(len(counts) + 1))


def matching_words(hypothesis: Array, reference: Array) -> Array:
    """Return the (M, 2) positions in both strings of word numbers at which they surely agree."""
    if min(len(hypothesis), len(reference)) < 3:
        return np.zeros((0, 2), int)
    seeds = _shared_trigrams(hypothesis, reference)
    matches = seeds[_best_chain(seeds, len(hypothesis), len(reference))]
    if not len(matches):
        return matches
    runs = np.append(0, np.cumsum((np.diff(matches, axis=0) != 1).any(axis=1)))
    of_runs = np.bincount(runs, information(reference)[matches[:, 1]])
    return matches[of_runs[runs] >= _LEAST_INFORMATION]


def _shared_trigrams(hypothesis: Array, reference: Array) -> Array:
    """Return the (S, 2) positions of their middle words, by rising first and falling second."""
    size = max(hypothesis.max(), reference.max()) + 1
    wanted, listed = ((w[:-2] * size + w[1:-1]) * size + w[2:] for w in (hypothesis, reference))
    order = np.argsort(listed, kind="stable")
    first, end = (np.searchsorted(listed[order], wanted, side) for side in ("left", "right"))
    counts = np.minimum(end - first, _MOST_OCCURRENCES)
    # Of a trigram that is too common, the places at a like share of the way through are kept.
    first += np.rint((end - first - counts) * np.linspace(0, 1, len(wanted))).astype(int)
    owners = np.repeat(np.arange(len(wanted)), counts)
    from_last = np.arange(len(owners)) - offsets_of(counts)[owners]
    return 1 + np.column_stack([owners, order[(first + counts - 1)[owners] - from_last]])


@kernel
def _best_chain(seeds: Array, hypothesis_length: int, reference_length: int) -> Array:
    """Return the rows of `seeds` that rise in both columns, and score most matches less jumps.

    A Fenwick tree over the reference gives the best chain that ends before any position.
    """
    none = len(seeds)  # This stands for the empty chain.
    scores, previous = np.zeros(none + 1), np.full(none + 1, none)
    tree = np.full(reference_length + 1, none)
    last_on_diagonal = np.full(hypothesis_length + reference_length + 2 * _MOST_DRIFT, none)
    for n in range(len(seeds)):
        position = seeds[n, 1]
        diagonal = position - seeds[n, 0] + hypothesis_length + _MOST_DRIFT
        before = _best_before(tree, scores, position)
        if scores[before] > _JUMP_COST:
            scores[n], previous[n] = scores[before] - _JUMP_COST, before
        for drift in range(-_MOST_DRIFT, _MOST_DRIFT + 1):
            near = last_on_diagonal[diagonal + drift]
            if near == none or seeds[near, 0] >= seeds[n, 0] or seeds[near, 1] >= position:
                continue
            if scores[near] - abs(drift) / 4 > scores[n]:
                scores[n], previous[n] = scores[near] - abs(drift) / 4, near
        scores[n] += 1
        last_on_diagonal[diagonal] = n
        _offer(tree, scores, position, n)
    is_chosen, n = np.zeros(none, np.bool_), int(np.argmax(scores))
    while n != none:
        is_chosen[n] = True
        n = previous[n]
    return np.flatnonzero(is_chosen)


@inner_kernel
def _best_before(tree: Array, scores: Array, position: int) -> int:
    best = tree[0]
    while position > 0:
        if scores[tree[position]] > scores[best]:
            best = tree[position]
        position -= position & -position
    return int(best)


@inner_kernel
def _offer(tree: Array, scores: Array, position: int, seed: int) -> None:
    node = position + 1
    while node < len(tree):
        if scores[seed] > scores[tree[node]]:
            tree[node] = seed
        node += node & -node
