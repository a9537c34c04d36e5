"""Solves many support vector problems that share one kernel, by chunking (Osuna et al., 1997).

Classification and regression have one dual form. For targets y, minimise over β

    ½ β·Kβ - y·β + ε Σ|β|,   with lower ≤ β ≤ upper and Σβ = 0.

The solution is optimal when no β gains more from rising than another loses from falling. As in
libsvm, the largest such difference is the gap, and the solver stops when it is within tolerance.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from sonorant.data import Array
from sonorant.runtime.executor import Executor
from sonorant_svm.cache import KernelRows, default_megabytes
from sonorant_svm.kernels import Kernel, KernelMachine
from sonorant_svm.smo import optimise_chunk, survey

_CHUNK = 512  # examples that are optimised together
_WHOLE = 1024  # a problem of up to this many is one chunk
_LARGE = 20_000  # a problem of more has chunks of twice the size, which need fewer passes
_CHUNK_GAP = 0.1  # a chunk is left once its gap is this share of the whole problem's
_VISITED = 0.1  # a pass visits the examples that are off by this share of a gap
_CHUNK_STEPS = 20  # most pairs that a visit moves, for each example


@dataclass(frozen=True)
class Problems:
    """K problems on N examples: `targets`, `lowers` and `uppers` are float64 (K, N)."""

    targets: Array
    lowers: Array
    uppers: Array
    epsilon: float = 0.0

    @classmethod
    def classification(cls, signs: Array, costs: Array | float) -> "Problems":
        """`signs` (K, N) is 1 or -1 for the two sides of each problem, or 0 to take no part."""
        signs = np.ascontiguousarray(signs, float)
        return cls(signs, np.minimum(signs * costs, 0), np.maximum(signs * costs, 0))

    @classmethod
    def regression(cls, targets: Array, costs: Array | float, epsilon: float) -> "Problems":
        targets = np.ascontiguousarray(targets, float)
        return cls(targets, -costs * np.ones_like(targets), costs * np.ones_like(targets), epsilon)


@dataclass(frozen=True)
class Effort:
    """When to stop, and the memory for kernel rows. `report` hears the gap after each pass."""

    tolerance: float
    megabytes: float | None = None
    most_passes: int = 10_000
    report: Callable[[float], None] | None = None

    def shared(self, solvers: int) -> "Effort":
        """Return the effort of each of several solvers that run at once."""
        total = default_megabytes() if self.megabytes is None else self.megabytes
        return replace(self, megabytes=total / max(solvers, 1))


@dataclass(frozen=True)
class Solution:
    """The (K, N) `betas`, and each problem's bias and remaining gap after `passes`."""

    betas: Array
    biases: Array
    gaps: Array
    passes: int

    @property
    def support(self) -> Array:
        return np.flatnonzero(self.betas.any(axis=0))

    def machine(self, function: Kernel, vectors: Array) -> KernelMachine:
        coefficients = np.ascontiguousarray(self.betas[:, self.support].T, vectors.dtype)
        return KernelMachine(function, vectors[self.support], coefficients, self.biases)


class Rows(Protocol):
    """A kernel matrix K, which keeps the residuals y - Kβ as β changes from zero."""

    def start(self, targets: Array, chunk: int) -> None:
        """Take the (K, N) targets, and the most rows that `add` is given."""

    def square(self, rows: Array) -> Array:
        """Return the float32 (Q, Q) kernel among Q examples."""

    def residuals(self, rows: Array | slice) -> Array:
        """Return the float64 (K, Q) residuals of Q examples."""

    def add(self, rows: Array, changes: Array) -> None:
        """Take note of (K, Q) changes to the β of Q examples."""


def solve(
    function: Kernel, vectors: Array, problems: Problems, effort: Effort, executor: Executor
) -> Solution:
    rows = KernelRows(function, vectors, effort.megabytes, executor)
    return Solver(rows, problems, executor).solve(effort)


class Solver:
    """Keeps the kernel rows and the solution so far, so that a changed problem restarts warm."""

    def __init__(self, rows: Rows, problems: Problems, executor: Executor) -> None:
        self.rows, self.problems, self.executor = rows, problems, executor
        self.betas, count = np.zeros_like(problems.targets), problems.targets.shape[1]
        self._chunk = max(count, 1) if count <= _WHOLE else _CHUNK * (1 + (count > _LARGE))
        self._random = np.random.default_rng(0)
        rows.start(problems.targets, self._chunk)

    def solve(self, effort: Effort) -> Solution:
        """Pass over the examples that are not optimal, a random chunk at a time."""
        p, passes = self.problems, 0
        while True:
            state = self.rows.residuals(slice(None)), self.betas, p.lowers, p.uppers, p.epsilon
            biases, gaps, pairs, faults = survey(*state, effort.tolerance)
            unsolved = gaps >= effort.tolerance
            if effort.report:
                effort.report(gaps.max())
            if not unsolved.any() or passes == effort.most_passes:
                return Solution(self.betas.copy(), biases, gaps, passes)
            if len(faults) == self._chunk:
                order, wanted = np.arange(len(faults)), np.full(len(gaps), 0.9 * effort.tolerance)
            else:
                order, wanted = self._order(pairs[unsolved], faults), _CHUNK_GAP * gaps
            # At first every example is wrong, but one chunk shows most of them to be easy.
            order = order if passes else order[: self._chunk]
            for rows in np.array_split(order, math.ceil(len(order) / self._chunk)):
                self._improve(rows, biases, np.where(unsolved, wanted, np.inf))
            passes += 1

    def assign(self, rows: Array, betas: Array) -> None:
        """Set the (K, Q) β of Q examples. The caller keeps each problem's sum at zero."""
        for first in range(0, len(rows), self._chunk):
            part, values = rows[first:][: self._chunk], betas[:, first:][:, : self._chunk]
            self.rows.add(part, values - self.betas[:, part])
            self.betas[:, part] = values

    def _order(self, pairs: Array, faults: Array) -> Array:
        """The worst pair of each problem comes first and shares a chunk, which ensures progress."""
        worst = np.array(list(dict.fromkeys(pairs.ravel().tolist())))
        faults[worst] = np.inf
        # The nearest to being wrong fill the last chunk, since the others' moves may need theirs.
        count = min(math.ceil((faults > _VISITED).sum() / self._chunk) * self._chunk, len(faults))
        chosen = np.argpartition(-faults, count - 1)[:count]
        return np.concatenate([worst, self._random.permutation(chosen[faults[chosen] < np.inf])])

    def _improve(self, rows: Array, biases: Array, tolerances: Array) -> None:
        self.executor.raise_if_closed()
        p, gram = self.problems, self.rows.square(rows)
        betas, lowers, uppers = (a.take(rows, axis=1) for a in (self.betas, p.lowers, p.uppers))
        residuals = self.rows.residuals(rows) - biases[:, None]

        def optimise(share: range) -> None:
            k = slice(share.start, share.stop)
            chunk = residuals[k], betas[k], lowers[k], uppers[k]
            optimise_chunk(gram, *chunk, p.epsilon, tolerances[k], _CHUNK_STEPS * len(rows))

        self.executor.share_out(optimise, len(betas))
        self.assign(rows, betas)
