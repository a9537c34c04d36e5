"""Searches a graph of a transcript that has filler and skip arcs.

The filler is an online garbage model (Boite, Bourlard, D'hoore and Haesen, 1993): it scores some
way below each frame's likeliest pdf, so it beats wrong words and loses to right ones. The
sound alone seldom tells on which side of a gap a short word belongs, so a gap costs less where its
edges meet a pause, or a break between the text's lines or sentences.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from sonorant import registry
from sonorant.data import Array
from sonorant.data.alignment import word_spans
from sonorant.data.graph import EPSILON, Grammar, Graph, make_arcs
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.lattice import Weights
from sonorant.data.phones import NOISE, SILENCE
from sonorant.interfaces.acoustics import AcousticModel, context_of
from sonorant_systems.passage import (
    Passage,
    information,
    numbered_lexicon,
    with_pause_word,
    word_numbers,
)

_LM_WEIGHT = 10.0  # the least by which the graph's costs and the beam are multiplied
_GAP_COST = 6.0
_MID_SENTENCE_COST = 2.0  # more for each edge of a gap that is not at a break in the text
_BESIDE_BREAK_COST = 6.0  # in place of that, if the edge misses a break by one word
_NO_PAUSE_COST = 2.0  # more for each edge without a pause
_PAUSE_PHONES = 4  # Each lasts three frames or more, so a stop's closure is too short for them.
_SKIP_COST = 6.0  # more for a gap that passes over words
_UNKNOWN_REWARD = 0.5  # An unknown word sounds like the filler, and this settles the tie.
_BEAM = 50.0
_MOST_WORDS = 300  # Of more words, only the first and last are tried, so that time stays linear.
_MOST_CHANCE_INFORMATION = 30.0  # in nats; about five words of prose, or thirteen digits
_MOST_MISSED_WORDS = 2
_UNKNOWN_SECONDS = 0.6
_LONGEST_WORD_SECONDS = 2.5


@dataclass(frozen=True)
class WithFiller:
    """An acoustic model whose spoken noise scores `cost` below the likeliest pdf."""

    model: AcousticModel
    cost: float

    @property
    def topology(self) -> Topology:
        return self.model.topology

    @property
    def tree(self) -> ContextTree:
        return self.model.tree

    @property
    def context(self) -> int | None:
        return context_of(self.model)

    def log_scores(self, frames: Array, states: Array) -> Array:
        scores = self.model.log_scores(frames, np.arange(self.tree.state_count))
        is_filler = (self.tree.members[NOISE] & ~self.tree.members[SILENCE])[states]
        chosen = scores.take(states, axis=1)
        chosen[:, is_filler] = scores.max(axis=1, keepdims=True) - self.cost
        return chosen


def _wide_decoder() -> Any:
    return registry.create(
        "decoder", "beam", beam=_BEAM, lattice_beam=0.0, max_active=30 * _MOST_WORDS
    )


def skipping_path(
    passage: Passage, words: range, frames: Array, filler_cost: float, advantage: float
) -> tuple[Array, Array]:
    """Return the position of each word of the best path, or -1 for a filler, and their frames.

    `advantage` is how much better a frame fits right words than wrong ones. The more it is, the
    more a word gains by a chance match, so the more a gap must cost.
    """
    tried = np.array(words)
    if len(tried) > _MOST_WORDS:
        tried = np.delete(tried, slice(_MOST_WORDS // 2, -_MOST_WORDS // 2))
    lexicon = numbered_lexicon(passage.lexicon, np.append(passage.words[tried], 0))
    lexicon = with_pause_word(lexicon, _PAUSE_PHONES)
    breaks = [0, *passage.utterance.breaks, len(passage.words)]
    is_break = np.isin(np.append(tried, words.stop), breaks)
    decoder, weights = _wide_decoder(), Weights(max(_LM_WEIGHT, 2 * advantage))
    model = WithFiller(passage.model, filler_cost)
    grammar = Grammar(lexicon.words[1:], _skipping_graph(passage.words[tried] == 0, is_break))
    lattice = decoder.search(decoder.lattice_graph(grammar, lexicon, model), model, frames, weights)
    if not lattice:
        return np.zeros(0, int), np.zeros((0, 2), int)
    best = decoder.nbest(lattice, lexicon, weights, 1)
    numbers = word_numbers(best.words[0])
    is_sound = numbers <= len(tried)
    positions = _without_islands(passage, words, np.append(tried, -1)[numbers[is_sound]])
    return _without_long_unknowns(passage, positions, word_spans(best.segments_of(0))[is_sound])


def _without_islands(passage: Passage, words: range, path: Array) -> Array:
    """Turn short runs of words amid skipped text into fillers, since they matched by chance."""
    # The words just outside the path stand at its ends, and are sure.
    positions = np.concatenate([[words.start - 1], path, [words.stop]])
    rows = np.flatnonzero(np.concatenate([[True], path >= 0, [True]]))
    runs = np.split(rows, 1 + np.flatnonzero(np.diff(rows) > 1))
    told, kept = information(passage.words), positions.copy()
    is_sure = [told[positions[run]].sum() > _MOST_CHANCE_INFORMATION for run in runs[1:-1]]
    for before, after in pairwise(np.flatnonzero([True, *is_sure, True][: len(runs)])):
        first, last = runs[before][-1], runs[after][0]
        islands = np.count_nonzero(positions[first + 1 : last] >= 0)
        if positions[last] - positions[first] - 1 - islands > _MOST_MISSED_WORDS:
            kept[first + 1 : last] = -1
    return kept[1:-1]


def _without_long_unknowns(passage: Passage, positions: Array, spans: Array) -> tuple[Array, Array]:
    """An unknown word is a filler that costs nothing to enter, so it swallows a gap beside it.

    The word keeps the end that lies closer to its neighbour, and the rest becomes a filler.
    """
    length = passage.frames_in(_UNKNOWN_SECONDS)
    is_unknown = (positions >= 0) & (passage.words[positions] == 0)
    is_long = spans[:, 1] - spans[:, 0] > passage.frames_in(_LONGEST_WORD_SECONDS)
    for n in np.flatnonzero(is_unknown & is_long)[::-1]:
        start, end = spans[n]
        pause_before = start - spans[n - 1, 1] if n else math.inf
        pause_after = spans[n + 1, 0] - end if n + 1 < len(spans) else math.inf
        is_first = pause_before <= pause_after
        cut = start + length if is_first else end - length
        positions = np.insert(positions, n + 1 if is_first else n, -1)
        spans = np.vstack([spans[:n], [start, cut], [cut, end], spans[n + 1 :]])
    return positions, spans


def _skipping_graph(is_unknown: Array, is_break: Array) -> Graph:
    """Return a graph of the words 0 to W - 1 in order, of which some (W,) are unknown.

    Word W is the filler, and W + 1 a pause. Node n lies before word n, and some (W + 1,) nodes are
    at breaks. From each node two or more fillers lead back to it, or on to any later one. With two,
    the skips need not be compiled again for each word's ending.
    """
    count = filler = len(is_unknown)
    size = pause = count + 1
    costs = np.where(is_unknown, -_UNKNOWN_REWARD, 0)
    nodes = np.arange(size)
    paused, opened, filled, landed = size + np.arange(4 * size).reshape(4, size)
    is_beside = np.append(is_break[1:], False) | np.append(False, is_break[:-1])
    at_pause = np.select([is_break, is_beside], [0, _BESIDE_BREAK_COST], _MID_SENTENCE_COST)
    # What lies beyond the ends of the frames may well be a pause.
    opening = at_pause + np.where(nodes == 0, 0, _NO_PAUSE_COST)
    closing = at_pause + np.where(nodes == count, 0, _NO_PAUSE_COST)
    parts = [
        (nodes[:-1], make_arcs(nodes[:-1], nodes[:-1], costs, nodes[1:])),
        (nodes, make_arcs(filler, filler, _GAP_COST + opening, opened)),
        (nodes, make_arcs(pause, pause, _GAP_COST + at_pause, paused)),
        (paused, make_arcs(filler, filler, 0, opened)),
        (opened, make_arcs(filler, filler, 0, filled)),
        (filled, make_arcs(filler, filler, 0, filled)),
        (filled, make_arcs(EPSILON, EPSILON, 0, landed)),
        (landed, make_arcs(EPSILON, EPSILON, closing, nodes)),
        (landed, make_arcs(pause, pause, at_pause, nodes)),
    ]
    # Skips climb one binary tree, cross to a right sibling and descend another. That joins each
    # node to all later ones with a few arcs for each.
    ups, downs, node_count = filled, landed, 5 * size
    while len(ups) > 1:
        crossing = make_arcs(EPSILON, EPSILON, _SKIP_COST, downs[1::2])
        parents, width = np.arange(len(ups)) // 2, (len(ups) + 1) // 2
        higher_ups, higher_downs = node_count + np.arange(2 * width).reshape(2, width)
        parts += [
            (ups[:-1:2], crossing),
            (ups, make_arcs(EPSILON, EPSILON, 0, higher_ups[parents])),
            (higher_downs[parents], make_arcs(EPSILON, EPSILON, 0, downs)),
        ]
        ups, downs, node_count = higher_ups, higher_downs, node_count + 2 * width
    sources, arcs = map(np.concatenate, zip(*parts, strict=True))
    return Graph.from_arcs(sources, arcs, np.where(np.arange(node_count) == count, 0, np.inf))


def log_likelihood(passage: Passage, words: Array, frames: Array) -> float:
    """Return that of transformed `frames` on the best path through the known ones of `words`."""
    decoder, model = _wide_decoder(), passage.model
    graph = decoder.transcript_graph(words[words > 0], passage.lexicon, model)
    lattice = decoder.search(graph, model, frames, Weights(_LM_WEIGHT))
    return float(lattice.links["acoustic"].sum(dtype=float)) if lattice else -math.inf
