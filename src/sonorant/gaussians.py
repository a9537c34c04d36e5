"""Scores mixtures of diagonal Gaussians, for a tile of frames at a time.

The frames of a tile fill the processor's vector registers, so even one state is scored at full
speed. That lets a search ask for only the states that it reaches.
"""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.numerics import aligned_zeros, fast_exp, fast_log, inner_kernel, kernel

TILE = 32  # frames
GROUP = 8  # dimensions that are added up in registers; frames are padded to a multiple


class Gaussians(NamedTuple):
    """State s has Gaussians `first[s]` to `first[s + 1]`, and `scales` and `centres` are (G, D).

    Gaussian g has the weighted log density `peaks[g]` - |x · `scales[g]` - `centres[g]`|².
    """

    first: Array
    peaks: Array
    scales: Array
    centres: Array
    most: int  # Gaussians in one state

    @classmethod
    def of(cls, first: Array, weights: Array, means: Array, variances: Array) -> "Gaussians":
        peaks = np.log(weights) - np.log(2 * np.pi * variances.astype(float)).sum(axis=1) / 2
        scales = np.sqrt(0.5 / variances.astype(float))
        arrays = first.astype(np.int64), peaks.astype("f4"), padded(scales), padded(means * scales)
        return cls(*arrays, int(np.diff(first).max(initial=0)))

    def log_likelihoods(self, frames: Array, states: Array) -> Array:
        """Return float32 (T, S) log densities of (T, D) frames. Time grows as T × Gaussians × D."""
        tiles, scratch = self.tiled(frames)
        scores = np.empty((len(tiles) * TILE, len(states)), np.float32)
        _score_all(self, np.ascontiguousarray(states, np.int32), tiles, scratch, scores)
        return scores[: len(frames)]

    def tiled(self, frames: Array) -> tuple[Array, Array]:
        """Return (tiles, D × TILE) values of (T, D) frames, and working space for `score_tile`."""
        tiles = aligned_zeros(-(-len(frames) // TILE), self.scales.shape[1] * TILE)
        _transpose(np.ascontiguousarray(frames, np.float32), tiles)
        return tiles, aligned_zeros(self.most + 2, TILE).ravel()


class OnDemand(NamedTuple):
    """Row c of `table` has the scores of `states[c]` in tile `held[c]`."""

    gaussians: Gaussians
    states: Array
    tiles: Array
    scratch: Array
    table: Array
    held: Array

    @classmethod
    def of(cls, gaussians: Gaussians, states: Array, frames: Array) -> "OnDemand":
        table, held = np.empty((len(states), TILE), np.float32), np.full(len(states), -1)
        return cls(gaussians, states.astype(np.int32), *gaussians.tiled(frames), table, held)

    def along(self, columns: Array) -> Array:
        """Return the scores of (T, S) columns, S for each frame."""
        return _along(self, np.ascontiguousarray(columns, np.int32))


def padded(rows: Array) -> Array:
    """Return float32 (N, D) rows, with zeros after them up to a whole number of groups."""
    result = np.zeros((len(rows), -(-rows.shape[1] // GROUP) * GROUP), np.float32)
    result[:, : rows.shape[1]] = rows
    return result


@kernel
def _transpose(frames: Array, tiles: Array) -> None:
    for t in range(len(frames)):
        for d in range(frames.shape[1]):
            tiles[t // TILE, d * TILE + t % TILE] = frames[t, d]


@inner_kernel
def score_tile(gaussians: Gaussians, state: int, tile: Array, scratch: Array) -> None:
    """Put a state's log likelihood of each frame of a tile at the start of `scratch`.

    Two tiles' lengths later come the log densities of each of its Gaussians.
    """
    first, count = gaussians.first[state], gaussians.first[state + 1] - gaussians.first[state]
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


@kernel
def _score_all(
    gaussians: Gaussians, states: Array, tiles: Array, scratch: Array, scores: Array
) -> None:
    for n in range(len(tiles)):
        for s in range(len(states)):
            score_tile(gaussians, states[s], tiles[n], scratch)
            for t in range(TILE):
                scores[n * TILE + t, s] = scratch[t]


@inner_kernel
def demanded(source: OnDemand, column: int, frame: int) -> np.float32:
    """Return one log score. The rest of its tile is kept, since the next frames will want it."""
    tile, scratch = frame // TILE, source.scratch
    if source.held[column] != tile:
        score_tile(source.gaussians, source.states[column], source.tiles[tile], scratch)
        source.held[column] = tile
        for t in range(TILE):
            source.table[column, t] = scratch[t]
    return source.table[column, frame % TILE]


@kernel
def _along(source: OnDemand, wanted: Array) -> Array:
    scores = np.empty(wanted.shape, np.float32)
    for frame in range(len(wanted)):
        for step in range(wanted.shape[1]):
            scores[frame, step] = demanded(source, wanted[frame, step], frame)
    return scores
