"""The combination of Ganapathiraju's dissertation (2002): SVM score + HMM score / factor.

Each score is the whole score of a system that can rank hypotheses alone, with the LM weight and
the word penalty that suit it. So a very large factor gives the SVMs' own ranking, and a very small
one the HMMs'.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sonorant.data import Array
from sonorant.data.lattice import NBest, Weights
from sonorant_combine.linear import Linear


@dataclass(frozen=True)
class SummedWeights(Weights):
    """Weights whose total is that of `hmm` plus that of `rescorer`, which has no acoustic score."""

    hmm: Weights = field(default_factory=Weights)
    rescorer: Weights = field(default_factory=Weights)

    @classmethod
    def of(cls, hmm: Weights, rescorer: Weights) -> "SummedWeights":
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
        if not (start.extra and start.lm_weight):
            return super().tune(lists, errors, start)
        hmm = replace(start, extra={})
        rescorer = super().tune(lists, errors, replace(start, lm_weight=None))
        totals = [_as_two_scores(nbest, hmm, rescorer) for nbest in lists]
        balance = super().tune(totals, errors, Weights(lm_weight=1.0))
        hmm = replace(hmm, scale=hmm.scale * balance.scale * balance.acoustic_scale)
        return SummedWeights.of(hmm, replace(rescorer, scale=rescorer.scale * balance.scale))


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
        hmm = Weights(0.5 / weights.acoustic_scale, penalty, {}, weights.scale / 2)
        rescorer = Weights(None, penalty, doubled, weights.scale / 2)
    # One part gains what the other loses, so the totals stay near log probabilities.
    hmm = replace(hmm, scale=hmm.scale * 2 * tuned / (tuned + factor))
    rescorer = replace(rescorer, scale=rescorer.scale * 2 * factor / (tuned + factor))
    return SummedWeights.of(hmm, rescorer)


def _as_two_scores(nbest: NBest, hmm: Weights, rescorer: Weights) -> NBest:
    """Put the two totals in place of the acoustic and LM scores, so that `Linear` balances them.

    Both totals have their word penalties already, so the list keeps no words to penalise.
    """
    scores = {"acoustic": nbest.totals(hmm), "lm": nbest.totals(rescorer)}
    return replace(nbest, words=((),) * len(nbest), scores=scores)
