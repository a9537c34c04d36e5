"""Tuning the weights, against finite differences and a grid search, on synthetic lists."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from sonorant.data.lattice import NBest, Weights
from sonorant_combine.linear import Linear
from sonorant_combine.objectives import TuningLists


def synthetic_lists(seed, count, bias):
    """Return lists and their errors. The acoustic score favours each further word by `bias`."""
    random, lists, errors = np.random.default_rng(seed), [], []
    for _ in range(count):
        extra_words = random.integers(-2, 3, 8)
        wrong = np.abs(extra_words) + random.integers(0, 3, 8)
        scores = {
            "acoustic": 12 * (random.normal(-wrong, 1) + bias * extra_words),
            "lm": random.normal(-wrong, 1.5),
        }
        words = tuple((str(n),) * (3 + extra) for n, extra in enumerate(extra_words))
        lists.append(NBest(words, scores, np.zeros((8, 3), int), np.arange(9)))
        errors.append(wrong)
    return lists, errors


def total_errors(lists, errors, weights):
    return sum(e[nbest.totals(weights).argmax()] for nbest, e in zip(lists, errors, strict=True))


@pytest.mark.parametrize("name", ["log_loss", "expected_errors"])
def test_gradients_equal_finite_differences(name):
    random = np.random.default_rng(0)
    lists = TuningLists(
        random.normal(size=(20, 3)), random.integers(0, 4, 20), np.array([0, 1, 8, 20])
    )
    objective, weights = getattr(lists, name), random.normal(size=3)
    expected = approx_fprime(weights, lambda w: objective(w)[0], 1e-7)
    np.testing.assert_allclose(objective(weights)[1], expected, atol=1e-4)


@pytest.mark.parametrize("bias", [-1.5, 0, 3])
def test_tuning_is_within_noise_of_a_grid_search(bias):
    data = synthetic_lists(0, 150, bias)
    grid = (Weights(lm, penalty) for lm in (4, 6, 8, 12, 18) for penalty in range(-4, 9))
    fewest = min(total_errors(*data, weights) for weights in grid)
    assert total_errors(*data, Linear().tune(*data, Weights())) <= fewest + fewest**0.5 / 2


def test_lists_that_teach_nothing_leave_the_weights_as_they_were():
    lists, errors = synthetic_lists(1, 5, 0)
    tuned = Linear().tune(lists, [0 * e for e in errors], Weights(15, 1.0))
    assert (tuned.lm_weight, tuned.word_penalty) == pytest.approx((15, 1.0))
