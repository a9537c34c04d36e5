"""Splits a long recording where it is quiet."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.levels import STEP, levels_of, windows
from sonorant.formats import audio

# These lengths count steps of 10 ms.
_PAUSE, _MARGIN, _LONGEST = 40, 35, 3000
_NEIGHBOURHOOD, _SHORTEST_TURN = 100, 20
_QUIET = 0.2  # of the way from the quietest levels to the loudest, in decibels
_ABOVE_NOISE = 5.0  # decibels by which a quiet turn rises above the noise around it
_FAINT = 18.0  # decibels below the loud speech, from which a piece is normalised apart from it


def split_at_pauses(utterance: Utterance, speaking: Array | None = None) -> list[Utterance]:
    """Return pieces of at most 30 s. The middles of long pauses are in none of them.

    `speaking` marks the steps that hold speech, if they are known already.
    """
    levels = levels_of((block[:, None], rate) for block, rate in audio.read_blocks(utterance))[:, 0]
    is_speech = _speech(levels) if speaking is None else speaking[: len(levels)]
    spans = [span for turn in _turns(is_speech) for span in _shortened(levels, *turn)]
    if not spans:
        return []
    faint_level = np.percentile(levels[np.flatnonzero(is_speech)], 95) - _FAINT
    pieces = []
    for n, (first, last) in enumerate(spans):
        # CMVN over a whole speaker would leave a faint turn looking like silence. A click or a
        # breath is too short to count, and should look like silence.
        is_turn = is_speech[first:last].sum() >= 2 * _SHORTEST_TURN
        is_faint = is_turn and levels[first:last].max() < faint_level
        piece = replace(
            utterance,
            id=f"{utterance.id} {utterance.channel or 0} {n:06}",
            speaker=f"{utterance.speaker} faint" if is_faint else utterance.speaker,
            start=utterance.start + STEP * first,
            end=utterance.start + STEP * last,
        )
        pieces.append(piece)
    return pieces


def _speech(levels: Array) -> Array:
    """Mark what is loud for this recording, and the quiet turns between, by their own noise."""
    sounding = levels[levels > 1] if (levels > 1).any() else levels  # digital silence aside
    low, high = np.percentile(sounding, [3, 99])
    is_speech = levels >= low + _QUIET * (high - low)
    noise = windows(levels, _NEIGHBOURHOOD, _NEIGHBOURHOOD).min(axis=1)
    stands_out = levels > noise + _ABOVE_NOISE
    is_missed = stands_out & ~windows(is_speech, _MARGIN, _MARGIN).any(axis=1)
    for first, last in _turns(is_missed):
        if is_missed[first:last].sum() >= _SHORTEST_TURN:
            is_speech[first:last] |= stands_out[first:last]
    return np.asarray(is_speech)


def _turns(is_speech: Array) -> Iterator[tuple[int, int]]:
    """Yield the first step and the end of each stretch between pauses, with a margin."""
    steps = np.flatnonzero(is_speech)
    if not len(steps):
        return
    breaks = np.flatnonzero(np.diff(steps) > _PAUSE)
    starts, ends = steps[np.append(0, breaks + 1)], steps[np.append(breaks, -1)] + 1
    middles = (ends[:-1] + starts[1:]) // 2
    starts = np.maximum(starts - _MARGIN, np.append(0, middles))
    ends = np.minimum(ends + _MARGIN, np.append(middles, len(is_speech)))
    yield from zip(starts.tolist(), ends.tolist(), strict=True)


def _shortened(levels: Array, first: int, last: int) -> Iterator[tuple[int, int]]:
    """Cut a turn that is too long at its quietest steps, leaving no very short piece."""
    while last - first > _LONGEST:
        earliest = first + _LONGEST // 3
        latest = min(first + _LONGEST, last - _LONGEST // 6)
        cut = earliest + int(levels[earliest:latest].argmin())
        yield first, cut
        first = cut
    yield first, last
