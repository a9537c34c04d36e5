"""The regressor plugins on kernels: ε-SVR, and kernel ridge regression.

ε-SVR (Smola and Schölkopf, 2004) ignores errors of up to ε and charges linearly for the rest, and
`solver.py` trains it. Kernel ridge regression (Saunders et al., 1998) charges for squared errors,
so it needs only the linear system (K + penalty · I) β = y.
"""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve

from sonorant.data import Array
from sonorant.interfaces.inversion import Estimate, Examples
from sonorant.numerics import kernel
from sonorant.options import option
from sonorant.runtime.products import dot_products, rounded
from sonorant.runtime.workspace import Workspace
from sonorant_svm.cache import cache_megabytes
from sonorant_svm.conjugate import solve_ridge
from sonorant_svm.kernels import Kernel, KernelMachine
from sonorant_svm.lowrank import solve_regression
from sonorant_svm.rounded import RoundedMachine, rounded_kernel
from sonorant_svm.solver import Problems, SolverOptions

_GAMMA = "the RBF kernel's γ, times the number of inputs"
_EXAMPLES = "most examples to train on"
_SAMPLED = 4000  # This many examples show which directions have little variance.
_NEGLIGIBLE = 0.003  # A focused metric drops the directions that have this share of the variance.
_FACTORISED = 2000  # Up to this many examples, factorising is as fast as conjugate gradients.

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class KernelRegression:
    """A kernel machine on inputs that are first multiplied by any (F, P) `metric`."""

    machine: KernelMachine
    metric: Array | None = None
    rounded: bool = False

    @cached_property
    def _evaluator(self) -> KernelMachine | RoundedMachine:
        return RoundedMachine(self.machine) if self.rounded else self.machine

    def predict(self, inputs: Array) -> Estimate:
        return Estimate(
            self._evaluator.evaluate(inputs if self.metric is None else inputs @ self.metric)
        )


@dataclass(frozen=True)
class Svr:
    """ε-support vector regression of all channels on one RBF kernel. NaN targets are ignored."""

    C: float = option(0.5, "cost of an error: larger fits the training data closer", above=0)
    epsilon: float = option(0.05, "errors up to this size cost nothing", least=0)
    gamma: float = option(1.0, _GAMMA, above=0)
    tolerance: float = option(1e-3, "optimality gap at which training stops", above=0)
    examples: int = option(400_000, f"{_EXAMPLES}; time grows as the square", least=2)
    cache_mb: float | None = option(
        None, "kernel cache; auto is half of the free memory, up to 4 GB", least=0
    )
    rank: int | None = option(
        None, "approximate the kernel from this many examples", least=1, most=30_000
    )
    rounded: bool = option(False, "predict in 16-bit integers, which is faster")

    def fit(self, examples: Examples, workspace: Workspace) -> KernelRegression:
        inputs, targets, _ = examples.at_most(self.examples)
        costs = self.C * np.isfinite(targets.T)
        problems = Problems.regression(np.nan_to_num(targets.T), costs, self.epsilon)
        function = Kernel("rbf", self.gamma / inputs.shape[1])
        options = SolverOptions(self.tolerance, cache_megabytes(self.cache_mb))
        solution, machine = solve_regression(
            function, inputs, problems, options, self.rank, workspace.executor
        )
        if not solution.gaps.max() < self.tolerance:
            log.warning("The SVR stopped at a gap of %.3g. Lower C.", solution.gaps.max())
        return KernelRegression(machine, rounded=self.rounded)


@dataclass(frozen=True)
class Ridge:
    """Kernel ridge regression. It can refocus its kernel on the directions that move the targets.

    That is the recursive feature machine (Radhakrishnan et al., 2024).
    """

    gamma: float = option(0.5, _GAMMA, above=0)
    penalty: float = option(0.5, "larger fits the training data less closely", least=0.01)
    focus: int = option(0, "times that it refocuses and trains again", least=0, most=10)
    probes: int = option(1000, "most examples at which refocusing measures gradients", least=1)
    examples: int = option(10_000, f"{_EXAMPLES}; time grows as the cube", least=2, most=30_000)
    rounded: bool = option(False, "iterate in 16-bit integers; time then grows as the square")

    def fit(self, examples: Examples, workspace: Workspace) -> KernelRegression:
        examples = examples.at_most(self.examples)
        inputs, targets = examples.inputs, examples.filled_targets()
        function = Kernel("rbf", self.gamma / inputs.shape[1])
        metric = None
        machine = self._solve(function, inputs, targets, workspace)
        for _ in range(self.focus):
            step = _gradient_metric(machine, self.probes)
            metric = step if metric is None else metric @ step
            if self.rounded:
                metric = _main_directions(metric, inputs)
            machine = self._solve(function, inputs @ metric, targets, workspace)
        return KernelRegression(machine, metric, self.rounded)

    def _solve(
        self, function: Kernel, inputs: Array, targets: Array, workspace: Workspace
    ) -> KernelMachine:
        mean = targets.mean(axis=0)
        centred = (targets - mean).astype(np.float32)
        if self.rounded and len(inputs) > _FACTORISED:
            betas = solve_ridge(function, inputs, centred, self.penalty, workspace.executor)
        else:
            gram = function.between(inputs, inputs)
            np.fill_diagonal(gram, 1 + self.penalty)
            betas = cho_solve((_cholesky(gram).T, False), centred, check_finite=False)
        return KernelMachine(function, inputs, np.ascontiguousarray(betas), mean)


def _gradient_metric(machine: KernelMachine, probes: int) -> Array:
    """Return an (F, F) map that stretches the directions in which the outputs change most."""
    vectors = machine.vectors
    points = vectors[:: len(vectors) // probes + 1]
    values = rounded_kernel(machine.kernel.gamma, points, vectors)
    scatter = 1e-12 * np.eye(vectors.shape[1])
    rounded_values = rounded(values)
    for betas, totals in zip(
        machine.coefficients.T, (values @ machine.coefficients).T, strict=True
    ):
        pulls = dot_products(rounded_values, rounded((betas[:, None] * vectors).T))
        gradients = pulls - totals[:, None] * points
        scatter += gradients.T @ gradients
    eigenvalues, directions = np.linalg.eigh(scatter)
    stretch = (directions * eigenvalues.clip(1e-12) ** 0.375).astype(np.float32)
    # The total variance is kept, so that γ means the same afterwards.
    return stretch * np.sqrt(
        (vectors.var(axis=0).sum() + 1e-9) / ((vectors @ stretch).var(axis=0).sum() + 1e-9)
    )


def _main_directions(metric: Array, inputs: Array) -> Array:
    """Return an (F, P) metric that keeps nearly the same distances between the (N, F) inputs."""
    sample = inputs[:: len(inputs) // _SAMPLED + 1] @ metric
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(sample.T)))
    kept = np.cumsum(variances) >= _NEGLIGIBLE * variances.sum()
    return (metric @ directions[:, kept]).astype(np.float32)


@kernel
def _cholesky(matrix: Array) -> Array:
    """Factorise in float32 without the GIL, which scipy's holds. numpy's own works in float64."""
    return np.linalg.cholesky(matrix)
