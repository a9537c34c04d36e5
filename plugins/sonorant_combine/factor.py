"""The combination of Ganapathiraju's dissertation (2002): SVM score + HMM score / factor.

Each score is the whole score of a system that can rank hypotheses alone, with the LM weight and
the word penalty that suit it. So a very large factor gives the SVMs' own ranking, and a very small
one the HMMs'.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.lattice import NBest, Weights
from sonorant_combine.linear import Linear


@dataclass(frozen=True)
class SummedWeights(Weights):
    """Weights whose total is that of `hmm` plus that of `rescorer`, which has no acoustic score."""

    hmm: Weights = field(default_factory=Weights)
    rescorer: Weights = field(default_factory=Weights)

    @classmethod
    def of(cls, hmm: Weights, rescorer: Weights, hmm_share: float) -> "SummedWeights":
        """Weigh the total of `hmm` by `hmm_share`, and that of `rescorer` by the rest of 1."""
        hmm = replace(hmm, scale=hmm_share * hmm.scale)
        rescorer = replace(rescorer, scale=(1 - hmm_share) * rescorer.scale)
        scale = hmm.scale + rescorer.scale
        lm_weight = scale / (hmm.scale * hmm.acoustic_scale)
        penalty = (hmm.scale * hmm.word_penalty + rescorer.scale * rescorer.word_penalty) / scale
        extra = {name: weight * rescorer.scale / scale for name, weight in rescorer.extra.items()}
        return cls(lm_weight, penalty, extra, scale, hmm, rescorer)


@dataclass(frozen=True)
class NormalisationFactor(Linear):
    """Tunes the rescorer alone, and then only the factor between its score and the HMMs'."""

    def tune(self, lists: Sequence[NBest], errors: Sequence[Array], start: Weights) -> Weights:
        """Where two scores are to be combined, `start` holds the HMMs' tuned weights."""
        from scipy.optimize import minimize

        if not (start.extra and start.lm_weight):
            return super().tune(lists, errors, start)
        hmm = replace(start, extra={})
        rescorer = super().tune(lists, errors, replace(start, lm_weight=None))
        # The loss takes word counts as its last column. Both totals have their penalties already.
        scores = np.vstack([_totals(nbest, hmm, rescorer) for nbest in lists])
        targets = np.concatenate([counts == counts.min() for counts in errors])
        centre = np.array([np.log(0.5), np.log(0.5), 0.0])
        data = scores, targets, offsets_of(map(len, lists)), centre
        shares = np.exp(minimize(self._loss, centre, data, jac=True).x[:2]).tolist()
        hmm, rescorer = (replace(each, scale=sum(shares) * each.scale) for each in (hmm, rescorer))
        return SummedWeights.of(hmm, rescorer, shares[0] / sum(shares))


def factor_of(weights: Weights) -> float | None:
    """Return the first rescorer's weight over the acoustic score's, if `weights` have both."""
    if not (weights.extra and weights.lm_weight):
        return None
    return next(iter(weights.extra.values())) * weights.lm_weight


def with_factor(weights: Weights, factor: float) -> Weights:
    """Return the weights that rank by the rescorer's score + HMM score / `factor`.

    If all the weights were tuned at once, each score takes half of the LM's score and of the word
    penalty. So these never vanish, whatever the factor.
    """
    tuned = factor_of(weights)
    if not tuned:
        return weights
    if isinstance(weights, SummedWeights):
        hmm, rescorer = weights.hmm, weights.rescorer
    else:
        penalty, doubled = weights.word_penalty, {k: 2 * v for k, v in weights.extra.items()}
        hmm = Weights(0.5 / weights.acoustic_scale, penalty, {}, weights.scale)
        rescorer = Weights(None, penalty, doubled, weights.scale)
    return SummedWeights.of(hmm, rescorer, tuned / (tuned + factor))


def _totals(nbest: NBest, hmm: Weights, rescorer: Weights) -> Array:
    totals = np.column_stack([nbest.totals(hmm), nbest.totals(rescorer), np.zeros(len(nbest))])
    return totals - totals[0]
