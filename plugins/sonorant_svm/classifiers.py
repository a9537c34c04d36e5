"""The classifier plugins: soft-margin SVMs (Cortes and Vapnik, 1995) on standardised vectors.

An SVM separates two classes. For more, there is either one for each class against all the others,
as in Ganapathiraju's dissertation (2002), or one for each pair of classes.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.options import option
from sonorant.runtime.workspace import Workspace
from sonorant_svm.cache import KernelCache, cache_megabytes
from sonorant_svm.cleanup import solve_and_clean
from sonorant_svm.kernels import Kernel, KernelMachine, KernelName
from sonorant_svm.pairwise import OneVsOne, solve_pairs
from sonorant_svm.solver import Problems, Solution, Solver, SolverOptions

log = logging.getLogger("sonorant")

_LEAST_WITHIN = 0.05  # of a feature's variance, so that no one feature swamps the others


@dataclass(frozen=True)
class ScaledMachine:
    """A kernel machine, and the (F,) shift and scale that prepare its input.

    `doubts` has the mismatch score of each training example, which is positive if the clean-up
    dropped it. Without a clean-up it is empty.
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
    within_classes: bool = option(
        False, "scale by the spread within classes, so that telling features count for more"
    )
    tolerance: float = option(0.05, "optimality gap at which training stops", above=0)
    cache_mb: float | None = option(
        1000.0, "most memory for the kernel cache; less is slower", least=0
    )

    @property
    def function(self) -> Kernel:
        return Kernel(self.kernel, self.gamma, self.degree, 1.0)

    @property
    def solver_options(self) -> SolverOptions:
        return SolverOptions(self.tolerance, cache_megabytes(self.cache_mb))

    def scaled(self, vectors: Array, classes: Array) -> tuple[Array, Array, Array]:
        """Return the mean, the scale, and the vectors after both."""
        size = vectors.shape[1]
        mean, scale = np.zeros(size, np.float32), np.ones(size, np.float32)
        if self.standardise:
            mean = vectors.mean(axis=0)
            scale = 1 / np.maximum(vectors.std(axis=0) * size**0.5, 1e-6)
        if self.standardise and self.within_classes:
            scale *= _relevance((vectors - mean) * scale, classes)
        return mean, scale, ((vectors - mean) * scale).astype(np.float32)

    def warn_if_unsolved(self, solutions: Sequence[Solution]) -> None:
        gap = max((solution.gaps.max() for solution in solutions), default=0)
        if not gap < self.tolerance:
            log.warning("The SVMs stopped at a gap of %.3g. Lower C.", gap)


def _relevance(vectors: Array, classes: Array) -> Array:
    """Return (F,) factors that equalise the spreads within classes, and keep the total variance."""
    scatter = sum(
        vectors[classes == number].var(axis=0) * np.mean(classes == number)
        for number in np.unique(classes)
    )
    total = vectors.var(axis=0) + 1e-12
    ratios = total / np.maximum(scatter, _LEAST_WITHIN * total)
    return np.sqrt(ratios * total.sum() / (ratios @ total))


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
        mean, scale, scaled = self.scaled(vectors, classes)
        solution, doubts = self._solve(scaled, self._signs(classes, count), workspace)
        self.warn_if_unsolved([solution])
        return ScaledMachine(mean, scale, solution.machine(self.function, scaled), doubts)

    def _signs(self, classes: Array, count: int) -> Array:
        """Return (count, N) labels of 1, -1 or 0. A rare class gets only some of the negatives."""
        positive = classes == np.arange(count)[:, None]
        rank = np.random.default_rng(0).permutation(len(classes))
        negative = rank < self.negatives * np.maximum(positive.sum(axis=1, keepdims=True), 1)
        return np.where(positive, 1, -negative.astype(int))

    def _solve(self, vectors: Array, signs: Array, workspace: Workspace) -> tuple[Solution, Array]:
        options = self.solver_options
        matrix = KernelCache(self.function, vectors, options.cache_mb, workspace.executor)
        solver = Solver(matrix, Problems.classification(signs, self.C), workspace.executor)
        if self.clean_up:
            return solve_and_clean(solver, options, self.clean_up)
        return solver.solve(options), np.zeros(0)


@dataclass(frozen=True)
class Libsvm(OneAgainstAll):
    """The same classifiers from scikit-learn's libsvm, one class at a time."""

    clean_up: int = option(0, "libsvm cannot do this", least=0, most=0)

    def _solve(self, vectors: Array, signs: Array, workspace: Workspace) -> tuple[Solution, Array]:
        from sklearn.svm import SVC

        shape: dict[str, Any] = {"gamma": self.gamma, "degree": self.degree, "coef0": 1.0}

        def solve(sides: Array) -> tuple[Array, float]:
            betas = np.zeros(len(sides))
            used = np.flatnonzero(sides)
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
    """One SVM for each pair of classes. A class's score is its count of votes."""

    def fit(
        self, vectors: Array, classes: Array, count: int, workspace: Workspace
    ) -> ScaledMachine:
        mean, scale, scaled = self.scaled(vectors[classes >= 0], classes[classes >= 0])
        costs = np.full(len(scaled), self.C)
        machine, _, solutions = solve_pairs(
            self.function,
            scaled,
            classes[classes >= 0],
            costs,
            count,
            self.solver_options,
            workspace.executor,
        )
        self.warn_if_unsolved(solutions)
        return ScaledMachine(mean, scale, machine, np.zeros(0))
