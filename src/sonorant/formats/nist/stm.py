"""NIST's segment time marks: the reference text of each stretch of a recording."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines

_LETTERS = {"1": "a", "2": "b"}


class Segment(NamedTuple):
    """Times are seconds. `text` keeps NIST's markup."""

    recording: str
    channel: str
    speaker: str
    start: float
    end: float
    text: str

    @property
    def ignored(self) -> bool:
        return "IGNORETIMESEGMENT" in self.text.upper().replace("_", "")


def side_of(recording: str, channel: str) -> tuple[str, str]:
    """Return a key for one channel of a recording, whether it is called A, a or 1."""
    return recording.casefold(), _LETTERS.get(channel, channel.casefold())


def read_stm(path: Path) -> list[Segment]:
    """Read `recording channel speaker start end [<labels>] text` lines. A PEM file has no text."""
    segments = []
    for number, fields in nist_rows(path):
        try:
            recording, channel, speaker, first, last, *words = fields
            start, end = float(first), float(last)
            if not 0 <= start <= end < math.inf:
                raise ValueError
        except ValueError as error:
            raise SonorantError(
                f"{path}, line {number}: expected a recording, a channel, a speaker, a start and a "
                f"later end in seconds, and then the words, but found '{' '.join(fields)[:80]}'."
            ) from error
        labelled = bool(words) and words[0][0] + words[0][-1] == "<>"
        segments.append(
            Segment(recording, channel, speaker, start, end, " ".join(words[labelled:]))
        )
    return segments


def nist_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and fields of each line that is not a `;;` comment."""
    return ((n, line.split()) for n, line in read_lines(path) if not line.startswith(";;"))
