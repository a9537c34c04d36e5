"""Confidence intervals for error rates, and a paired test of two systems.

Two systems are compared by a paired permutation test: if they are equally good, swapping their
errors on any subset of the speakers changes nothing. The interval is the set of relative changes
that this same test does not reject, so it excludes 0 exactly when p < 0.05. Its ends are order
statistics of the change within each subset (Hartigan, "Using subsample values as typical values",
JASA 1969).

One system's error rate has a bootstrap interval (Bisani and Ney, "Bootstrap estimates for
confidence intervals in ASR performance evaluation", ICASSP 2004).
"""

from collections.abc import Sequence

import numpy as np

from sonorant.data import Array
from sonorant.evaluation.scores import LEVEL, Comparison

_MOST_ENUMERATED = 14  # With more speakers or utterances than this, subsets are drawn at random.
_SUBSETS = 2**_MOST_ENUMERATED
_FEWEST_TO_PERMUTE = 6  # Even a win on each of five speakers gives p = 2 / 32.
_RESAMPLES = 2000
_FEWEST_TO_RESAMPLE = 5


def compared(
    errors: Sequence[float] | Array, others: Sequence[float] | Array, speakers: Sequence[str]
) -> Comparison:
    """Compare two systems' errors on each utterance.

    A speaker's errors go together, so whole speakers are swapped. With fewer than six, utterances
    are swapped, and the result holds for these speakers only.
    """
    groups, unit = _independent_groups(speakers, _FEWEST_TO_PERMUTE)
    pairs = np.column_stack([np.bincount(groups, errors), np.bincount(groups, others)])
    changes = _percent_change(*_subset_sums(pairs))
    # A subset in which neither system errs fits any change, so it counts in both tails.
    lows = np.sort(np.where(np.isnan(changes), -100, changes))
    highs = np.sort(np.where(np.isnan(changes), np.inf, changes))
    p = min(1.0, 2 * int(min((lows <= 0).sum(), (highs >= 0).sum())) / _SUBSETS)
    tail = int(_SUBSETS * LEVEL / 2)
    interval = _widened((float(lows[tail]), float(highs[-1 - tail])), float(pairs.sum()))
    change = float(_percent_change(*pairs.sum(axis=0))) if pairs.any() else 0.0
    return Comparison(np.sum(errors).item(), np.sum(others).item(), change, interval, p, unit)


def _widened(interval: tuple[float, float], count: float) -> tuple[float, float]:
    """If one system made all `count` errors, allow for the other's being faultless by luck.

    Every subset then shows the same change, so the interval would be a point. Its open end becomes
    the exact binomial bound (Clopper and Pearson, 1934) on the ratio of the two error rates.
    """
    if interval not in ((-100, -100), (np.inf, np.inf)):
        return interval
    # Such a point needs six groups with errors, and from six errors on, the bound excludes 0.
    ratio = (LEVEL / 2) ** (-1 / max(count, _FEWEST_TO_PERMUTE)) - 1
    return (-100.0, 100 * (ratio - 1)) if interval[0] < 0 else (100 * (1 / ratio - 1), np.inf)


def _independent_groups(speakers: Sequence[str], fewest: int) -> tuple[Array, str]:
    """Return each utterance's group and what the groups are: speakers, if there are enough."""
    names, groups = np.unique(speakers, return_inverse=True)
    return (groups, "speaker") if len(names) >= fewest else (np.arange(len(speakers)), "utterance")


def _subset_sums(pairs: Array) -> Array:
    """Return the (2, subsets) sums of the (N, 2) `pairs`, over subsets of their rows."""
    random = np.random.default_rng(0)
    sums = np.zeros((2, _SUBSETS))
    for n, pair in enumerate(pairs):
        if len(pairs) <= _MOST_ENUMERATED:
            included = (np.arange(_SUBSETS) >> n) & 1
        else:
            included = random.integers(2, size=_SUBSETS)
            included[0] = 0  # The empty subset swaps nothing, and stands for what was observed.
        sums += pair[:, None] * included
    return sums


def _percent_change(errors: Array, others: Array) -> Array:
    """Return NaN where both are 0. Sums that differ only by rounding count as equal."""
    extra = np.where(np.isclose(errors, others, rtol=1e-12, atol=0), 0, errors - others)
    with np.errstate(divide="ignore", invalid="ignore"):
        return 100 * extra / others


def ratio_interval(
    numerators: Sequence[float] | Array,
    denominators: Sequence[float] | Array,
    speakers: Sequence[str],
) -> tuple[float, float]:
    """Return the 95 % interval of 100 Σ numerators / Σ denominators, each given by utterance.

    A speaker's errors go together, so speakers are resampled, unless there are under five.
    """
    groups, _ = _independent_groups(speakers, _FEWEST_TO_RESAMPLE)
    sums = np.array([np.bincount(groups, numerators), np.bincount(groups, denominators)])
    random = np.random.default_rng(0)
    count = sums.shape[1]
    draws = np.array(
        [sums[:, random.integers(count, size=count)].sum(1) for _ in range(_RESAMPLES)]
    )
    low, high = np.percentile(100 * draws[:, 0] / np.maximum(draws[:, 1], 1), [2.5, 97.5])
    return round(float(low), 2), round(float(high), 2)
