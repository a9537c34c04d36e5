"""Cuts a recording into pieces that hold only transcribed speech, and joins their alignments.

A stretch is the pieces of about a minute. It is normalised and adapted by itself, which follows
changes of voice and keeps memory flat. Stretches part at the longest pauses nearby, so a fault in
one place of a transcript does not change how the rest is cut.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sonorant.data.alignment import END, LABEL, START, Alignment
from sonorant.data.hmm import Topology
from sonorant.data.phones import PAUSE
from sonorant.lattices.hmm_states import best_hmm_states
from sonorant_systems.anchors import Anchors
from sonorant_systems.gaps import Gap
from sonorant_systems.passage import Passage

_LEAST_ANCHORS = 60  # in a stretch
_CLEAR_ANCHORS = 8  # between a cut and a gap
_EVEN_SECONDS = 20.0


class Piece(NamedTuple):
    """Frames of a recording, and the positions in its transcript of the words that they hold."""

    frames: range
    positions: list[int]


def stretches_between(
    passage: Passage, gaps: Sequence[Gap], anchors: Anchors | None = None
) -> list[list[Piece]]:
    """Return the pieces that lie between the gaps, in stretches that part at some `anchors`."""
    is_spoken = np.ones(len(passage.words), bool)
    for gap in gaps:
        is_spoken[gap.words.start : gap.words.stop] = False
    cuts = _cuts(anchors, gaps) if anchors else []
    last = Gap(range(len(is_spoken), len(is_spoken)), range(len(passage.frames), 0))
    breaks = sorted([*cuts, *(gap for gap in gaps if gap.frames)], key=lambda gap: gap.frames.start)
    stretches: list[list[Piece]] = [[]]
    word = frame = 0
    for gap in [*breaks, last]:
        if positions := (word + np.flatnonzero(is_spoken[word : gap.words.start])).tolist():
            stretches[-1].append(Piece(range(frame, gap.frames.start), positions))
        if not gap.frames:
            stretches.append([])
        word, frame = gap.words.stop, gap.frames.stop
    return [stretch for stretch in stretches if stretch]


def _cuts(anchors: Anchors, gaps: Sequence[Gap]) -> list[Gap]:
    """Return an empty gap in each pause between anchors that is the longest far around."""
    positions, spans = anchors.positions, anchors.spans
    if len(positions) < 2 * _LEAST_ANCHORS + 2:
        return []
    middles = (spans[:-1, 1] + spans[1:, 0]) // 2
    pauses = np.where(np.diff(positions) == 1, spans[1:, 0] - spans[:-1, 1], -1)
    pauses[np.diff(anchors.hypothesis_positions) != 1] = -1
    for gap in gaps:
        # The search for gaps may have given the anchors next to one other times.
        first, last = np.searchsorted(positions, [gap.words.start, gap.words.stop])
        pauses[max(first - _CLEAR_ANCHORS, 0) : last + _CLEAR_ANCHORS] = -1
    longest = sliding_window_view(pauses, 2 * _LEAST_ANCHORS + 1).argmax(axis=1)
    return [
        Gap(range(positions[n + 1], positions[n + 1]), range(middles[n], middles[n]))
        for n in _LEAST_ANCHORS + np.flatnonzero(longest == _LEAST_ANCHORS)
        if pauses[n] >= 0
    ]


def even_stretches(passage: Passage) -> list[list[Piece]]:
    """Return stretches that share the words evenly over the frames."""
    frame_count, word_count = len(passage.frames), len(passage.words)
    count = min(-(-frame_count // passage.frames_in(_EVEN_SECONDS)), word_count)
    frames = pairwise(np.arange(count + 1) * frame_count // count)
    words = np.array_split(np.arange(word_count), count)
    return [[Piece(range(*f), w.tolist())] for f, w in zip(frames, words, strict=True)]


def joined(
    pieces: Sequence[Piece], paths: Sequence[Alignment], frame_count: int, topology: Topology
) -> Alignment:
    """Return one path of `frame_count` frames, with a pause wherever there is no piece."""
    hmm_states, rows = np.zeros(frame_count, np.int8), []
    for piece, path in zip(pieces, paths, strict=True):
        hmm_states[piece.frames.start : piece.frames.stop] = path.hmm_states
        rows.append(path.segments + piece.frames.start * np.array([0, 1, 1]))
    phones = np.concatenate(rows)
    phones = phones[phones[:, LABEL] != PAUSE]
    starts, ends = np.append(0, phones[:, END]), np.append(phones[:, START], frame_count)
    pauses = np.column_stack([np.full(len(starts), PAUSE), starts, ends])[starts < ends]
    # A pause that reaches beyond a piece needs one run of HMM states. Any that is allowed will do.
    edges = [edge for piece in pieces for edge in (piece.frames.start, piece.frames.stop)]
    edges_before = np.searchsorted(edges, pauses[:, START])
    for _, start, end in pauses[edges_before < np.searchsorted(edges, pauses[:, END], "right")]:
        scores = np.zeros((end - start, topology.transitions.shape[1]), np.float32)
        pause = np.array([[PAUSE, 0, end - start]], np.int32)
        hmm_states[start:end] = best_hmm_states(pause, topology.log_transitions, scores)
    segments = np.vstack([phones, pauses]).astype(np.int32)
    return Alignment(segments[segments[:, START].argsort()], hmm_states)
