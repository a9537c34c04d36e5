"""Nyström's low-rank approximation of the kernel matrix (Williams and Seeger, 2001).

A random subset of the examples serves as landmarks. Each example's kernel values against them,
whitened, form a feature vector, and dot products of those approximate the kernel. Kβ is then the
features times one weight vector for each problem, so no kernel rows need to be kept.
"""

import numpy as np

from sonorant.data import Array
from sonorant.runtime.executor import Executor
from sonorant_svm.kernels import Kernel, KernelMachine
from sonorant_svm.solver import Problems, Solution, Solver, SolverOptions, solve

_NEGLIGIBLE = 1e-5  # Eigenvalues below this share of the largest are only rounding errors.
_BLOCK = 1024  # examples in one task


class LowRankKernel:
    """A `KernelMatrix` from `rank` of the N vectors. Time and memory grow as N × rank."""

    def __init__(self, function: Kernel, vectors: Array, rank: int, executor: Executor) -> None:
        self._function = function
        self._landmarks = vectors[np.random.default_rng(0).permutation(len(vectors))[:rank]]
        values, directions = np.linalg.eigh(function.between(self._landmarks, self._landmarks))
        kept = values > _NEGLIGIBLE * max(values[-1], 0)
        self._whiten = directions[:, kept] / np.sqrt(values[kept])
        coordinates = KernelMachine(function, self._landmarks, self._whiten, np.zeros(kept.sum()))
        self._features = np.empty((len(vectors), kept.sum()), np.float32)

        def fill(first: int) -> None:
            block = slice(first, first + _BLOCK)
            self._features[block] = coordinates.evaluate(vectors[block])

        list(executor.map(fill, range(0, len(vectors), _BLOCK)))

    def start(self, targets: Array, working_set_size: int) -> None:
        self._targets = targets
        self._weights = np.zeros((len(targets), self._features.shape[1]))

    def submatrix(self, examples: Array) -> Array:
        features = self._features[examples]
        return features @ features.T

    def residuals(self, examples: Array | slice) -> Array:
        values = self._features[examples] @ self._weights.T.astype(np.float32)
        return np.ascontiguousarray(self._targets[:, examples] - values.T)

    def update(self, examples: Array, changes: Array) -> None:
        self._weights += changes.astype(np.float32) @ self._features[examples]

    def machine(self, biases: Array) -> KernelMachine:
        """Return the functions found so far, which need only the landmarks."""
        return KernelMachine(
            self._function, self._landmarks, self._whiten @ self._weights.T, biases
        )


def solve_regression(
    function: Kernel,
    vectors: Array,
    problems: Problems,
    options: SolverOptions,
    rank: int | None,
    executor: Executor,
) -> tuple[Solution, KernelMachine]:
    """Solve on the exact kernel or, given a `rank`, on its approximation."""
    if not rank:
        solution = solve(function, vectors, problems, options, executor)
        return solution, solution.machine(function, vectors)
    matrix = LowRankKernel(function, vectors, rank, executor)
    solution = Solver(matrix, problems, executor).solve(options)
    return solution, matrix.machine(solution.biases)
