"""Intervals by resampling speakers (Bisani and Ney, 2004), and a paired test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array

_RESAMPLES = 2000
_FEWEST_SPEAKERS = 5
_FEWEST_TO_TEST = 10  # with fewer speakers, even a win on each could not be significant enough


@dataclass(frozen=True)
class Comparison:
    """The % more errors than another system's, its 95 % interval, and a two-sided p-value."""

    errors: float
    other_errors: float
    change: float
    interval: tuple[float, float]
    p: float
    unit: str  # what the test takes to be independent

    def __str__(self) -> str:
        verdict, (low, high) = "significant" if self.p < 0.05 else "not significant", self.interval
        return (
            f"{self.errors} errors against {self.other_errors}, {self.change:+.1f} % (95 % "
            f"interval {low:+.1f} to {high:+.1f}); {verdict} by {self.unit}, p = {self.p:.3g}"
        )


def compared(
    errors: Sequence[float] | Array, others: Sequence[float] | Array, speakers: Sequence[str]
) -> Comparison:
    """Compare two systems' errors on each utterance, by a paired permutation test."""
    extra, (names, groups) = np.subtract(errors, others), np.unique(speakers, return_inverse=True)
    by_speaker = len(names) >= _FEWEST_TO_TEST
    sizes, counts = np.unique_counts(np.abs(np.bincount(groups, extra) if by_speaker else extra))
    # Swapping each pair at random gives each size a binomial number of plus signs.
    pluses = np.random.default_rng(0).binomial(counts, 0.5, (10 * _RESAMPLES, len(counts)))
    p = (1 + (np.abs((2 * pluses - counts) @ sizes) >= abs(extra.sum()) - 1e-9).sum()) / (
        1 + len(pluses)
    )
    change, interval = (
        100 * extra.sum() / max(sum(others), 1),
        ratio_interval(extra, others, speakers),
    )
    unit = "speaker" if by_speaker else "utterance"
    return Comparison(
        np.sum(errors).item(), np.sum(others).item(), float(change), interval, float(p), unit
    )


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
