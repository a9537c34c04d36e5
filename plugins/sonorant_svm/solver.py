"""Solves many support vector problems that share one kernel, by chunking (Osuna et al., 1997).

Classification and regression have one dual form. For targets y, minimise over β

    ½ β·Kβ - y·β + ε Σ|β|,   with lower ≤ β ≤ upper and Σβ = 0.

The solution is optimal when no β gains more from rising than another loses from falling. As in
libsvm, the largest such difference is the gap, and the solver stops when it is within tolerance.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.experiment.executor import Executor
from sonorant.numerics import kernel
from sonorant_svm.cache import KernelRows
from sonorant_svm.kernels import Kernel, KernelMachine
from sonorant_svm.smo import margins, optimise_chunk

CHUNK, WHOLE, INNER, PICK, STEPS = 512, 2048, 0.1, 0.1, 20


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
class Solution:
    """The (K, N) `betas`, and each problem's bias and remaining gap after `passes` over the data."""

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


class Solver:
    """Keeps the kernel rows and the residuals y - Kβ, so that a changed problem restarts warm."""

    def __init__(
        self,
        function: Kernel,
        vectors: Array,
        problems: Problems,
        megabytes: float,
        executor: Executor,
    ) -> None:
        self.problems, self.executor = problems, executor
        self.chunk = len(vectors) if len(vectors) <= WHOLE else CHUNK
        self.rows = KernelRows(function, vectors, megabytes, self.chunk, executor)
        self.betas, self.residuals = np.zeros_like(problems.targets), problems.targets.copy()
        self._random = np.random.default_rng(0)

    def solve(
        self, tolerance: float, most_passes: int, report: Callable[[float], None] | None = None
    ) -> Solution:
        """Pass over the examples that are not optimal, a random chunk at a time."""
        p, passes = self.problems, 0
        while True:
            state = self.residuals, self.betas, p.lowers, p.uppers, p.epsilon
            biases, gaps, pairs, faults = _survey(*state, tolerance)
            if report:
                report(gaps.max())
            if gaps.max() < tolerance or passes == most_passes:
                return Solution(self.betas.copy(), biases, gaps, passes)
            # The worst pair of each problem shares the first chunk, which ensures progress.
            worst = np.unique(pairs[gaps >= tolerance])
            others = np.setdiff1d(np.flatnonzero(faults > PICK), worst, assume_unique=True)
            order = np.concatenate([worst, self._random.permutation(others)])
            if len(faults) <= self.chunk:
                order, gaps = np.arange(len(faults)), np.where(gaps < tolerance, gaps, 0)
            wanted = np.where(
                gaps >= tolerance, INNER * gaps, np.where(gaps > 0, np.inf, tolerance / 2)
            )
            for rows in np.array_split(order, -(-len(order) // self.chunk)):
                self._improve(rows, biases, wanted)
            passes += 1

    def _improve(self, rows: Array, biases: Array, tolerances: Array) -> None:
        p, gram = self.problems, self.rows.square(rows)
        betas, lowers, uppers = (a.take(rows, axis=1) for a in (self.betas, p.lowers, p.uppers))
        residuals = self.residuals.take(rows, axis=1) - biases[:, None]

        def optimise(k: slice) -> None:
            chunk = residuals[k], betas[k], lowers[k], uppers[k]
            optimise_chunk(gram, *chunk, p.epsilon, tolerances[k], STEPS * len(rows))

        share = -(-len(betas) // self.executor.jobs)
        list(
            self.executor.map(optimise, [slice(k, k + share) for k in range(0, len(betas), share)])
        )
        self.assign(rows, betas)

    def assign(self, rows: Array, betas: Array) -> None:
        self.rows.subtract(self.residuals, rows, betas - self.betas[:, rows])
        self.betas[:, rows] = betas


@kernel
def _survey(
    residuals: Array, betas: Array, lowers: Array, uppers: Array, epsilon: float, tolerance: float
) -> tuple[Array, Array, Array, Array]:
    """Return each problem's bias, gap and worst pair, and each example's worst share of a gap."""
    problems, count = betas.shape
    biases, gaps = np.zeros(problems), np.zeros(problems)
    pairs, faults = np.zeros((problems, 2), np.int64), np.zeros(count)
    for k in range(problems):
        gain, loss, free, total = -np.inf, np.inf, 0, 0.0
        for n in range(count):
            rise, fall = margins(betas[k, n], lowers[k, n], uppers[k, n], epsilon)
            if residuals[k, n] + rise > gain:
                gain, pairs[k, 0] = residuals[k, n] + rise, n
            if residuals[k, n] + fall < loss:
                loss, pairs[k, 1] = residuals[k, n] + fall, n
            if rise == fall:
                free, total = free + 1, total + residuals[k, n] + rise
        gaps[k] = max(gain - loss, 0.0)
        if gain == -np.inf or loss == np.inf:  # all examples are on one side
            biases[k] = gain if gain > -np.inf else loss if loss < np.inf else 0.0
        else:
            biases[k] = total / free if free else (gain + loss) / 2
        for n in range(count if gaps[k] >= tolerance else 0):
            rise, fall = margins(betas[k, n], lowers[k, n], uppers[k, n], epsilon)
            offset = residuals[k, n] - biases[k]
            faults[n] = max(faults[n], (offset + rise) / gaps[k], -(offset + fall) / gaps[k])
    return biases, gaps, pairs, faults
