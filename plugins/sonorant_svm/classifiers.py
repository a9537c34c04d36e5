"""One-against-all SVMs on standardised vectors."""

import logging
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.experiment.workspace import Workspace
from sonorant.options import option
from sonorant_svm.kernels import Kernel, KernelMachine, KernelName
from sonorant_svm.solver import Problems, Solution, Solver

_MOST_PASSES = 1000

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class ScaledMachine:
    """A kernel machine, and the (F,) shift and scale that prepare its input."""

    mean: Array
    scale: Array
    machine: KernelMachine

    def scores(self, vectors: Array) -> Array:
        return self.machine.evaluate((vectors - self.mean) * self.scale)


@dataclass(frozen=True)
class OneAgainstAll:
    """One SVM for each class, all solved together on one kernel.

    Vectors are standardised and then divided by √F, so `gamma` does not depend on their size.
    """

    kernel: KernelName = option("rbf", "rbf, poly or linear")
    gamma: float = option(0.7, "width of the kernel: larger fits more locally", above=0)
    degree: int = option(4, "order of the polynomial (γ x·y + 1)", least=1, most=20)
    C: float = option(4.0, "cost of an error: larger fits the training data closer", above=0)
    negatives: float = option(
        1000.0, "most examples of other classes for each of a class's own", above=0
    )
    standardise: bool = option(True, "scale the vectors first")
    tolerance: float = option(0.05, "optimality gap at which training stops", above=0)
    cache_mb: float = option(2000.0, "memory for kernel rows; less is slower", least=0)

    def fit(
        self, vectors: Array, classes: Array, count: int, workspace: Workspace
    ) -> ScaledMachine:
        size = vectors.shape[1]
        mean, scale = np.zeros(size, np.float32), np.ones(size, np.float32)
        if self.standardise:
            mean, scale = (
                vectors.mean(axis=0),
                1 / np.maximum(vectors.std(axis=0) * size**0.5, 1e-6),
            )
        scaled = ((vectors - mean) * scale).astype(np.float32)
        function = Kernel(self.kernel, self.gamma, self.degree, 1.0)
        solution = self._solve(function, scaled, self._signs(classes, count), workspace)
        return ScaledMachine(mean, scale, solution.machine(function, scaled))

    def _signs(self, classes: Array, count: int) -> Array:
        """Return (count, N) sides. A rare class faces only a random part of the other examples."""
        own = classes == np.arange(count)[:, None]
        rank = np.random.default_rng(0).permutation(len(classes))
        faced = rank < self.negatives * np.maximum(own.sum(axis=1, keepdims=True), 1)
        return np.where(own, 1, -faced.astype(int))

    def _solve(
        self, function: Kernel, vectors: Array, signs: Array, workspace: Workspace
    ) -> Solution:
        problems = Problems.classification(signs, self.C)
        solver = Solver(function, vectors, problems, self.cache_mb, workspace.executor)
        solution = solver.solve(self.tolerance, _MOST_PASSES)
        if solution.gaps.max() >= self.tolerance:
            log.warning("The SVMs stopped at a gap of %.3g. Lower C.", solution.gaps.max())
        return solution


@dataclass(frozen=True)
class Libsvm(OneAgainstAll):
    """The same classifiers from scikit-learn's libsvm, one class at a time."""

    def _solve(
        self, function: Kernel, vectors: Array, signs: Array, workspace: Workspace
    ) -> Solution:
        from sklearn.svm import SVC

        def solve(sides: Array) -> tuple[Array, float]:
            betas, used = np.zeros(len(sides)), np.flatnonzero(sides)
            if len(set(sides[used])) < 2:
                return betas, float(np.sign(sides.sum()))
            svc = SVC(C=self.C, kernel=function.name, gamma=function.gamma, tol=self.tolerance)
            svc.set_params(degree=function.degree, coef0=function.coef0).fit(
                vectors[used], sides[used]
            )
            betas[used[svc.support_]] = svc.dual_coef_[0]
            return betas, svc.intercept_[0]

        betas, biases = map(np.array, zip(*workspace.map(solve, list(signs)), strict=True))
        return Solution(betas, biases, np.zeros(len(biases)), 0)
