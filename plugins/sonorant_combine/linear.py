"""A weighted sum of log scores, with weights that are learnt from held-out N-best lists.

This is log-linear model combination (Beyerlein, 1998). `objectives.py` has what tuning minimises.
The top hypothesis is reported or, on request, the one of minimum Bayes risk (Stolcke et al., 1997).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.lattice import NBest, Weights
from sonorant.evaluation.wer import edits
from sonorant.options import option
from sonorant_combine.objectives import Objective, TuningLists

_CANDIDATES = 20  # Minimum Bayes risk (MBR) decoding compares this many hypotheses.
_START_SCALE = 0.4  # At scale 1, overlapping frames make HMM posteriors too sharp.
_SHARPENINGS = (1, 2, 4)  # As posteriors sharpen, the expected errors approach the actual ones.
_CLEAR_GAIN = 1.5  # in standard errors; a smaller one seldom carries over to new speech
_MOST_MOVE = 30.0  # of any parameter, so that no trial step overflows
# The prior holds these less firmly than the log of the LM weight, whose usual range is well known.
_EXTRA_PULL, _PENALTY_PULL = 1 / 2, 1 / 16


@dataclass(frozen=True)
class Linear:
    """Adds up the weighted scores.

    Tuning first makes the hypotheses with fewest errors as probable as it can, which is smooth but
    does not count errors. From there it minimises the expected errors under ever sharper posteriors
    (Smith and Eisner, 2006), and keeps that result if it makes clearly fewer errors. A Gaussian
    prior keeps scarce data from moving the weights far.
    """

    caution: float = option(8.0, "pull towards the starting weights, for scarce data", above=0)
    minimum_risk: bool = option(False, "report the hypothesis with fewest expected word errors")

    def tune(self, lists: Sequence[NBest], errors: Sequence[Array], start: Weights) -> Weights:
        initial = {"acoustic": start.acoustic_scale, **start.extra, "lm": 1.0}
        names = [name for name, weight in initial.items() if weight]
        units = np.array([*(initial[name] for name in names), 1])
        scores = np.vstack([_relative_scores(nbest, names) for nbest in lists])
        scores *= _START_SCALE * units
        data = TuningLists(scores, np.concatenate(errors, dtype=float), offsets_of(map(len, lists)))

        centre = np.append(np.zeros(len(names)), start.word_penalty)
        pulls = [*(_EXTRA_PULL if name in start.extra else 1 for name in names), _PENALTY_PULL]
        fitted = partial(_fitted, centre, self.caution * np.array(pulls))
        is_scale = np.arange(len(centre)) == 0
        point = smooth = fitted(data.log_loss, centre, np.ones_like(is_scale))
        for sharpening in _SHARPENINGS:
            point = fitted(data.scaled(sharpening).expected_errors, point, ~is_scale)
        gains = data.chosen_errors(_factors(smooth)) - data.chosen_errors(_factors(point))
        if gains.sum() <= _CLEAR_GAIN * np.linalg.norm(gains):
            point = smooth
        # The scale changes no ranking. It is fitted again because it sets the confidences.
        point = fitted(data.log_loss, point, is_scale)

        *weights, penalty = (_factors(point) * units).tolist()
        tuned = dict(zip(names, weights, strict=True))
        # `Weights` holds the LM's weight at 1, so the others are divided by its tuned value.
        return Weights(
            tuned["lm"] / tuned["acoustic"] if start.lm_weight else None,
            penalty / tuned["lm"],
            {name: tuned.get(name, 0.0) / tuned["lm"] for name in start.extra},
            _START_SCALE * tuned["lm"],
        )

    def rank(self, nbest: NBest, weights: Weights) -> NBest:
        ranked = nbest.ranked(weights)
        posteriors = ranked.posteriors(weights)[:_CANDIDATES]
        if not self.minimum_risk or posteriors[0] > 0.5:
            # By the triangle inequality, a hypothesis with over half the mass has the least risk.
            return ranked
        top = ranked.words[:_CANDIDATES]
        distances = np.array([[np.count_nonzero(edits(a, b)) for b in top] for a in top])
        safest = int((distances @ posteriors).argmin())
        return ranked.take([safest, *(n for n in range(len(ranked)) if n != safest)])


def _relative_scores(nbest: NBest, names: Sequence[str]) -> Array:
    """Return each hypothesis's scores and negated word count, less those of the list's first."""
    scores = np.column_stack([*(nbest.scores[name] for name in names), -nbest.lengths])
    return scores - scores[0]


def _fitted(
    centre: Array, precisions: Array, objective: Objective, start: Array, is_free: Array
) -> Array:
    """Minimise the objective plus a Gaussian prior, over the parameters that are free."""
    from scipy.optimize import minimize

    def loss(point: Array) -> tuple[float, Array]:
        factors, pull = _factors(point), precisions * (point - centre)
        value, slopes = objective(factors)
        by_logs = slopes * factors
        gradient = np.array([by_logs.sum(), *by_logs[1:-1], slopes[-1] * factors[0]])
        return value + pull @ (point - centre) / 2, gradient + pull

    bounds = start[:, None] + np.outer(is_free, [-_MOST_MOVE, _MOST_MOVE])
    return minimize(loss, start, jac=True, bounds=bounds).x


def _factors(point: Array) -> Array:
    """Return the factor on each column of scores, given the parameters that tuning varies.

    The first parameter is the log of the first column's factor, which scales all the others. Those
    follow as logs, so that they stay positive. The last is the word penalty, which has either sign.
    """
    return np.exp(point[0]) * np.array([1, *np.exp(point[1:-1]), point[-1]])
