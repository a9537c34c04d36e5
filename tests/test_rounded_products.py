"""Products in 16-bit integers, and the regressors on them, against floating point."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge

from sonorant import registry
from sonorant.interfaces.inversion import Examples
from sonorant.runtime import products
from sonorant.runtime.products import rounded_product

SIZES = st.integers(1, 70)


@given(SIZES, SIZES, SIZES, st.sampled_from("CF"), st.sampled_from("CF"))
def test_a_product_is_right_to_four_digits_of_its_vectors_lengths(m, d, n, order_a, order_b):
    random = np.random.default_rng([m, d, n])
    a = np.asarray(
        random.normal(size=(m, d)) * 10.0 ** random.integers(-6, 7, (m, 1)), order=order_a
    )
    b = np.asarray(random.normal(size=(d, n)) * 10.0 ** random.integers(-6, 7, n), order=order_b)
    lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=0))
    assert (abs(rounded_product(a, b) - a @ b) <= 1e-4 * lengths).all()


@pytest.mark.parametrize("in_integers", [False, products.HAS_PAIRED_PRODUCTS])
def test_parallel_lone_and_zero_vectors_do_not_overflow(in_integers, monkeypatch):
    monkeypatch.setattr(products, "HAS_PAIRED_PRODUCTS", in_integers)
    vectors = np.vstack([np.ones(3000), -np.ones(3000), np.eye(1, 3000), np.zeros(3000)])
    np.testing.assert_allclose(rounded_product(vectors, vectors.T), vectors @ vectors.T, rtol=2e-3)


def noisy_examples(count, seed):
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(count, 25)).astype(np.float32)
    targets = np.column_stack([np.sin(inputs[:, 0]) + 3, inputs[:, 1] * inputs[:, 2]])
    targets = np.column_stack([targets + random.normal(0, 0.3, targets.shape), np.zeros(count)])
    return Examples(inputs, targets, targets)


def test_conjugate_gradients_agree_with_scikit_learns_exact_solution(workspace):
    (inputs, targets, _), new = (data := noisy_examples(2100, 0)), noisy_examples(600, 1).inputs
    ours = registry.create("regressor", "ridge", rounded=True).fit(data, workspace).predict(new)
    theirs = KernelRidge(0.5, kernel="rbf", gamma=0.5 / 25).fit(inputs, targets - targets.mean(0))
    np.testing.assert_allclose(ours.means, theirs.predict(new) + targets.mean(0), atol=0.02)


@pytest.mark.parametrize(
    ("name", "options"),
    [("ridge", {"focus": 1}), ("svr", {}), ("mlp", {"members": 1, "share": 0.1})],
)
def test_rounding_hardly_changes_a_regressor(name, options, workspace):
    data, new = noisy_examples(600, 0), noisy_examples(100, 1).inputs
    exact, quick = (
        registry.create("regressor", name, rounded=rounded, **options).fit(data, workspace)
        for rounded in (False, True)
    )
    expected = exact.predict(new).means
    assert (quick.predict(new).means - expected).std() < 0.05 * expected[:, :2].std(axis=0).min()
