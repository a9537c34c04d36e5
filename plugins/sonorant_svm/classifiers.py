"""The classifier plugins: SVMs on standardised vectors."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.options import option
from sonorant.runtime.workspace import Workspace
from sonorant_svm.cache import KernelRows
from sonorant_svm.cleanup import solve_and_clean
from sonorant_svm.kernels import Kernel, KernelMachine, KernelName
from sonorant_svm.pairwise import OneVsOne, solve_pairs
from sonorant_svm.solver import Effort, Problems, Solution, Solver

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class ScaledMachine:
    """A kernel machine, and the (F,) shift and scale that prepare its input.

    `doubts` is positive for each training example that the clean-up dropped.
    """

    mean: Array
    scale: Array
    machine: KernelMachine | OneVsOne
    doubts: Array

    def scores(self, vectors: Array) -> Array:
        return self.machine.evaluate((vectors - self.mean) * self.scale)


@dataclass(frozen=True)
class _Svms:
    """Vectors are standardised and then divided by √F, so `gamma` does not depend on their size."""

    kernel: KernelName = option("rbf", "rbf, poly or linear")
    gamma: float = option(1.3, "width of the kernel: larger fits more locally", above=0)
    degree: int = option(4, "order of the polynomial (γ x·y + 1)", least=1, most=20)
    C: float = option(8.0, "cost of an error: larger fits the training data closer", above=0)
    standardise: bool = option(True, "scale the vectors first")
    tolerance: float = option(0.05, "optimality gap at which training stops", above=0)
    cache_mb: float | None = option(
        1000.0, "memory for kernel rows; less is slower, and auto is half of what is free", least=0
    )

    @property
    def function(self) -> Kernel:
        return Kernel(self.kernel, self.gamma, self.degree, 1.0)

    @property
    def effort(self) -> Effort:
        return Effort(self.tolerance, self.cache_mb)

    def scaled(self, vectors: Array) -> tuple[Array, Array, Array]:
        """Return the mean, the scale, and the vectors after both."""
        size = vectors.shape[1]
        mean, scale = np.zeros(size, np.float32), np.ones(size, np.float32)
        if self.standardise:
            mean, scale = (
                vectors.mean(axis=0),
                1 / np.maximum(vectors.std(axis=0) * size**0.5, 1e-6),
            )
        return mean, scale, ((vectors - mean) * scale).astype(np.float32)

    def check(self, solutions: Sequence[Solution]) -> None:
        gap = max((solution.gaps.max() for solution in solutions), default=0)
        if not gap < self.tolerance:
            log.warning("The SVMs stopped at a gap of %.3g. Lower C.", gap)


@dataclass(frozen=True)
class OneAgainstAll(_Svms):
    """One SVM for each class, all solved together on one kernel."""

    negatives: float = option(
        1000.0, "most examples of other classes for each of a class's own", above=0
    )
    clean_up: int = option(
        0, "drop examples that stay misclassified at C for this many passes; 0 keeps all", least=0
    )

    def fit(
        self, vectors: Array, classes: Array, count: int, workspace: Workspace
    ) -> ScaledMachine:
        mean, scale, scaled = self.scaled(vectors)
        solution, doubts = self._solve(scaled, self._signs(classes, count), workspace)
        self.check([solution])
        return ScaledMachine(mean, scale, solution.machine(self.function, scaled), doubts)

    def _signs(self, classes: Array, count: int) -> Array:
        """Return (count, N) sides. A rare class faces only a random part of the other examples."""
        own = classes == np.arange(count)[:, None]
        rank = np.random.default_rng(0).permutation(len(classes))
        faced = rank < self.negatives * np.maximum(own.sum(axis=1, keepdims=True), 1)
        return np.where(own, 1, -faced.astype(int))

    def _solve(self, vectors: Array, signs: Array, workspace: Workspace) -> tuple[Solution, Array]:
        rows = KernelRows(self.function, vectors, self.cache_mb, workspace.executor)
        solver = Solver(rows, Problems.classification(signs, self.C), workspace.executor)
        if self.clean_up:
            return solve_and_clean(solver, self.effort, self.clean_up)
        return solver.solve(self.effort), np.zeros(0)


@dataclass(frozen=True)
class Libsvm(OneAgainstAll):
    """The same classifiers from scikit-learn's libsvm, one class at a time."""

    clean_up: int = option(0, "libsvm cannot do this", least=0, most=0)

    def _solve(self, vectors: Array, signs: Array, workspace: Workspace) -> tuple[Solution, Array]:
        from sklearn.svm import SVC

        shape: dict[str, Any] = {"gamma": self.gamma, "degree": self.degree, "coef0": 1.0}

        def solve(sides: Array) -> tuple[Array, float]:
            betas, used = np.zeros(len(sides)), np.flatnonzero(sides)
            if len(set(sides[used])) < 2:
                return betas, float(np.sign(sides.sum()))
            svc = SVC(C=self.C, kernel=self.kernel, tol=self.tolerance, **shape)
            svc.fit(vectors[used], sides[used])
            betas[used[svc.support_]] = svc.dual_coef_[0]
            return betas, svc.intercept_[0]

        betas, biases = map(np.array, zip(*workspace.map(solve, list(signs)), strict=True))
        return Solution(betas, biases, np.zeros(len(biases)), 0), np.zeros(0)


@dataclass(frozen=True)
class OneAgainstOne(_Svms):
    """One SVM for each pair of classes. A class's score is the contests that it wins."""

    def fit(
        self, vectors: Array, classes: Array, count: int, workspace: Workspace
    ) -> ScaledMachine:
        mean, scale, scaled = self.scaled(vectors[classes >= 0])
        data = scaled, classes[classes >= 0], np.full(len(scaled), self.C), count
        contests, _, solutions = solve_pairs(self.function, *data, self.effort, workspace.executor)
        self.check(solutions)
        return ScaledMachine(mean, scale, contests, np.zeros(0))
