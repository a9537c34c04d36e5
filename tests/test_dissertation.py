"""The dissertation's rule for combining scores, against its formula, and its settings."""

import ast
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonorant.data.lattice import NBest, Weights
from sonorant_combine.factor import NormalisationFactor, SummedWeights, factor_of, with_factor
from sonorant_systems.options import SvmOptions
from support import ROOT

FACTORS = st.floats(-4, 5).map(lambda exponent: 10**exponent)


def hypotheses(random, count=8):
    words = tuple(("a",) * length for length in random.integers(1, 6, count))
    scores = {name: random.normal(size=count) for name in ("lm", "svm")}
    scores["acoustic"] = 12 * random.normal(size=count)
    return NBest(words, scores, np.zeros((count, 3), int), np.arange(count + 1))


def assert_proportional(totals, expected):
    np.testing.assert_allclose(totals / abs(totals).max(), expected / abs(expected).max(), 0, 1e-6)


@given(FACTORS)
def test_the_total_is_the_svm_score_plus_the_hmm_score_over_the_factor(factor):
    nbest = hypotheses(np.random.default_rng(0))
    lm, svm, acoustic = nbest.scores.values()
    tuned = SummedWeights.of(Weights(12.0, 1.5, {}, 0.3), Weights(None, -2, {"svm": 0.25}, 2))
    hmm_score = acoustic + 12 * (lm - 1.5 * nbest.lengths)
    svm_score = svm + 4 * (lm + 2 * nbest.lengths)
    weights = with_factor(tuned, factor)
    assert factor_of(weights) == pytest.approx(factor)
    assert_proportional(nbest.totals(weights), svm_score + hmm_score / factor)


@given(FACTORS)
def test_no_factor_scales_away_the_lm_of_weights_that_were_tuned_together(factor):
    nbest, tuned = hypotheses(np.random.default_rng(0)), Weights(20.0, 1.5, {"svm": 0.4}, 0.7)
    weights = with_factor(tuned, factor)
    assert factor_of(weights) == pytest.approx(factor)
    assert weights.word_penalty == pytest.approx(1.5)
    assert weights.extra["svm"] < 0.8 and weights.lm_weight > 10
    np.testing.assert_allclose(nbest.totals(with_factor(tuned, 8)), nbest.totals(tuned))


@pytest.mark.parametrize("factor", [4.0, 60.0])
def test_tuning_does_as_well_as_the_factor_that_chose_the_right_hypotheses(factor):
    random, hmm = np.random.default_rng(0), Weights(12.0)
    lists = [hypotheses(random) for _ in range(1500)]
    totals = (n.scores["svm"] + n.scores["acoustic"] / factor for n in lists)
    errors = [np.arange(8) != (total + random.gumbel(size=8) / 2).argmax() for total in totals]
    lists = [nbest.with_score("lm", np.zeros(8)) for nbest in lists]
    tuned = NormalisationFactor().tune(lists, errors, replace(hmm, extra={"svm": 1.0}))

    def total_errors(weights):
        return sum(e[n.totals(weights).argmax()] for n, e in zip(lists, errors, strict=True))

    at_truth, at_start = (total_errors(with_factor(tuned, f)) for f in (factor, 12.0))
    assert total_errors(tuned) < at_truth + at_truth**0.5 / 2 < at_start


def test_the_recipe_leaves_no_option_of_the_rescorer_to_its_default():
    """Defaults change as the rescorer improves, and the published system must not."""
    nodes = ast.walk(ast.parse((ROOT / "recipes/alphadigits.py").read_text(encoding="utf-8")))
    (call,) = (n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) == "SvmOptions")
    given = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
    assert given["word_svms"] == "0"  # So the parts of the word SVMs are never used.
    assert {*given, "word_segments", "word_classifier"} == {f.name for f in fields(SvmOptions)}
