"""scikit-learn estimators for libsvm's problems, with libsvm's parameter names."""

import warnings
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, compute_class_weight
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sonorant.data import Array
from sonorant.runtime.executor import Executor
from sonorant_svm.kernels import Kernel, KernelName
from sonorant_svm.lowrank import solve_regression
from sonorant_svm.pairwise import solve_pairs, wins
from sonorant_svm.solver import Effort, Problems, Solution

_POSITIVE = Interval(Real, 0, None, closed="neither")
_NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
_COUNT = Interval(Integral, 1, None, closed="left")
_PREDICTED = 512  # examples in one task


class _Machine(BaseEstimator):
    """What SVC and SVR share. Their parameters are scikit-learn's, except for these.

    `cache_size` bounds the megabytes of kernel rows, and by default is half the free memory.
    `max_iter` counts passes over the examples. `n_jobs` is by default every core.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [_POSITIVE],
        "kernel": [StrOptions({"rbf", "poly", "linear"})],
        "degree": [Interval(Integral, 0, None, closed="left")],
        "gamma": [StrOptions({"scale", "auto"}), _NOT_NEGATIVE],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "tol": [_POSITIVE],
        "cache_size": [_POSITIVE, None],
        "max_iter": [Interval(Integral, -1, None, closed="left")],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
        "epsilon": [_NOT_NEGATIVE],
        "rank": [_COUNT, None],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "decision_function_shape": [StrOptions({"ovr", "ovo"})],
    }

    def _kernel(self, X: Array, weights: Array) -> Kernel:
        gamma = 1 / X.shape[1] if self.gamma == "auto" else self.gamma
        if gamma == "scale":
            mean = np.average(X.mean(axis=1), weights=weights)
            variance = np.average(X.var(axis=1) + (X.mean(axis=1) - mean) ** 2, weights=weights)
            gamma = 1 / (X.shape[1] * variance) if variance else 1.0
        return Kernel(self.kernel, float(gamma), int(self.degree), float(self.coef0))

    def _effort(self) -> Effort:
        passes = Effort.most_passes if self.max_iter < 0 else self.max_iter
        report = (lambda gap: print(f"gap {gap:.3g}")) if self.verbose else None
        return Effort(self.tol, self.cache_size, passes, report)

    def _executor(self) -> Executor:
        return Executor(self.n_jobs if self.n_jobs and self.n_jobs > 0 else None)

    def _note_ending(self, solutions: Sequence[Solution]) -> None:
        self.n_iter_ = max(solution.passes for solution in solutions)
        self.gap_ = float(np.max([solution.gaps.max() for solution in solutions]))
        if not self.gap_ < self.tol:
            message = f"The gap is still {self.gap_:.3g}. Scale the data, or lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _apply(self, function: Callable[[Any, Array], Array], X: Any) -> Array:
        """Return `function(machine, rows)` for all rows of X."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        parts = np.array_split(X, -(-len(X) // _PREDICTED))
        with self._executor() as executor:
            return np.concatenate(list(executor.map(lambda x: function(self.machine_, x), parts)))


class _Distinct:
    """The distinct examples that have any weight, in an order of their own.

    So neither the order of the examples nor repeating one in place of a weight changes a solution.
    """

    def __init__(self, X: Array, targets: Array, given: Any) -> None:
        weights = np.ones(len(X)) if given is None else check_array(given, ensure_2d=False)
        if weights.shape != (len(X),) or (weights < 0).any() or not weights.any():
            raise ValueError(f"Give {len(X)} sample weights, none negative and not all zero.")
        joined = np.column_stack([X, targets, weights > 0])
        keys = np.ascontiguousarray(joined).view(f"V{joined.itemsize * joined.shape[1]}")[:, 0]
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(places, weights)
        self.rows, self.weights = first[totals > 0], totals[totals > 0]
        self._places = np.cumsum(totals > 0)[places] - 1
        self._shares = weights / self.weights[self._places]

    def spread(self, multipliers: Array) -> Array:
        """Share each distinct example's row of multipliers among its copies."""
        return multipliers[self._places] * self._shares[:, None]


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
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.tol, self.C, self.epsilon, self.rank = tol, C, epsilon, rank
        self.cache_size, self.max_iter = cache_size, max_iter
        self.n_jobs, self.verbose = n_jobs, verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SVR":
        self._validate_params()
        X, y = validate_data(
            self, X, y, dtype=[np.float64, np.float32], multi_output=True, y_numeric=True
        )
        distinct = _Distinct(X, y, sample_weight)
        vectors, targets = X[distinct.rows], y.reshape(len(y), -1)[distinct.rows].T
        function = self._kernel(vectors, distinct.weights)
        problems = Problems.regression(targets, self.C * distinct.weights, float(self.epsilon))
        with self._executor() as executor:
            task = function, vectors, problems, self._effort(), self.rank
            solution, self.machine_ = solve_regression(*task, executor)
        betas = distinct.spread(solution.betas.T)
        self.support_ = np.flatnonzero(betas.any(axis=1))
        self.support_vectors_ = X[self.support_]
        self.dual_coef_, self.intercept_ = betas[self.support_].T, solution.biases
        self._target_shape = y.shape[1:]
        self._note_ending([solution])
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
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.tol, self.C, self.class_weight = tol, C, class_weight
        self.cache_size, self.max_iter = cache_size, max_iter
        self.decision_function_shape = decision_function_shape
        self.n_jobs, self.verbose = n_jobs, verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SVC":
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        distinct = _Distinct(X, classes, sample_weight)
        vectors, labels, weights = X[distinct.rows], classes[distinct.rows], distinct.weights
        if len(np.unique(labels)) < 2:
            raise ValueError("The examples have 1 class, and an SVC needs at least two.")
        self.class_weight_ = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        data = vectors, labels, self.C * weights * self.class_weight_[labels], len(self.classes_)
        with self._executor() as executor:
            found = solve_pairs(self._kernel(vectors, weights), *data, self._effort(), executor)
        self.machine_, alphas, solutions = found
        self._describe(X, classes, distinct.spread(alphas))
        self._note_ending(solutions)
        return self

    def _describe(self, X: Array, classes: Array, alphas: Array) -> None:
        """Set the attributes in scikit-learn's layout, which turns the signs for two classes."""
        count, order = len(self.classes_), np.argsort(classes, kind="stable")
        self.support_, sign = order[alphas[order].any(axis=1)], -1 if count == 2 else 1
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
