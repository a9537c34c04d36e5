"""The solver and its estimators against libsvm."""

import tracemalloc

import numpy as np
import pytest
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils.estimator_checks import parametrize_with_checks

from sonorant_svm import SVC, SVR

KERNELS = [
    {"kernel": "rbf", "gamma": 0.3},
    {"kernel": "poly", "gamma": 0.2, "degree": 3, "coef0": 1.0},
    {"kernel": "linear"},
]


def problem(seed, count, duplicates=False):
    random = np.random.default_rng(seed)
    X = random.normal(size=(count + 200, 5))
    if duplicates:
        X[: count // 2] = X[count // 2 : count]
    y = np.sin(X @ random.normal(size=(5, 3)) / 2) + 0.2 * random.normal(size=(len(X), 3))
    return X[:count], y[:count], X[count:]


def objective(machine, row, X, targets, shape, epsilon=0.0):
    betas, parameters = machine.dual_coef_[row], dict(shape)
    gram = pairwise_kernels(X[machine.support_], metric=parameters.pop("kernel"), **parameters)
    return betas @ gram @ betas / 2 - betas @ targets[machine.support_] + epsilon * abs(betas).sum()


@parametrize_with_checks([SVC(), SVR()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", KERNELS, ids=lambda shape: shape["kernel"])
@pytest.mark.parametrize(
    ("count", "C", "duplicates"),
    [(60, 1, False), (200, 100, False), (300, 5, True), (1500, 1, True)],
)
def test_regression_equals_libsvm(shape, count, C, duplicates):
    X, y, unseen = problem(count, count, duplicates)
    ours = SVR(C=C, **shape).fit(X, y)
    for k, column in enumerate(y.T):
        theirs = svm.SVR(C=C, **shape).fit(X, column)
        values = [objective(*pair, X, column, shape, 0.1) for pair in ((ours, k), (theirs, 0))]
        assert values[0] == pytest.approx(values[1], rel=1e-4)
        np.testing.assert_allclose(ours.predict(unseen)[:, k], theirs.predict(unseen), atol=0.05)
    assert abs(ours.dual_coef_).max() <= C and abs(ours.dual_coef_.sum(axis=1)).max() < 1e-8


@pytest.mark.parametrize("shape", KERNELS, ids=lambda shape: shape["kernel"])
@pytest.mark.parametrize(
    ("count", "C", "cut", "duplicates"),
    [(80, 1, 0, False), (200, 1000, 0, False), (400, 10, 0.95, False), (1500, 1, 0.5, True)],
)
def test_two_classes_equal_libsvm(shape, count, C, cut, duplicates):
    X, y, unseen = problem(count, count, duplicates)
    signs = np.where(y[:, 0] > cut, 1, -1)
    ours, theirs = (kind(C=C, **shape).fit(X, signs) for kind in (SVC, svm.SVC))
    values = [objective(machine, 0, X, signs, shape) for machine in (ours, theirs)]
    assert values[0] == pytest.approx(values[1], rel=1e-4)
    margins = ours.decision_function(unseen), theirs.decision_function(unseen)
    np.testing.assert_allclose(*margins, atol=0.03, rtol=0.02)


@pytest.mark.parametrize("count", [100, 1500])
@pytest.mark.parametrize("weighting", [None, "balanced"])
def test_many_classes_equal_libsvm(count, weighting):
    X, y, unseen = problem(1, count)
    names = np.array(list("abcdefgh"))[(y > [0, 0.3, 0.8]) @ [1, 2, 4]]
    options = {"C": 3, "class_weight": weighting, "decision_function_shape": "ovo", "tol": 1e-4}
    ours, theirs = (kind(**options).fit(X, names) for kind in (SVC, svm.SVC))
    margins = ours.decision_function(unseen), theirs.decision_function(unseen)
    np.testing.assert_allclose(*margins, atol=0.005)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=0.005)
    assert np.mean(ours.predict(unseen) == theirs.predict(unseen)) >= 0.99
    spread = np.zeros((2, len(ours.dual_coef_), count))
    spread[0][:, ours.support_], spread[1][:, theirs.support_] = ours.dual_coef_, theirs.dual_coef_
    assert abs(spread[0] - spread[1]).mean() < 1e-3


@pytest.mark.parametrize("cache_size", [None, 2.5, 0.1])
def test_pairs_equal_libsvm_whether_all_some_or_none_share_their_kernel(cache_size):
    X, y, unseen = problem(4, 1400)
    classes = np.searchsorted(np.quantile(y[:, 0], [0.01, 0.2, 0.4, 0.59]), y[:, 0])
    options = {"decision_function_shape": "ovo", "tol": 1e-4}
    machines = SVC(cache_size=cache_size, n_jobs=1, **options), svm.SVC(**options)
    margins = (machine.fit(X, classes).decision_function(unseen) for machine in machines)
    np.testing.assert_allclose(*margins, atol=0.005)


def test_sample_weights_equal_libsvms():
    X, y, unseen = problem(2, 100, duplicates=True)
    weights = np.random.default_rng(0).integers(0, 4, 100)
    ours, theirs = (kind(gamma=0.2).fit(X, y[:, 0], weights) for kind in (SVR, svm.SVR))
    np.testing.assert_allclose(ours.predict(unseen), theirs.predict(unseen), atol=0.005)
    assert (abs(ours.dual_coef_[0]) <= weights[ours.support_]).all()


def test_memory_keeps_to_its_bound_and_changes_nothing():
    X, y, unseen = problem(3, 4500)  # its kernel takes 77 MB
    free = SVR(n_jobs=1).fit(X, y)
    tracemalloc.start()
    bounded = SVR(cache_size=15, n_jobs=2).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 22 * 2**20
    np.testing.assert_allclose(bounded.predict(unseen), free.predict(unseen), atol=0.005)


def test_low_rank_nears_the_exact_solution():
    X, y, unseen = problem(4, 1500)
    exact = SVR(gamma=0.1).fit(X, y).predict(unseen)
    misses = [
        abs(SVR(gamma=0.1, rank=r).fit(X, y).predict(unseen) - exact).mean() for r in (20, 600)
    ]
    assert misses[1] < 0.01 < misses[0]


def test_an_unfinished_solution_says_so():
    X, y, _ = problem(5, 1500)
    with pytest.warns(ConvergenceWarning, match="Scale the data"):
        assert SVR(C=100, max_iter=1).fit(X, y).gap_ > 1e-3
