"""Splits a long recording where it is quiet."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.formats import audio

_STEP = 0.01  # seconds; the lengths below count these
_SMOOTHING, _PAUSE, _MARGIN, _LONGEST = 10, 40, 35, 3000
_QUIET = 0.2  # of the way from the quietest levels to the loudest, in decibels


def split_at_pauses(utterance: Utterance) -> list[Utterance]:
    """Return pieces of at most 30 s. The middles of long pauses are in none of them."""
    levels = _levels(utterance)
    pieces = (piece for span in _speech(levels) for piece in _shortened(levels, *span))
    times = (
        (utterance.start + _STEP * first, utterance.start + _STEP * last) for first, last in pieces
    )
    return [
        replace(utterance, id=f"{utterance.id} {n:06}", start=start, end=end)
        for n, (start, end) in enumerate(times)
    ]


def _levels(utterance: Utterance) -> Array:
    """Return the smoothed level of each step, in decibels. Differencing removes rumble."""
    parts, done = [], 0
    for samples, rate in audio.read_blocks(utterance):
        steps = (np.arange(done + 1, done + len(samples)) / (rate * _STEP)).astype(int)
        parts.append(np.bincount(steps, np.diff(samples) ** 2) / (rate * _STEP))
        done += len(samples)
    energies = np.zeros(max(map(len, parts)))
    for part in parts:
        energies[: len(part)] += part
    return 10 * np.log10(1 + np.convolve(energies, np.ones(_SMOOTHING) / _SMOOTHING, "same"))


def _speech(levels: Array) -> Iterator[tuple[int, int]]:
    sounding = levels[levels > 1] if (levels > 1).any() else levels  # digital silence aside
    low, high = np.percentile(sounding, [3, 99])
    loud = np.flatnonzero(levels >= low + _QUIET * (high - low))
    breaks = np.flatnonzero(np.diff(loud) > _PAUSE)
    starts, ends = loud[np.append(0, breaks + 1)], loud[np.append(breaks, -1)] + 1
    middles = (ends[:-1] + starts[1:]) // 2
    starts = np.maximum(starts - _MARGIN, np.append(0, middles))
    ends = np.minimum(ends + _MARGIN, np.append(middles, len(levels)))
    return zip(starts.tolist(), ends.tolist(), strict=True)


def _shortened(levels: Array, first: int, last: int) -> Iterator[tuple[int, int]]:
    while last - first > _LONGEST:
        earliest = first + _LONGEST // 3
        cut = earliest + int(
            levels[earliest : min(first + _LONGEST, last - _LONGEST // 6)].argmin()
        )
        yield first, cut
        first = cut
    yield first, last
