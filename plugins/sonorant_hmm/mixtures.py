"""A mixture of diagonal Gaussians for each tied state."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.gaussians import TILE, Gaussians, put_frame, score_tile
from sonorant.numerics import fast_exp, grouped, inner_kernel

_NEGLIGIBLE = 1e-3  # posterior


class Posteriors(NamedTuple):
    """Gaussian `gaussians[n]` explains the share `shares[n]` of the frame `rows[n]`."""

    rows: Array
    gaussians: Array
    shares: Array


@dataclass(frozen=True, eq=False)
class Mixtures:
    """State s has Gaussians `first[s]` to `first[s + 1]`. `means` and `variances` are (G, D)."""

    first: Array
    weights: Array
    means: Array
    variances: Array

    @cached_property
    def owners(self) -> Array:
        """The state of each Gaussian."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    @cached_property
    def gaussians(self) -> Gaussians:
        return Gaussians.of(self.first, self.weights, self.means, self.variances)

    def log_densities(self, frames: Array) -> Array:
        """Return the (T, G) weighted log density of each Gaussian."""
        each = np.arange(len(self.weights) + 1)
        return self.gaussians._replace(first=each).log_likelihoods(frames, each[:-1])

    def posteriors(self, frames: Array, rows: Array, states: Array) -> Posteriors:
        """Share the `rows` of (T, D) frames among the Gaussians of their `states`."""
        states, frames = self.gaussians.checked(states, frames)
        order, edges = grouped(states, len(self.first) - 1)
        most = int(np.diff(edges) @ np.diff(self.first))
        result = Posteriors(*(np.empty(most, kind) for kind in ("i4", "i4", "f4")))
        count = _share(self.gaussians, frames, rows[order], edges, *self.gaussians.space(), result)
        return Posteriors(*(array[:count] for array in result))


def sum_powers(frames: Array, found: Posteriors, size: int) -> Array:
    """Return the (size, 2D + 1) sums of 1, x and x² that are each Gaussian's statistics."""
    total = np.zeros((size, 2 * frames.shape[1] + 1))
    _add_powers(total, frames, found)
    return total


@inner_kernel
def _add_powers(total: Array, frames: Array, found: Posteriors) -> None:
    size = frames.shape[1]
    for n in range(len(found.rows)):
        frame, sums, share = frames[found.rows[n]], total[found.gaussians[n]], found.shares[n]
        sums[0] += share
        values, squares = sums[1:], sums[1 + size :]
        for d in range(size):
            values[d] += share * frame[d]
        for d in range(size):
            squares[d] += share * frame[d] * frame[d]


@inner_kernel
def _share(
    gaussians: Gaussians,
    frames: Array,
    rows: Array,
    edges: Array,
    tile: Array,
    scratch: Array,
    out: Posteriors,
) -> int:
    """State s has `rows[edges[s] : edges[s + 1]]`. Return how much of `out` is filled."""
    count, shares = 0, scratch[2 * TILE :]
    for state in range(len(edges) - 1):
        first, last = gaussians.first[state], gaussians.first[state + 1]
        for start in range(edges[state], edges[state + 1], TILE):
            own = rows[start : min(start + TILE, edges[state + 1])]
            for t in range(len(own)):
                put_frame(frames[own[t]], tile, t)
            score_tile(gaussians, state, tile, scratch)
            for n in range(last - first):
                for t in range(TILE):
                    shares[n * TILE + t] = fast_exp(shares[n * TILE + t] - scratch[t])
            for t in range(len(own)):
                count = _keep(own[t], first, last, shares[t:], out, count)
    return count


@inner_kernel
def _keep(row: int, first: int, last: int, shares: Array, out: Posteriors, count: int) -> int:
    """Append the shares of one frame that matter, scaled to add up to one."""
    base, total, least = count, np.float32(0), min(_NEGLIGIBLE, 0.5 / (last - first))
    for n in range(last - first):
        share = shares[n * TILE]
        out.rows[count], out.gaussians[count], out.shares[count] = row, first + n, share
        count, total = count + (share > least), total + share * np.float32(share > least)
    for k in range(base, count):
        out.shares[k] /= total
    return count
