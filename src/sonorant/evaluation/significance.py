"""Bootstrap intervals for error rates, resampling speakers (Bisani and Ney, 2004)."""

from collections.abc import Sequence

import numpy as np

from sonorant.data import Array

_RESAMPLES = 2000
_FEWEST_SPEAKERS = 5


def ratio_interval(
    numerators: Sequence[float] | Array,
    denominators: Sequence[float] | Array,
    speakers: Sequence[str],
) -> tuple[float, float]:
    """Return the 95 % interval of 100 Σ numerators / Σ denominators, each given by utterance.

    A speaker's errors go together, so speakers are resampled, unless there are under five.
    """
    names, groups = np.unique(speakers, return_inverse=True)
    if len(names) < _FEWEST_SPEAKERS:
        groups = np.arange(len(speakers))
    sums = np.array([np.bincount(groups, numerators), np.bincount(groups, denominators)])
    random, count = np.random.default_rng(0), sums.shape[1]
    draws = np.array(
        [sums[:, random.integers(count, size=count)].sum(1) for _ in range(_RESAMPLES)]
    )
    low, high = np.percentile(100 * draws[:, 0] / np.maximum(draws[:, 1], 1), [2.5, 97.5])
    return round(float(low), 2), round(float(high), 2)
