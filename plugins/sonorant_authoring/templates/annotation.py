"""A format of annotations, which divide a recording into the utterances of its speakers."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from sonorant import SonorantError
from sonorant.data.tiers import Interval, Tier
from sonorant.formats.files import read_lines
from sonorant.options import option


@dataclass(frozen=True)
class Example:
    """Each line has a speaker, a start and an end in seconds, and the text."""

    suffixes: ClassVar[tuple[str, ...]] = (".turns",)

    separator: str = option("\t", "between the fields of a line")

    def read(self, path: Path, audio: Path | None) -> list[Tier]:
        intervals: dict[str, list[Interval]] = {}
        for number, line in read_lines(path):
            try:
                speaker, start, end, text = line.split(self.separator, 3)
                intervals.setdefault(speaker, []).append(Interval(float(start), float(end), text))
            except ValueError as error:
                raise SonorantError(
                    f"{path}, line {number} is not a speaker, two times and a text. Correct it."
                ) from error
        return [Tier.of(speaker, turns) for speaker, turns in intervals.items()]
