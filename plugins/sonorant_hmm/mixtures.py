"""The E-step of training Gaussian mixtures: each Gaussian's posteriors, and its statistics."""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.gaussians import TILE, Gaussians, put_frame, score_tile
from sonorant.gmm import Mixtures
from sonorant.numerics import fast_exp, grouped, inner_kernel

_NEGLIGIBLE_POSTERIOR = 1e-3


class Posteriors(NamedTuple):
    """Gaussian `gaussians[n]` has the posterior `shares[n]` for the frame `rows[n]`."""

    rows: Array
    gaussians: Array
    shares: Array


def gaussian_posteriors(mixtures: Mixtures, frames: Array, rows: Array, pdfs: Array) -> Posteriors:
    """Share the `rows` of (T, D) frames among the Gaussians of the `pdfs` they are aligned to."""
    gaussians = mixtures.gaussians
    pdfs, frames = gaussians.checked(pdfs, frames)
    order, first_row = grouped(pdfs, len(mixtures.first) - 1)
    most = int(np.diff(first_row) @ np.diff(mixtures.first))
    result = Posteriors(*(np.empty(most, kind) for kind in ("i4", "i4", "f4")))
    count = _fill_posteriors(gaussians, frames, rows[order], first_row, *gaussians.space(), result)
    return Posteriors(*(array[:count] for array in result))


def sum_powers(frames: Array, posteriors: Posteriors, size: int) -> Array:
    """Return the (size, 2D + 1) sums of 1, x and x² that are each Gaussian's statistics."""
    total = np.zeros((size, 2 * frames.shape[1] + 1))
    _add_powers(total, frames, posteriors)
    return total


@inner_kernel
def _add_powers(total: Array, frames: Array, posteriors: Posteriors) -> None:
    size = frames.shape[1]
    for n in range(len(posteriors.rows)):
        frame, share = frames[posteriors.rows[n]], posteriors.shares[n]
        sums = total[posteriors.gaussians[n]]
        sums[0] += share
        values, squares = sums[1:], sums[1 + size :]
        for d in range(size):
            values[d] += share * frame[d]
        for d in range(size):
            squares[d] += share * frame[d] * frame[d]


@inner_kernel
def _fill_posteriors(
    gaussians: Gaussians,
    frames: Array,
    rows: Array,
    first_row: Array,
    tile: Array,
    scratch: Array,
    out: Posteriors,
) -> int:
    """Pdf p has `rows[first_row[p] : first_row[p + 1]]`. Return how much of `out` is filled."""
    count, shares = 0, scratch[2 * TILE :]
    for pdf in range(len(first_row) - 1):
        first, last = gaussians.first[pdf], gaussians.first[pdf + 1]
        for start in range(first_row[pdf], first_row[pdf + 1], TILE):
            tile_rows = rows[start : min(start + TILE, first_row[pdf + 1])]
            for t in range(len(tile_rows)):
                put_frame(frames[tile_rows[t]], tile, t)
            score_tile(gaussians, pdf, tile, scratch)
            for n in range(last - first):
                for t in range(TILE):
                    shares[n * TILE + t] = fast_exp(shares[n * TILE + t] - scratch[t])
            for t in range(len(tile_rows)):
                count = _append_frame(tile_rows[t], first, last, shares[t:], out, count)
    return count


@inner_kernel
def _append_frame(
    row: int, first: int, last: int, shares: Array, out: Posteriors, count: int
) -> int:
    """Append the posteriors of one frame that are not negligible, scaled to add up to one."""
    start, total = count, np.float32(0)
    least = min(_NEGLIGIBLE_POSTERIOR, 0.5 / (last - first))
    for n in range(last - first):
        # Each is written, and the next overwrites it if it is small. This avoids a branch that
        # the processor could not predict.
        share = shares[n * TILE]
        out.rows[count], out.gaussians[count], out.shares[count] = row, first + n, share
        count += share > least
        total += share * np.float32(share > least)
    for k in range(start, count):
        out.shares[k] /= total
    return count
