"""Nyström's low-rank stand-in for the kernel matrix (Williams and Seeger, 2001)."""

import numpy as np

from sonorant.data import Array
from sonorant.runtime.executor import Executor
from sonorant_svm.kernels import Kernel, KernelMachine
from sonorant_svm.solver import Effort, Problems, Solution, Solver, solve

_NEGLIGIBLE = 1e-5  # of the largest eigenvalue: directions that are only rounding errors


class LowRankRows:
    """The kernel as seen through `rank` of the N vectors. Time and memory grow as N × rank."""

    def __init__(self, function: Kernel, vectors: Array, rank: int, executor: Executor) -> None:
        self._function = function
        self._landmarks = vectors[np.random.default_rng(0).permutation(len(vectors))[:rank]]
        values, directions = np.linalg.eigh(function.between(self._landmarks, self._landmarks))
        kept = values > _NEGLIGIBLE * max(values[-1], 0)
        self._whiten = directions[:, kept] / np.sqrt(values[kept])
        coordinates = KernelMachine(function, self._landmarks, self._whiten, np.zeros(kept.sum()))
        self._features = np.empty((len(vectors), kept.sum()), np.float32)

        def fill(first: int) -> None:
            self._features[first:][:1024] = coordinates.evaluate(vectors[first:][:1024])

        list(executor.map(fill, range(0, len(vectors), 1024)))

    def start(self, targets: Array, chunk: int) -> None:
        self._targets, self._weights = targets, np.zeros((len(targets), self._features.shape[1]))

    def square(self, rows: Array) -> Array:
        features = self._features[rows]
        return features @ features.T

    def residuals(self, rows: Array | slice) -> Array:
        values = self._features[rows] @ self._weights.T.astype(np.float32)
        return np.ascontiguousarray(self._targets[:, rows] - values.T)

    def add(self, rows: Array, changes: Array) -> None:
        self._weights += changes.astype(np.float32) @ self._features[rows]

    def machine(self, biases: Array) -> KernelMachine:
        """Return the functions found so far, which need only the landmarks."""
        return KernelMachine(
            self._function, self._landmarks, self._whiten @ self._weights.T, biases
        )


def solve_regression(
    function: Kernel,
    vectors: Array,
    problems: Problems,
    effort: Effort,
    rank: int | None,
    executor: Executor,
) -> tuple[Solution, KernelMachine]:
    """Solve on the exact kernel or, given a `rank`, on its approximation."""
    if not rank:
        solution = solve(function, vectors, problems, effort, executor)
        return solution, solution.machine(function, vectors)
    rows = LowRankRows(function, vectors, rank, executor)
    solution = Solver(rows, problems, executor).solve(effort)
    return solution, rows.machine(solution.biases)
