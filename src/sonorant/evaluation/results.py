"""What a recipe finds: figures for `results.json`, and sections for the report."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sonorant.arguments import brief_repr
from sonorant.data.tiers import Interval


@dataclass(frozen=True)
class Table:
    """None is shown as a dash, and floats to two decimals, or to their column's `decimals`."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    decimals: Mapping[str, int] = field(default_factory=dict)

    @property
    def cells(self) -> list[list[str]]:
        decimals = [self.decimals.get(column, 2) for column in self.columns]
        return [list(map(_cell_text, row, decimals)) for row in self.rows]

    def __str__(self) -> str:
        rows = [list(self.columns), *self.cells]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
        return "\n".join(map("  ".join, lines))


@dataclass(frozen=True)
class Picture:
    png: bytes
    description: str

    @classmethod
    def of(cls, figure: Any, description: str) -> "Picture":
        """Render a matplotlib figure."""
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=100, metadata={"Software": None})
        return cls(buffer.getvalue(), description)


@dataclass(frozen=True)
class AlignedErrors:
    """For each utterance id, aligned pairs of a reference word and a hypothesis word."""

    title: str
    utterances: dict[str, list[tuple[str | None, str | None]]]


@dataclass(frozen=True)
class Clip:
    """An utterance's sound and spectrogram, its segmentations by name, and its aligned words."""

    name: str
    seconds: float
    mp3: bytes
    jpeg: bytes
    tiers: dict[str, list[Interval]]
    pairs: list[tuple[str | None, str | None]]


@dataclass(frozen=True)
class Section:
    """`html` goes into the report as it is, so its maker must escape users' text."""

    title: str
    text: str
    tables: Sequence[Table] = ()
    pictures: Sequence[Picture] = ()
    errors: Sequence[AlignedErrors] = ()
    clips: Sequence[Clip] = ()
    html: Sequence[str] = ()


@dataclass(frozen=True)
class Results:
    """`systems` has each system's figures. The first section's first table is the headline.

    For paired tests, `items` has the test set's `ids` and `speakers`, and by system their `errors`.
    """

    corpus: str
    systems: dict[str, dict[str, Any]]
    sections: Sequence[Section]
    options: dict[str, Any] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    items: dict[str, Any] = field(default_factory=dict)

    __repr__ = brief_repr


def _cell_text(value: object, decimals: int) -> str:
    if value is None:
        return "–"
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)
