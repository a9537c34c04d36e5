"""A mixture of diagonal Gaussians for each tied state."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.numerics import fast_exp, fast_log, kernel

_BLOCK_SCORES = 1 << 17  # Gaussian scores computed at a time, to stay in the processor's cache
_BLOCK_FRAMES = 512
_NEGLIGIBLE = 1e-3  # of the best Gaussian's posterior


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
    def _coefficients(self) -> Array:
        """Rows whose product with `powers(frames)` is each Gaussian's weighted log density."""
        means, variances = self.means.astype(float), self.variances.astype(float)
        spread = (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1)
        columns = [np.log(self.weights) - spread / 2, means / variances, -0.5 / variances]
        return np.column_stack(columns).astype(np.float32)

    def log_densities(self, frames: Array) -> Array:
        """Return the (T, G) weighted log density of each Gaussian."""
        return powers(frames) @ self._coefficients.T

    def log_likelihoods(self, frames: Array, states: Array) -> Array:
        """Return float32 (T, S) log densities of (T, D) frames. Time grows as T × Gaussians × D."""
        scores = np.empty((len(frames), len(states)), np.float32)
        coefficients, first = self._coefficients, self.first
        if len(states) < len(first) - 1 or (np.diff(states) != 1).any():
            sizes = first[states + 1] - first[states]
            starts, first = first[states], offsets_of(sizes)
            rows = np.repeat(starts - first[:-1], sizes) + np.arange(first[-1])
            coefficients = coefficients.take(rows, axis=0)
        for t in range(0, len(frames), _BLOCK_FRAMES):
            block = powers(frames[t : t + _BLOCK_FRAMES]).T
            step = max(1, _BLOCK_SCORES * len(states) // (block.shape[1] * len(coefficients)))
            for s in range(0, len(states), step):
                edges = first[s : s + step + 1]
                densities = coefficients[edges[0] : edges[-1]] @ block
                _log_sum(densities, edges, scores[t : t + _BLOCK_FRAMES], s)
        return scores

    def posteriors(self, expanded: Array, rows: Array, states: Array) -> Posteriors:
        """Share the `rows` of `powers(frames)` among the Gaussians of their `states`."""
        most = int((self.first[states + 1] - self.first[states]).sum())
        result = Posteriors(
            np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, "f4")
        )
        count = _share(self._coefficients, self.first, expanded, rows, states, *result)
        return Posteriors(*(array[:count] for array in result))


@kernel
def _powers(frames: Array) -> Array:
    size = frames.shape[1]
    result = np.empty((len(frames), 2 * size + 1), np.float32)
    for t in range(len(frames)):
        result[t, 0] = 1
        for d in range(size):
            result[t, 1 + d], result[t, 1 + size + d] = frames[t, d], frames[t, d] * frames[t, d]
    return result


def powers(frames: Array) -> Array:
    """Return float32 (T, 2D + 1) rows of 1, x and x². Their sums are a Gaussian's statistics."""
    return _powers(np.ascontiguousarray(frames, np.float32))


@kernel
def _log_sum(densities: Array, edges: Array, scores: Array, column: int) -> None:
    """Add up each state's rows of (G, T) log densities, into `scores` from `column` on."""
    count = densities.shape[1]
    peak, total = np.empty(count, np.float32), np.empty(count, np.float32)
    for state in range(len(edges) - 1):
        first, last = edges[state] - edges[0], edges[state + 1] - edges[0]
        for t in range(count):
            peak[t], total[t] = densities[first, t], 0
        for g in range(first + 1, last):
            for t in range(count):
                peak[t] = max(peak[t], densities[g, t])
        for g in range(first, last):
            for t in range(count):
                total[t] += fast_exp(densities[g, t] - peak[t])
        for t in range(count):
            peak[t] += fast_log(total[t])
        for t in range(count):
            scores[t, column + state] = peak[t]


@kernel
def _share(
    coefficients: Array,
    first: Array,
    expanded: Array,
    rows: Array,
    states: Array,
    out_rows: Array,
    out_gaussians: Array,
    shares: Array,
) -> int:
    count = 0
    for n in range(len(rows)):
        row, start, size = rows[n], first[states[n]], first[states[n] + 1] - first[states[n]]
        base, peak, total = count, np.float32(-np.inf), np.float32(0)
        for g in range(size):
            density = np.float32(0)
            for d in range(expanded.shape[1]):
                density += coefficients[start + g, d] * expanded[row, d]
            shares[base + g], peak = density, max(peak, density)
        for g in range(size):
            share = fast_exp(shares[base + g] - peak)
            out_rows[count], out_gaussians[count], shares[count] = row, start + g, share
            if share > _NEGLIGIBLE:
                count, total = count + 1, total + share
        for k in range(base, count):
            shares[k] /= total
    return count
