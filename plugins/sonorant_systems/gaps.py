"""Finds the gaps between a recording and its transcript: words without speech, and the reverse.

Between anchors, the search runs over a graph of the transcript with filler and skip arcs. The
filler is an online garbage model (Boite, Bourlard, D'hoore and Haesen, 1993): it scores a little
below each frame's likeliest pdf, so it beats wrong words and loses to right ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sonorant import registry
from sonorant.data import Array
from sonorant.data.alignment import word_spans
from sonorant.data.graph import EPSILON, Grammar, Graph, make_arcs
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.lattice import Weights
from sonorant.data.phones import NOISE, SILENCE
from sonorant.interfaces.acoustics import AcousticModel, context_of
from sonorant_systems.anchors import Anchors
from sonorant_systems.mismatch import lacks_speech
from sonorant_systems.passage import Passage, numbered_lexicon, word_numbers

# Costs are on the scale of acoustic log likelihoods, and the graph's are divided by the LM weight.
_LM_WEIGHT = 10.0
_FILLER_COST = 5.0  # for each frame
_GAP_COST = 100.0
_SKIP_COST = 60.0  # more for a gap that passes over words
_BEAM = 500.0

_MOST_WORDS = 300  # Of more words than this between two anchors, only those near each are tried.
_MARGIN = 3  # This many anchors on each side are searched again.
_NORMALISING_ANCHORS = 40  # on each side
_LEAST_WORDS = 3  # Fewer unspoken words are aligned, and get a low confidence.
_LEAST_SECONDS = 1.0  # of untranscribed speech
_LEAST_REPLACED_WORDS = 8  # Fewer may only be badly pronounced.
_SECONDS_PER_PHONE = 0.04, 0.25  # Speech is no faster and no slower.
_LEAST_ADVANTAGE = 1.0  # for each frame, of the right words over the same words backwards
_LONG_PAUSE_SECONDS = 3.0
_KEPT_PAUSE_SECONDS = 0.5  # at each end of a long pause


class Gap(NamedTuple):
    """Leave out the `words`, by position, and the `frames`. Either range may be empty.

    `has_speech` is false if the frames are only silence or steady noise.
    """

    words: range
    frames: range
    has_speech: bool = False


@dataclass(frozen=True)
class _WithFiller:
    """An acoustic model whose spoken noise is the filler. Unknown words sound like it too."""

    model: AcousticModel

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
        chosen[:, is_filler] = scores.max(axis=1, keepdims=True) - _FILLER_COST
        return chosen


def find_gaps(passage: Passage, anchors: Anchors | None = None) -> list[Gap]:
    """Return the gaps in order. Without any anchors, the whole passage is searched."""
    if anchors is None or not len(anchors.positions):
        frames = passage.transformed(passage.frames)
        return list(_gaps_within(passage, range(len(passage.words)), 0, frames))
    gaps: list[Gap] = []
    for first, last in _doubtful_regions(passage, anchors):
        is_start, is_end = first < 0, last >= len(anchors.positions)
        words = range(
            0 if is_start else anchors.positions[first],
            len(passage.words) if is_end else anchors.positions[last] + 1,
        )
        start = 0 if is_start else anchors.spans[first, 0]
        end = len(passage.frames) if is_end else anchors.spans[last, 1]
        nearby = anchors.spans[max(first - _NORMALISING_ANCHORS, 0) : last + _NORMALISING_ANCHORS]
        gaps += _gaps_within(passage, words, start, _normalised(passage, start, end, nearby))
    return gaps


def _doubtful_regions(passage: Passage, anchors: Anchors) -> list[tuple[int, int]]:
    """Return the first and last anchor around each place that could hold a gap.

    Numbers beyond the anchors stand for the ends of the passage.
    """
    words = np.diff(anchors.positions, prepend=-1, append=len(passage.words)) - 1
    recognised = np.diff(anchors.hypothesis_positions, prepend=-1) - 1
    frames = np.append(anchors.spans[:, 0], len(passage.frames)) - np.append(0, anchors.spans[:, 1])
    is_doubtful = words >= _LEAST_REPLACED_WORDS
    is_doubtful |= frames >= passage.frames_in(_LONG_PAUSE_SECONDS)
    is_doubtful[:-1] |= np.abs(words[:-1] - recognised) >= _LEAST_WORDS - 1
    is_doubtful[-1] = True
    regions: list[tuple[int, int]] = []
    for after in np.flatnonzero(is_doubtful):
        first = after - _MARGIN
        if regions and first <= regions[-1][1]:
            first = regions[-1][1] + 1
            if first >= after:
                first, _ = regions.pop()
        regions.append((first, after + _MARGIN - 1))
    return regions


def _normalised(passage: Passage, start: int, end: int, spans: Array) -> Array:
    """Return transformed frames, with the mean that the speech around the anchors' `spans` gives.

    The frames' own mean may be that of music, of silence, or of another voice.
    """
    pause = passage.frames_in(_KEPT_PAUSE_SECONDS)
    rows = np.unique(np.concatenate([np.arange(max(a - pause, 0), b) for a, b in spans]))
    speech = passage.frames[rows]
    together = passage.transformed(np.concatenate([speech, passage.frames[start:end]]))
    offset = passage.transformed(speech).mean(axis=0) - together[: len(speech)].mean(axis=0)
    return together[len(speech) :] + offset


def _gaps_within(passage: Passage, words: range, start: int, frames: Array) -> Iterator[Gap]:
    """Yield the gaps between some `words` and the transformed `frames` from frame `start` on."""
    positions, spans = _skipping_path(passage, words, frames)
    is_filler = positions < 0
    # A word that takes no time stands at each end, so that every gap lies between two words.
    positions = np.concatenate([[words.start - 1], positions, [words.stop]])
    spans = start + np.vstack([[0, 0], spans, [len(frames), len(frames)]])
    for before, after in pairwise(np.flatnonzero(np.concatenate([[True], ~is_filler, [True]]))):
        skipped = range(positions[before] + 1, positions[after])
        between = range(spans[before, 1], spans[after, 0])
        around = frames[between.start - start : between.stop - start]
        if gap := _gap(passage, skipped, between, spans[before + 1 : after], around):
            yield gap


def _gap(
    passage: Passage, skipped: range, between: range, fillers: Array, frames: Array
) -> Gap | None:
    """Judge the place between two aligned words, with its (F, 2) `fillers` and its `frames`."""
    seconds = np.diff(fillers).sum() * passage.shift
    if skipped and _were_spoken(passage, passage.words[skipped], seconds, frames):
        return None
    if seconds >= _LEAST_SECONDS:
        sound = range(fillers[0, 0], fillers[-1, 1])
        if not lacks_speech(passage.frames[sound.start : sound.stop], passage.shift):
            return Gap(skipped, sound, has_speech=True)
    if len(between) >= passage.frames_in(_LONG_PAUSE_SECONDS):
        kept = passage.frames_in(_KEPT_PAUSE_SECONDS)
        return Gap(skipped, between[kept:-kept]) if not 0 < len(skipped) < _LEAST_WORDS else None
    return Gap(skipped, between[:0]) if len(skipped) >= _LEAST_WORDS else None


def _were_spoken(passage: Passage, words: Array, seconds: float, frames: Array) -> bool:
    """Whether words that lost to `seconds` of filler are only hard to recognise.

    In noise or an accent all words fit badly. But the right ones still fit better than the same
    words backwards, which wrong ones do not.
    """
    lexicon = passage.lexicon
    variants = lexicon.first_variant[words]
    lengths = lexicon.first_label[variants + 1] - lexicon.first_label[variants]
    phones = np.where(words == 0, 6, lengths).sum()  # An unknown word is a longish one.
    fastest, slowest = _SECONDS_PER_PHONE
    if not fastest * phones <= seconds <= slowest * phones + _LEAST_SECONDS:
        return False
    if len(words) < _LEAST_REPLACED_WORDS:
        return True
    advantage = _fit(passage, words, frames) - _fit(passage, words[::-1], frames)
    return advantage * passage.shift / seconds >= _LEAST_ADVANTAGE


def _fit(passage: Passage, words: Array, frames: Array) -> float:
    """Return the log likelihood of the best path that starts to say `words`, finished or not."""
    decoder = registry.create("decoder", "beam", beam=_BEAM / _LM_WEIGHT, lattice_beam=0.0)
    model = _WithFiller(passage.model)
    graph = decoder.transcript_graph(words, passage.lexicon, model)
    may_end = replace(graph.graph, final=np.minimum(graph.graph.final, _BEAM / _LM_WEIGHT))
    lattice = decoder.search(replace(graph, graph=may_end), model, frames, Weights(_LM_WEIGHT))
    return float(lattice.links["acoustic"].sum(dtype=float))


def _skipping_path(passage: Passage, words: range, frames: Array) -> tuple[Array, Array]:
    """Return the position of each word of the best path, or -1 for a filler, and their frames."""
    tried = np.array(words)
    if len(tried) > _MOST_WORDS:
        tried = np.delete(tried, slice(_MOST_WORDS // 2, -_MOST_WORDS // 2))
    lexicon = numbered_lexicon(passage.lexicon, np.append(passage.words[tried], 0))
    decoder = registry.create(
        "decoder", "beam", beam=_BEAM / _LM_WEIGHT, lattice_beam=0.0, max_active=30 * _MOST_WORDS
    )
    model, weights = _WithFiller(passage.model), Weights(_LM_WEIGHT)
    grammar = Grammar(lexicon.words[1:], _skipping_graph(len(tried)))
    lattice = decoder.search(decoder.lattice_graph(grammar, lexicon, model), model, frames, weights)
    if not lattice:
        return np.zeros(0, int), np.zeros((0, 2), int)
    best = decoder.nbest(lattice, lexicon, weights, 1)
    return np.append(tried, -1)[word_numbers(best.words[0])], word_spans(best.segments_of(0))


def _skipping_graph(count: int) -> Graph:
    """Return a graph of the words 0 to `count` - 1 in order. Word `count` is the filler.

    Node n lies before word n. From there two or more fillers lead back to it, or on to any later
    one. With two, the skips need not be compiled again for each word's last phones.
    """
    size, filler = count + 1, count
    nodes = np.arange(size)
    opened, filled = size + nodes, 2 * size + nodes
    parts = [
        (nodes[:-1], make_arcs(nodes[:-1], nodes[:-1], 0, nodes[1:])),
        (nodes, make_arcs(filler, filler, _GAP_COST / _LM_WEIGHT, opened)),
        (opened, make_arcs(filler, filler, 0, filled)),
        (filled, make_arcs(filler, filler, 0, filled)),
        (filled, make_arcs(EPSILON, EPSILON, 0, nodes)),
    ]
    # Skips climb one binary tree, cross to a right sibling and descend another. That joins each
    # node to all later ones with a few arcs for each.
    ups, downs, node_count = filled, nodes, 3 * size
    while len(ups) > 1:
        crossing = make_arcs(EPSILON, EPSILON, _SKIP_COST / _LM_WEIGHT, downs[1::2])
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
