"""Annotations of a recording, as Praat and ELAN keep them."""

from collections.abc import Sequence
from typing import NamedTuple


class Interval(NamedTuple):
    """Times are seconds."""

    start: float
    end: float
    text: str


class Tier(NamedTuple):
    """A tier of `points` has intervals of no length. A `dependent` one annotates another tier."""

    name: str
    intervals: Sequence[Interval]
    points: bool = False
    dependent: bool = False
