"""Normalisation, deltas and splicing. None of them looks across the edge of an utterance.

CMVN removes a channel's constant offset from cepstra (Atal, JASA 1974). Deltas are the slopes of
lines fitted to neighbouring frames (Furui, IEEE TASSP 1986).

Digital silence, as from padding or a noise gate, lies far from the pauses that a model has learnt,
and would drag the mean with it. So CMVN first fills it with the speaker's own quietest frames, as a
telephone fills it with comfort noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Batch, neighbours
from sonorant.data.levels import windows
from sonorant.numerics import kernel
from sonorant.options import option

_QUIETEST = 0.03  # of the frames with sound; with more, gated speech would lend its fricatives
_OVERLAP = 3  # frames this near the inside of digital silence have part of their window in it
_USUAL_PAUSE = 20  # frames on each side of the sound that count in the statistics


@dataclass(frozen=True)
class Normalise:
    """Cepstral mean and variance normalisation."""

    by: Literal["speaker", "utterance"] = option("speaker", "whose frames give the statistics")
    variance: bool = option(False, "also scale each dimension to unit variance")

    def apply(self, batch: Batch) -> Batch:
        frames = batch.frames.copy()
        groups = [frames[rows] for rows in batch.speaker_rows()]
        for group in groups if self.by == "speaker" else np.split(frames, batch.offsets[1:-1]):
            counted = _fill_digital_silence(group)
            group -= group[counted].mean(axis=0, dtype=float).astype(np.float32)
            if self.variance:
                group /= np.maximum(group[counted].std(axis=0), 1e-3)
        return batch.with_frames(frames)


def _fill_digital_silence(frames: Array) -> Array | slice:
    """Fill it in the (T, D) frames, and return the rows that count in their statistics.

    With any front end, digital silence is where frames repeat exactly.
    """
    repeats = frames[1:, 0] == frames[:-1, 0]
    if not (repeats[1:] & repeats[:-1]).any():
        return slice(None)
    repeats = (frames[1:] == frames[:-1]).all(axis=1)
    is_inside = np.pad(repeats[1:] & repeats[:-1], 1)
    is_silent = np.asarray(windows(is_inside, _OVERLAP, _OVERLAP).any(axis=1))
    if is_silent.all() or not is_silent.any():
        return slice(None)
    sounds, silence = frames[~is_silent], np.median(frames[is_inside], axis=0)
    # The cube picks out the dimensions that measure energy, such as c0.
    loudness = sounds @ (sounds.mean(axis=0) - silence) ** 3
    quietest = sounds[loudness <= np.quantile(loudness, _QUIETEST)]
    frames[is_silent] = np.resize(quietest, (is_silent.sum(), frames.shape[1]))
    return np.flatnonzero(windows(~is_silent, _USUAL_PAUSE, _USUAL_PAUSE).any(axis=1))


@dataclass(frozen=True)
class Deltas:
    """Appends the slope of each dimension, then the slope of that."""

    order: int = option(2, "how many times to take slopes", least=0, most=5)
    window: int = option(2, "frames on each side of the regression", least=1, most=100)

    @property
    def context(self) -> int:
        return self.order * self.window

    def apply(self, batch: Batch) -> Batch:
        blocks = [batch.frames]
        for _ in range(self.order):
            blocks.append(slopes(blocks[-1], batch.offsets, self.window))
        return batch.with_frames(np.hstack(blocks))


@dataclass(frozen=True)
class Splice:
    """Joins each frame with its neighbours, earliest first."""

    context: int = option(4, "frames on each side", least=0, most=100)

    def apply(self, batch: Batch) -> Batch:
        lags = np.arange(-self.context, self.context + 1)
        spliced = batch.frames.take(neighbours(batch.offsets, lags), axis=0)
        return batch.with_frames(spliced.reshape(len(spliced), -1))


def slopes(
    frames: Array, offsets: Sequence[int] | Array, window: int, ends_only: bool = False
) -> Array:
    """Return the regression slope over `window` frames each side, or the slope of its two ends."""
    lags = np.arange(-window, window + 1)
    rows = neighbours(np.asarray(offsets), lags)
    if ends_only:
        lags[1:-1] = 0
    weights = (lags / (lags @ lags)).astype(np.float32)
    return _weighted_neighbours(np.ascontiguousarray(frames, np.float32), rows, weights)


@kernel
def _weighted_neighbours(frames: Array, rows: Array, weights: Array) -> Array:
    result = np.empty(frames.shape, np.float32)
    for t in range(len(frames)):
        for d in range(frames.shape[1]):
            total = np.float32(0)
            for k in range(len(weights)):
                total += weights[k] * frames[np.uint64(rows[t, k]), d]
            result[t, d] = total
    return result
