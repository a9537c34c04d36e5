"""Annotations of a recording, as Praat and ELAN keep them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

EARLIER = " (earlier)"  # ends the name of an alignment tier that a newer one has superseded
_ALIGNMENT_NAME = re.compile(
    rf"((?P<speaker>.*) - )?(?P<unit>word|phone)s?( \d+)?({re.escape(EARLIER)}( \d+)?)?",
    re.IGNORECASE,
)
_LONGEST_TYPICAL_WORD = 1.5  # seconds


class Interval(NamedTuple):
    """Times are seconds."""

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Tier:
    """The labelled `intervals` of a tier, in order of time.

    A tier of `points` has intervals of no length. A `dependent` one annotates another tier.
    `blanks` are the intervals without a label, whose boundaries a copy of the tier must keep.
    """

    name: str
    intervals: Sequence[Interval]
    points: bool = False
    dependent: bool = False
    blanks: Sequence[Interval] = field(default=(), compare=False)

    @classmethod
    def of(
        cls, name: str, intervals: Sequence[Interval], points: bool = False, dependent: bool = False
    ) -> "Tier":
        """Make a tier of labelled and blank intervals in any order."""
        ordered = sorted(intervals, key=lambda interval: interval[:2])
        labelled = [interval for interval in ordered if interval.text.strip()]
        blanks = [interval for interval in ordered if not interval.text.strip()]
        return cls(name, labelled, points, dependent, blanks)

    @property
    def unit(self) -> str | None:
        """`word` or `phone` if the tier has the name that an aligner would give it."""
        match = _ALIGNMENT_NAME.fullmatch(self.name.strip())
        return match["unit"].lower() if match else None


def speaker_of(tier_name: str) -> str:
    """Return `Ana` for the tiers `Ana` and `Ana - words`, and nothing for the tier `words`."""
    match = _ALIGNMENT_NAME.fullmatch(tier_name.strip())
    return (match["speaker"] or "") if match else tier_name


def is_alignment(tier: Tier, tiers: Sequence[Tier]) -> bool:
    """Whether `tier`, one of `tiers`, has a word or phone in each interval, and not an utterance.

    Some scripts have no spaces, so the intervals must also be short or come with their phones.
    """
    if tier.points or not tier.unit:
        return False
    if not tier.intervals:
        return True
    single_tokens = sum(len(interval.text.split()) == 1 for interval in tier.intervals)
    duration = median(interval.end - interval.start for interval in tier.intervals)
    units = Counter(other.unit for other in tiers if other.intervals)
    is_short = duration <= _LONGEST_TYPICAL_WORD or units["phone"] >= units["word"]
    return is_short and single_tokens >= 0.8 * len(tier.intervals)


def distinct_names(names: Sequence[str], separator: str = " ") -> list[str]:
    """Number each name that repeats an earlier one, as in `Ana`, `Ana 2`."""
    taken = set(names)
    counts = Counter[str]()
    distinct = []
    for name in names:
        counts[name] += 1
        if counts[name] == 1:
            distinct.append(name)
            continue
        while (numbered := f"{name}{separator}{counts[name]}") in taken:
            counts[name] += 1
        taken.add(numbered)
        distinct.append(numbered)
    return distinct
