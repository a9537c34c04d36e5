"""Pairs the boundaries in a person's tier with those of an alignment.

The two may differ in their labels and in their number. So each side of the person's boundary picks
the aligned segment that it most resembles in time and label, and the boundary counts only if those
two segments are neighbours. Which labels go together is learnt from how they overlap, so another
phone set needs no table: a closure and its release both pick the one stop.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sonorant.data import Array
from sonorant.data.tiers import Interval
from sonorant.data.words import folded

_PAUSE_LABELS = ("sil", "sp", "h#", "pau", "<sil>", "<eps>")
_SIDE_SECONDS = 0.15  # of a segment that count as the side of its boundary
_SLACK_SECONDS = 0.04  # by which a short segment may miss its partner
_LEAST_AFFINITY = 0.1  # so that a relabelled phone still pairs by its time
_FURTHEST_SECONDS = 0.15
_SAME_SECONDS = 1e-6


@dataclass(frozen=True)
class Labelling:
    """N plain `labels`, where a pause is empty, and their (N + 1,) `edges` in seconds."""

    labels: Sequence[str]
    edges: Array

    @classmethod
    def of(cls, intervals: Sequence[Interval]) -> "Labelling":
        """Fill the gaps between the intervals with pauses, and put one at each end."""
        labels, edges = [], [intervals[0].start - _SIDE_SECONDS]
        for start, end, text in intervals:
            if end > edges[-1] and (label := plain_label(text)):
                if start > edges[-1] + _SAME_SECONDS:
                    labels.append("")
                    edges.append(start)
                labels.append(label)
                edges.append(end)
        return cls([*labels, ""], np.array([*edges, edges[-1] + _SIDE_SECONDS]))

    def overlaps(self, start: float, end: float) -> Iterator[tuple[int, float]]:
        """Yield each segment that meets the times, and the seconds that it shares with them."""
        first, last = self.edges.searchsorted([start, end]).tolist()
        for n in range(max(first - 1, 0), min(last, len(self.labels))):
            yield n, min(end, self.edges[n + 1]) - max(start, self.edges[n])


def plain_label(text: str) -> str:
    """Return a label without its case or stress digit. That of a pause is empty."""
    label = folded(text.strip())
    return "" if label in _PAUSE_LABELS else re.sub(r"(?<=\D)\d$", "", label)


class Pairing:
    """Knows the share of each of the person's labels that each aligned label covers."""

    def __init__(self, pairs: Sequence[tuple[Labelling, Labelling]]) -> None:
        """Learn from pairs of the person's labelling and the aligned one."""
        self._shared, self._totals = Counter[tuple[str, str]](), Counter[str]()
        for manual, aligned in pairs:
            for label, span in zip(aligned.labels, pairwise(aligned.edges), strict=True):
                for n, seconds in manual.overlaps(*span):
                    milliseconds = round(1000 * seconds)
                    self._shared[manual.labels[n], label] += milliseconds
                    self._totals[manual.labels[n]] += milliseconds

    def times(self, manual: Labelling, aligned: Labelling) -> Array:
        """Return the person's time for each of the aligned edges, or NaN where there is none."""
        times, edges = np.full(len(aligned.edges), np.nan), manual.edges
        first, last = edges.searchsorted(aligned.edges[[0, -1]]).tolist()
        for n in range(max(first, 1), min(last, len(manual.labels))):
            before, after = (edges[[n - 1, n + 1]] - edges[n]).clip(-_SIDE_SECONDS, _SIDE_SECONDS)
            left = self._partner(manual.labels[n - 1], edges[n] + before, edges[n], aligned)
            right = self._partner(manual.labels[n], edges[n], edges[n] + after, aligned)
            if left is None or right != left + 1:
                continue
            if abs(edges[n] - aligned.edges[right]) < _FURTHEST_SECONDS:
                times[right] = edges[n]
        return times

    def _partner(self, label: str, start: float, end: float, aligned: Labelling) -> int | None:
        near = aligned.overlaps(start - _SLACK_SECONDS, end + _SLACK_SECONDS)
        inside = dict(aligned.overlaps(start, end))
        scores = {
            n: (seconds + inside.get(n, 0)) * self._affinity(label, aligned.labels[n])
            for n, seconds in near
            if label or not aligned.labels[n]  # A blank may be speech that is not yet labelled.
        }
        return max(scores, key=scores.__getitem__, default=None)

    def _affinity(self, manual: str, aligned: str) -> float:
        if manual == aligned:
            return 1.0
        share = self._shared[manual, aligned] / max(self._totals[manual], 1)
        return max(share, _LEAST_AFFINITY)
