"""Writes HTK's master label files (MLF). The core reads them, since they may be transcripts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sonorant.data.tiers import Interval
from sonorant.formats.files import write_lines
from sonorant.formats.htk.features import TICKS
from sonorant.formats.htk.labels import HEADING


def write_mlf(path: Path, labels: Mapping[str, Sequence[Interval]]) -> None:
    write_lines(path, _lines(labels))


def quoted(text: str) -> str:
    """Escape what HTK would take for a quotation, or for the end of the labels."""
    return re.sub(r"""\\|^["'./#]""", r"\\\g<0>", text)


def _lines(labels: Mapping[str, Sequence[Interval]]) -> Iterator[str]:
    yield HEADING
    for name, intervals in labels.items():
        yield f'"*/{name}.lab"'
        yield from (f"{a * TICKS:.0f} {b * TICKS:.0f} {quoted(text)}" for a, b, text in intervals)
        yield "."
