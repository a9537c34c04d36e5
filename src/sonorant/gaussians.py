"""Scores mixtures of diagonal Gaussians, for a tile of frames at a time.

The frames of a tile fill the processor's vector registers, so even one pdf is scored at full
speed. That lets a search ask for only the pdfs that it reaches.
"""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.numerics import aligned_zeros, fast_exp, fast_log, inner_kernel, kernel

TILE = 32  # A tile has this many frames.
GROUP = 8  # This many dimensions are summed in registers, so frames are padded to a multiple.


class Gaussians(NamedTuple):
    """Pdf p has Gaussians `first[p]` to `first[p + 1]`, and `scales` and `centres` are (G, D).

    Gaussian g has the weighted log density `peaks[g]` - |x · `scales[g]` - `centres[g]`|².
    """

    first: Array
    peaks: Array
    scales: Array
    centres: Array
    width: int  # A frame has this many dimensions before padding.
    largest_mixture: int

    @classmethod
    def of(cls, first: Array, weights: Array, means: Array, variances: Array) -> "Gaussians":
        peaks = np.log(weights) - np.log(2 * np.pi * variances.astype(float)).sum(axis=1) / 2
        scales = np.sqrt(0.5 / variances.astype(float))
        arrays = first.astype(np.int64), peaks.astype("f4"), padded(scales), padded(means * scales)
        return cls(*arrays, means.shape[1], int(np.diff(first).max(initial=0)))

    def log_likelihoods(self, frames: Array, states: Array) -> Array:
        """Return float32 (T, S) log densities of (T, D) frames. Time grows as T × Gaussians × D."""
        scores = np.empty((len(frames), len(states)), np.float32)
        _score_all(self, *self.checked(states, frames), *self.space(), scores)
        return scores

    def checked(self, states: Array, frames: Array) -> tuple[Array, Array]:
        """Return both in the kernels' types. They are checked, since a kernel checks no index."""
        states = np.ascontiguousarray(states, np.int32)
        if frames.shape[1] != self.width or (states.view(np.uint32) >= len(self.first) - 1).any():
            raise ValueError(f"The Gaussians have {len(self.first) - 1} pdfs, {self.width} wide.")
        return states, np.ascontiguousarray(frames, np.float32)

    def space(self) -> tuple[Array, Array]:
        """Return room for a tile of frames, and working space for `score_tile`."""
        size = self.scales.shape[1] * TILE
        room = aligned_zeros(size + (self.largest_mixture + 2) * TILE)
        return room[:size], room[size:]


class OnDemand(NamedTuple):
    """Scores of `frames` in the pdfs `states`, each computed when `demanded` first asks for it.

    Row c of `table` has the scores of `states[c]` for the frames of tile `cached_tiles[c]`.
    The last entry of `cached_tiles` is the number of the frames that are now in `tile`.
    """

    gaussians: Gaussians
    states: Array
    frames: Array
    tile: Array
    scratch: Array
    table: Array
    cached_tiles: Array

    @classmethod
    def of(cls, gaussians: Gaussians, states: Array, frames: Array) -> "OnDemand":
        table = np.empty((len(states), TILE), np.float32)
        cached_tiles = np.full(len(states) + 1, -1)
        states, frames = gaussians.checked(states, frames)
        return cls(gaussians, states, frames, *gaussians.space(), table, cached_tiles)


def padded(rows: Array) -> Array:
    """Return float32 (N, D) rows, with zeros after them up to a whole number of groups."""
    result = np.zeros((len(rows), -(-rows.shape[1] // GROUP) * GROUP), np.float32)
    result[:, : rows.shape[1]] = rows
    return result


@inner_kernel
def put_frame(frame: Array, tile: Array, lane: int) -> None:
    """Make a frame column `lane` of a tile, which is a flattened (D, TILE) matrix."""
    for d in range(min(len(frame), len(tile) // TILE)):
        tile[np.uint64(d * TILE + lane)] = frame[d]


@inner_kernel
def _load_tile(frames: Array, first: int, tile: Array) -> int:
    count = min(TILE, len(frames) - first)
    for t in range(count):
        put_frame(frames[first + t], tile, t)
    return count


@inner_kernel
def score_tile(gaussians: Gaussians, pdf: int, tile: Array, scratch: Array) -> None:
    """Put a pdf's log likelihood of each frame of a tile at the start of `scratch`.

    From `scratch[2 * TILE]` on come TILE log densities for each of its Gaussians.
    """
    first, count = gaussians.first[pdf], gaussians.first[pdf + 1] - gaussians.first[pdf]
    peak, total, densities = scratch[:TILE], scratch[TILE:], scratch[2 * TILE :]
    for t in range(TILE):
        peak[t], total[t] = -np.inf, 0
    for n in range(count):
        _log_density(gaussians, first + n, tile, densities[n * TILE :])
    for n in range(count):
        for t in range(TILE):
            peak[t] = max(peak[t], densities[n * TILE + t])
    for n in range(count):
        for t in range(TILE):
            total[t] += fast_exp(densities[n * TILE + t] - peak[t])
    for t in range(TILE):
        peak[t] += fast_log(total[t])


@inner_kernel
def _log_density(gaussians: Gaussians, g: int, tile: Array, out: Array) -> None:
    scales, centres, peak = gaussians.scales[g], gaussians.centres[g], gaussians.peaks[g]
    for t in range(TILE):
        out[t] = peak
    for group in range(len(scales) // GROUP):
        for t in range(TILE):
            distance = np.float32(0)
            for k in range(GROUP):
                d = group * GROUP + k
                offset = tile[d * TILE + t] * scales[d] - centres[d]
                distance += offset * offset
            out[t] -= distance


@inner_kernel
def _score_all(
    gaussians: Gaussians, states: Array, frames: Array, tile: Array, scratch: Array, scores: Array
) -> None:
    for first in range(0, len(frames), TILE):
        count = _load_tile(frames, first, tile)
        for s in range(len(states)):
            score_tile(gaussians, states[s], tile, scratch)
            for t in range(count):
                scores[first + t, s] = scratch[t]


@inner_kernel
def demanded(source: OnDemand, column: int, frame: int) -> np.float32:
    """Return one log score. The rest of its tile is kept, since the next frames will want it."""
    number, cached_tiles = frame // TILE, source.cached_tiles
    if cached_tiles[column] != number:
        if cached_tiles[-1] != number:
            _load_tile(source.frames, number * TILE, source.tile)
        score_tile(source.gaussians, source.states[column], source.tile, source.scratch)
        cached_tiles[column] = cached_tiles[-1] = number
        for t in range(TILE):
            source.table[column, t] = source.scratch[t]
    return source.table[column, frame % TILE]


@kernel
def scores_along(source: OnDemand, columns: Array) -> Array:
    """Return the scores of (T, S) columns, S for each frame."""
    scores = np.empty(columns.shape, np.float32)
    for frame in range(len(columns)):
        for n in range(columns.shape[1]):
            scores[frame, n] = demanded(source, columns[frame, n], frame)
    return scores
