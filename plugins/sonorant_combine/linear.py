"""A weighted sum of log scores, with weights that are learnt from held-out N-best lists.

This is log-linear model combination (Beyerlein, 1998). Tuning maximises the posterior of each
list's best hypotheses, under a Gaussian prior around the starting weights. The top hypothesis is
reported or, on request, the one of minimum Bayes risk (Stolcke et al., 1997).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.lattice import NBest, Weights
from sonorant.evaluation.wer import edits
from sonorant.options import option

_CANDIDATES = 20  # Minimum Bayes risk (MBR) decoding compares this many hypotheses.
_START_SCALE = 0.4  # At scale 1, overlapping frames make HMM posteriors too sharp.


@dataclass(frozen=True)
class Linear:
    """Adds up the weighted scores.

    Tuning makes the hypotheses with fewest errors as probable as it can. Minimising the WER itself
    would be noisy on a small held-out set. This smooth objective also calibrates confidences.
    """

    caution: float = option(4.0, "pull towards the starting weights, for scarce data", above=0)
    minimum_risk: bool = option(False, "report the hypothesis with fewest expected word errors")

    def tune(self, lists: Sequence[NBest], errors: Sequence[Array], start: Weights) -> Weights:
        from scipy.optimize import minimize

        initial = {"lm": 1.0, "acoustic": start.acoustic_scale, **start.extra}
        names = [name for name, weight in initial.items() if weight]
        scores = np.vstack([_relative_scores(nbest, names) for nbest in lists])
        scores *= _START_SCALE * np.array([*(initial[name] for name in names), 1])
        targets = np.concatenate([counts == counts.min() for counts in errors])
        # The parameters are the log of a factor on each starting weight, and then the word penalty.
        centre = np.append(np.zeros(len(names)), start.word_penalty)
        data = scores, targets, offsets_of(map(len, lists)), centre
        solution = minimize(self._loss, centre, data, jac=True).x
        tuned = {name: initial[name] * np.exp(x) for name, x in zip(names, solution, strict=False)}
        # `Weights` holds the LM's weight at 1, so the others are divided by its tuned value.
        lm_scale = float(tuned["lm"])
        return Weights(
            float(lm_scale / tuned["acoustic"]) if start.lm_weight else None,
            float(solution[-1] / lm_scale),
            {name: float(tuned[name] / lm_scale) for name in start.extra},
            _START_SCALE * lm_scale,
        )

    def _loss(
        self, point: Array, scores: Array, targets: Array, offsets: Array, centre: Array
    ) -> tuple[float, Array]:
        """Return the loss and its gradient. `point` has log weights, and the word penalty last."""
        weights = np.append(np.exp(point[:-1]), point[-1])
        totals = scores @ weights
        log_all, posteriors = _log_sums(totals, offsets)
        log_best, target_posteriors = _log_sums(np.where(targets, totals, -np.inf), offsets)
        gradient = (posteriors - target_posteriors) @ scores * np.append(weights[:-1], 1)
        from_centre = point - centre
        loss = log_all - log_best + self.caution * from_centre @ from_centre / 2
        return loss, gradient + self.caution * from_centre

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


def _log_sums(totals: Array, offsets: Array) -> tuple[float, Array]:
    """Return the sum over lists of log Σ exp(total), and each hypothesis's share of its list."""
    sums = np.logaddexp.reduceat(totals, offsets[:-1])
    return float(sums.sum()), np.exp(totals - np.repeat(sums, np.diff(offsets)))
