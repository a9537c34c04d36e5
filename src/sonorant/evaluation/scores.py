"""What `sonorant score` and `sonorant compare` return."""

import math
from dataclasses import dataclass, field

from sonorant.arguments import brief_repr
from sonorant.evaluation.results import Table
from sonorant.evaluation.wer import Errors

LEVEL = 0.05  # A difference is significant if its p-value is below this.


@dataclass(frozen=True)
class Comparison:
    """The % more errors than another system's, its 95 % interval, and a two-sided p-value.

    `unit` is what the test takes to be independent: "speaker" or "utterance". The change or the
    ends of its interval are infinite if the other system has too few errors to bound them.
    """

    errors: float
    other_errors: float
    change: float
    interval: tuple[float, float]
    p: float
    unit: str

    @property
    def significant(self) -> bool:
        return self.p < LEVEL

    @property
    def interval_text(self) -> str:
        """The interval, in which an end that is not 0 is never rounded to 0."""
        ends = (f"{end:+.1g}" if 0 < abs(end) < 0.1 else f"{end:+.1f}" for end in self.interval)
        return " to ".join(ends)

    def as_dict(self) -> dict[str, object]:
        """Return the fields for JSON, which has no infinity, so None stands for it."""
        change, *interval = (x if math.isfinite(x) else None for x in (self.change, *self.interval))
        return vars(self) | {"change": change, "interval": interval}

    def __str__(self) -> str:
        verdict = "significant" if self.significant else "not significant"
        return (
            f"{self.errors} errors against {self.other_errors}, {self.change:+.1f} % (95 % "
            f"interval {self.interval_text}); {verdict} by {self.unit}, p = {self.p:.3g}"
        )


@dataclass(frozen=True, eq=False)
class Score(Errors):
    """The total errors, each speaker's, and any comparison with another hypothesis."""

    speakers: dict[str, Errors] = field(default_factory=dict)
    comparison: Comparison | None = None

    __repr__ = brief_repr

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Errors) and self.as_dict() == other.as_dict()


@dataclass(frozen=True)
class Compared:
    """What differed between runs, and each system's errors beside those of the first run."""

    differences: Table
    errors: Table

    __repr__ = brief_repr
