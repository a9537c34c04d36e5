"""The paired test: its interval, p-value and verdict agree, and the interval covers the truth."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, permutation_test

import sonorant
from sonorant_scoring.significance import Comparison, compared
from support import write

COUNTS = st.integers(0, 6) | st.floats(0.01, 9)


def simulated(random, speakers, speaker_effect, ratio=1.3):
    """Return two systems' errors on 20 utterances a speaker. Their means have the given ratio."""
    rates = np.repeat(random.gamma(4, 0.25, speakers), 20)
    effects = random.lognormal(-(speaker_effect**2) / 2, speaker_effect, (2, speakers))
    errors, others = random.poisson(rates * np.repeat(effects, 20, axis=1) * [[ratio], [1]])
    return errors, others, np.repeat(np.arange(speakers), 20).astype(str)


@given(st.lists(st.tuples(COUNTS, COUNTS), min_size=1, max_size=40), st.integers(1, 20), COUNTS)
def test_the_interval_excludes_zero_exactly_when_p_is_small(pairs, speakers, handicap):
    errors, others = np.array(pairs).T
    names = [str(n % speakers) for n in range(len(pairs))]
    forward = compared(errors + handicap, others, names)
    backward = compared(others, errors + handicap, names)
    assert forward.p == backward.p
    for test in (forward, backward):
        low, high = map(float, test.interval_text.split(" to "))
        printed_p = float(str(test).rpartition(" ")[2])
        assert test.significant == (low > 0 or high < 0) == (printed_p < 0.05)
        assert test.significant == ("not significant" not in str(test))
        assert test.interval[0] - 1e-6 <= test.change <= test.interval[1] + 1e-6
        json.dumps(test.as_dict(), allow_nan=False)


def test_the_ends_are_where_scipys_test_starts_to_reject():
    errors, others = np.random.default_rng(0).poisson([[40], [30]], (2, 9))
    test = compared(errors, others, list("abcdefghi"))

    def p_at(change):
        differences = errors - (1 + change / 100) * others
        return permutation_test([differences], np.sum, permutation_type="samples").pvalue

    low, high = test.interval
    assert test.p == pytest.approx(p_at(0))
    assert (
        max(p_at(low - 0.01), p_at(high + 0.01)) < 0.05 < min(p_at(low + 0.01), p_at(high - 0.01))
    )


@pytest.mark.parametrize(("speakers", "speaker_effect"), [(2, 0), (7, 0.3), (9, 0.3), (20, 0.3)])
def test_the_interval_covers_the_true_change(speakers, speaker_effect):
    random = np.random.default_rng(0)
    tests = [compared(*simulated(random, speakers, speaker_effect)) for _ in range(200)]
    assert 0.9 <= np.mean([low <= 30 <= high for low, high in (t.interval for t in tests)]) < 0.995


def test_too_little_evidence_gives_an_unbounded_interval():
    test = compared([5, 5, 5], [1, 1, 1], list("abc"))
    assert (test.interval, test.p, test.unit) == ((-100, math.inf), 0.25, "utterance")
    assert compared([0] * 9, [0] * 9, ["a"] * 9).change == 0


def test_an_end_near_zero_keeps_its_sign():
    assert Comparison(9, 8, 12.5, (0.004, 20), 0.04, "speaker").interval_text == "+0.004 to +20.0"


@pytest.mark.parametrize("speakers", range(4, 11))
def test_compare_prints_one_tests_results(tmp_path, speakers):
    *systems, names = simulated(np.random.default_rng(speakers), speakers, 0.3, ratio=1.5)
    for run, errors in zip("ba", systems, strict=True):
        items = {"ids": [], "speakers": names.tolist(), "errors": {"tri": errors.tolist()}}
        record = {"systems": {"tri": {"wer": 1}}, "options": {}, "versions": {}, "items": items}
        write(tmp_path / run / "results.json", json.dumps(record))
    *_, unit, _, interval, p, verdict = sonorant.compare(
        [tmp_path / "a", tmp_path / "b"]
    ).errors.rows[-1]
    assert unit == ("speaker" if speakers >= 6 else "utterance")
    assert (
        (float(interval.split()[0]) > 0) == (float(p) < 0.05) == (verdict == "significantly worse")
    )


@pytest.mark.parametrize("each", [1, 5])
def test_a_system_without_errors_has_the_exact_binomial_interval(each):
    none, some, speakers = [0] * 6, [each] * 6, list("abcdef")
    share = binomtest(0, sum(some)).proportion_ci().high
    ratio = share / (1 - share)
    better, worse = compared(none, some, speakers), compared(some, none, speakers)
    assert better.interval == pytest.approx((-100, 100 * (ratio - 1)))
    assert worse.interval == pytest.approx((100 * (1 / ratio - 1), math.inf))
    assert better.significant and better.interval[1] < 0 < worse.interval[0]
