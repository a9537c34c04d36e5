"""scikit-learn estimators for libsvm's problems, with libsvm's parameter names."""

import warnings
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sonorant.data import Array
from sonorant.runtime.executor import Executor
from sonorant_svm.cache import cache_megabytes
from sonorant_svm.kernels import Kernel, KernelName
from sonorant_svm.lowrank import solve_regression
from sonorant_svm.pairwise import solve_pairs, wins
from sonorant_svm.solver import Problems, Solution, SolverOptions


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value)))


def _is_positive(value: Any) -> bool:
    return _is_number(value) and value > 0


def _is_not_negative(value: Any) -> bool:
    return _is_number(value) and value >= 0


def _is_integer(value: Any, least: float = -np.inf) -> bool:
    return isinstance(value, Integral) and int(value) >= least


# For each parameter: a description of its valid values, and a test for them.
_VALID: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "C": ("a number above 0", _is_positive),
    "kernel": ("'rbf', 'poly' or 'linear'", lambda v: v in ("rbf", "poly", "linear")),
    "degree": ("an integer of at least 0", lambda v: _is_integer(v, 0)),
    "gamma": (
        "'scale', 'auto' or a number of at least 0",
        lambda v: v in ("scale", "auto") or _is_not_negative(v),
    ),
    "coef0": ("a number", _is_number),
    "tol": ("a number above 0", _is_positive),
    "cache_size": ("None or a number above 0", lambda v: v is None or _is_positive(v)),
    "max_iter": ("an integer of at least -1", lambda v: _is_integer(v, -1)),
    "n_jobs": ("None or an integer", lambda v: v is None or _is_integer(v)),
    "verbose": ("True or False", lambda v: isinstance(v, np.bool_) or _is_integer(v, 0)),
    "epsilon": ("a number of at least 0", _is_not_negative),
    "rank": ("None or an integer of at least 1", lambda v: v is None or _is_integer(v, 1)),
    "class_weight": (
        "None, 'balanced' or a dict",
        lambda v: isinstance(v, dict) or v in (None, "balanced"),
    ),
    "decision_function_shape": ("'ovr' or 'ovo'", lambda v: v in ("ovr", "ovo")),
}
_ROWS_PER_TASK = 512  # examples in one task


class _Machine(BaseEstimator):
    """What SVC and SVR share. Their parameters are scikit-learn's, except for these.

    `cache_size` bounds the megabytes of kernel rows, by default to half of the free memory or
    4 GB, whichever is less.
    `max_iter` counts passes over the examples. `n_jobs` is by default every core.
    """

    def _check_parameters(self) -> None:
        parameters = self.get_params()
        for name, (description, is_valid) in _VALID.items():
            if name in parameters and not is_valid(parameters[name]):
                raise ValueError(
                    f"The '{name}' parameter of {type(self).__name__} must be {description}. "
                    f"Got {parameters[name]!r} instead."
                )

    def _kernel(self, X: Array, weights: Array) -> Kernel:
        gamma = 1 / X.shape[1] if self.gamma == "auto" else self.gamma
        if gamma == "scale":
            mean = np.average(X.mean(axis=1), weights=weights)
            variance = np.average(X.var(axis=1) + (X.mean(axis=1) - mean) ** 2, weights=weights)
            gamma = 1 / (X.shape[1] * variance) if variance else 1.0
        return Kernel(self.kernel, float(gamma), int(self.degree), float(self.coef0))

    def _solver_options(self) -> SolverOptions:
        passes = SolverOptions.most_passes if self.max_iter < 0 else self.max_iter
        report = (lambda gap: print(f"gap {gap:.3g}")) if self.verbose else None
        return SolverOptions(self.tol, cache_megabytes(self.cache_size), passes, report)

    def _executor(self) -> Executor:
        return Executor(self.n_jobs if self.n_jobs and self.n_jobs > 0 else None)

    def _record_convergence(self, solutions: Sequence[Solution]) -> None:
        self.n_iter_ = max(solution.passes for solution in solutions)
        self.gap_ = float(np.max([solution.gaps.max() for solution in solutions]))
        if not self.gap_ < self.tol:
            message = f"The gap is still {self.gap_:.3g}. Scale the data, or lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _apply(self, function: Callable[[Any, Array], Array], X: Any) -> Array:
        """Return `function(machine, rows)` for all rows of X."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        parts = np.array_split(X, -(-len(X) // _ROWS_PER_TASK))
        with self._executor() as executor:
            return np.concatenate(list(executor.map(lambda x: function(self.machine_, x), parts)))


class _DistinctExamples:
    """The distinct examples that have any weight, sorted by their bytes.

    A solution then depends neither on the examples' order, nor on whether one is repeated or
    weighted, as scikit-learn's conventions require.
    """

    def __init__(self, X: Array, targets: Array, sample_weight: Any) -> None:
        weights = (
            np.ones(len(X))
            if sample_weight is None
            else check_array(sample_weight, ensure_2d=False)
        )
        if weights.shape != (len(X),) or (weights < 0).any() or not weights.any():
            raise ValueError(f"Give {len(X)} sample weights, none negative and not all zero.")
        joined = np.column_stack([X, targets, weights > 0])
        keys = np.ascontiguousarray(joined).view(f"V{joined.itemsize * joined.shape[1]}")[:, 0]
        _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(copy_of, weights)
        self.rows, self.weights = first[totals > 0], totals[totals > 0]
        self._copy_of = np.cumsum(totals > 0)[copy_of] - 1
        self._shares = weights / self.weights[self._copy_of]

    def spread(self, multipliers: Array) -> Array:
        """Share each distinct example's row of multipliers among its copies."""
        return multipliers[self._copy_of] * self._shares[:, None]


class SVR(MultiOutputMixin, RegressorMixin, _Machine):
    """ε-support vector regression of (N,) targets, or of (N, K) on one shared kernel.

    Time grows as N², and so does memory up to `cache_size`. With `rank`, the kernel is Nyström's
    approximation from that many examples, and both grow as N × rank. Inputs are never scaled.
    """

    def __init__(
        self,
        *,
        kernel: KernelName = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        cache_size: float | None = None,
        max_iter: int = -1,
        rank: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.rank = rank
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SVR":
        self._check_parameters()
        X, y = validate_data(
            self, X, y, dtype=[np.float64, np.float32], multi_output=True, y_numeric=True
        )
        distinct = _DistinctExamples(X, y, sample_weight)
        vectors, targets = X[distinct.rows], y.reshape(len(y), -1)[distinct.rows].T
        function = self._kernel(vectors, distinct.weights)
        problems = Problems.regression(targets, self.C * distinct.weights, float(self.epsilon))
        with self._executor() as executor:
            solution, self.machine_ = solve_regression(
                function, vectors, problems, self._solver_options(), self.rank, executor
            )
        betas = distinct.spread(solution.betas.T)
        self.support_ = np.flatnonzero(betas.any(axis=1))
        self.support_vectors_ = X[self.support_]
        self.dual_coef_, self.intercept_ = betas[self.support_].T, solution.biases
        self._target_shape = y.shape[1:]
        self._record_convergence([solution])
        return self

    def predict(self, X: Any) -> Array:
        values = self._apply(lambda machine, rows: machine.evaluate(rows), X)
        return values.reshape(-1, *self._target_shape)


class SVC(ClassifierMixin, _Machine):
    """C-support vector classification. Each pair of classes has an SVM, and they vote.

    Time grows as N², and memory as the square of the two largest classes, up to `cache_size`.
    Inputs are never scaled.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelName = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.class_weight = class_weight
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SVC":
        self._check_parameters()
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        distinct = _DistinctExamples(X, classes, sample_weight)
        vectors, labels, weights = X[distinct.rows], classes[distinct.rows], distinct.weights
        if len(np.unique(labels)) < 2:
            raise ValueError("The examples have 1 class, and an SVC needs at least two.")
        self.class_weight_ = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        costs = self.C * weights * self.class_weight_[labels]
        function = self._kernel(vectors, weights)
        with self._executor() as executor:
            self.machine_, alphas, solutions = solve_pairs(
                function,
                vectors,
                labels,
                costs,
                len(self.classes_),
                self._solver_options(),
                executor,
            )
        self._set_libsvm_attributes(X, classes, distinct.spread(alphas))
        self._record_convergence(solutions)
        return self

    def _set_libsvm_attributes(self, X: Array, classes: Array, alphas: Array) -> None:
        """Set the attributes in scikit-learn's layout, which turns the signs for two classes."""
        count = len(self.classes_)
        order = np.argsort(classes, kind="stable")
        self.support_ = order[alphas[order].any(axis=1)]
        sign = -1 if count == 2 else 1
        self.support_vectors_ = X[self.support_]
        self.n_support_ = np.bincount(classes[self.support_], minlength=count)
        sides = np.sign(np.arange(count) - classes[self.support_, None])
        self.dual_coef_ = (
            sign * (sides * alphas[self.support_])[sides != 0].reshape(-1, count - 1).T
        )
        biases = np.array([machine.biases for machine in self.machine_.machines])
        self.intercept_ = sign * biases[np.triu_indices(count, 1)]

    def predict(self, X: Any) -> Array:
        winners = self._apply(lambda machine, rows: wins(machine.margins(rows)).argmax(axis=1), X)
        return self.classes_[winners]

    def decision_function(self, X: Any) -> Array:
        """Return (N,) margins for two classes. For more, (N, C) votes or, with "ovo", margins."""
        check_is_fitted(self)
        if len(self.classes_) > 2 and self.decision_function_shape == "ovr":
            return self._apply(lambda machine, rows: machine.evaluate(rows), X)
        first, second = np.triu_indices(len(self.classes_), 1)
        margins = self._apply(lambda machine, rows: machine.margins(rows)[:, first, second], X)
        return -margins[:, 0] if len(self.classes_) == 2 else margins
