"""Praat's TextGrids, as "TextGrid file formats" in Praat's manual describes them.

A TextGrid is a sequence of numbers, strings and flags. The long and short text forms differ only in
the comments between these values, and the binary form has the same values as big-endian bytes. The
chronological form lists the tiers first, and then each interval with the number of its tier.

praatio is not used, since it strips the spaces around a user's labels.
"""

import codecs
import math
import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

from sonorant.data.tiers import Interval, Tier, distinct_names
from sonorant.errors import SonorantError
from sonorant.formats.files import write_lines

_BINARY = b"ooBinaryFile"
_CHRONOLOGICAL = "Praat chronological TextGrid text file"
_FLOAT_ERROR = 1e-8  # seconds; times that are this close are one boundary
_ROUNDING_ERROR = 1e-3  # seconds; a shorter overlap is not worth a further tier
_REMEDY = "Correct it, or save it again from Praat."

# Any word that does not start like a value is a comment, and so is the rest of a line after "!".
_VALUE = re.compile(
    r"""(?: \s+ | !.* | [^\s"<\d+-]\S* )*+
    (?: "(?P<string> (?:[^"]+|"")*+ )"(?!\S) | (?P<flag> <\w+> ) | (?P<number> [\d+-]\S* )
      | (?P<unclosed> "(?:[^"]+|"")*+\Z ) | (?P<other> \S+ ) | (?P<end> \Z ) )""",
    re.VERBOSE | re.ASCII,
)
_DECIMAL = r"[+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?"
_NUMBER = re.compile(rf"({_DECIMAL})(%)?(?:/({_DECIMAL}))?", re.ASCII)


class _TextValues:
    """Gives the values of a text file in turn. Raises EOFError when there are no more."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._text = text
        self._matches = _VALUE.finditer(text)
        self._current = self._upcoming = next(self._matches)

    @property
    def upcoming_kind(self) -> str | None:
        return self._upcoming.lastgroup

    def error(self, cause: str) -> SonorantError:
        line = self._text.count("\n", 0, self._current.end()) + 1
        return SonorantError(f"{self._path}, line {line} {cause}. {_REMEDY}")

    def string(self) -> str:
        return self._take("string").replace('""', '"')

    def class_name(self) -> str:
        return self.string()

    def exists(self) -> bool:
        return self._take("flag").lower() != "<absent>"

    def count(self) -> int:
        return int(self.number())

    def number(self) -> float:
        """Praat allows `3/2` and `50%`. Scripts in some locales write a decimal comma."""
        word = self._take("number")
        if match := _NUMBER.match(word.replace(",", ".")):
            divisor = float(match[3] or 1) * (100 if match[2] else 1)
            if divisor and math.isfinite(value := float(match[1]) / divisor):
                return value
        raise self.error(f"has {word[:40]!r} where a number should be")

    def _take(self, kind: str) -> str:
        if self.upcoming_kind in ("end", "unclosed"):
            raise EOFError
        self._current = self._upcoming
        self._upcoming = next(self._matches)
        if self._current.lastgroup == kind:
            return self._current[kind]
        word = self._current[self._current.lastgroup or 0][:40]
        if kind == "string" and word.startswith('"'):
            raise self.error(f"has a quotation mark that is not doubled in the label {word!r}")
        raise self.error(f"has {word!r} where a {kind} should be")


class _BinaryValues:
    """Gives the values of a binary file in turn. Raises EOFError when there are no more."""

    def __init__(self, path: Path, data: bytes) -> None:
        self._path = path
        self._data = data
        self._offset = len(_BINARY)

    def error(self, cause: str) -> SonorantError:
        return SonorantError(f"{self._path}, byte {self._offset} {cause}. {_REMEDY}")

    def string(self) -> str:
        """A length of 0xFFFF announces UTF-16, whose length follows and counts characters."""
        length = self._unsigned(2)
        if length != 0xFFFF:
            return self._take(length).decode("latin-1")
        encoded = bytearray()
        for _ in range(self._unsigned(2)):
            encoded += self._take(2)
            if 0xD8 <= encoded[-2] <= 0xDB:  # This is the first half of a surrogate pair.
                encoded += self._take(2)
        return encoded.decode("utf-16-be", errors="replace")

    def class_name(self) -> str:
        return self._take(self._unsigned(1)).decode("latin-1")

    def exists(self) -> bool:
        return bool(self._unsigned(1))

    def count(self) -> int:
        return self._unsigned(4)

    def number(self) -> float:
        value: float = struct.unpack(">d", self._take(8))[0]
        if not math.isfinite(value):
            raise self.error("has an undefined time")
        return value

    def _unsigned(self, size: int) -> int:
        return int.from_bytes(self._take(size), "big")

    def _take(self, size: int) -> bytes:
        self._offset += size
        if self._offset > len(self._data):
            raise EOFError
        return self._data[self._offset - size : self._offset]


_Values = _TextValues | _BinaryValues


@dataclass(frozen=True)
class Praat:
    """TextGrids, in the long, short, chronological or binary form."""

    suffixes: ClassVar[tuple[str, ...]] = (".textgrid",)

    def read(self, path: Path, audio: Path | None) -> list[Tier]:
        return read_textgrid(path)

    def write(self, path: Path, tiers: Sequence[Tier], seconds: float) -> None:
        write_textgrid(path, tiers, seconds)


def read_textgrid(path: Path) -> list[Tier]:
    """Return the tiers of a TextGrid in any of its four forms, at the times that Praat shows."""
    data = path.read_bytes()
    try:
        if data.startswith(_BINARY):
            return _read_by_tier(_BinaryValues(path, data))
        values = _TextValues(path, _decoded(data))
        file_type = values.string() if values.upcoming_kind == "string" else ""
        if file_type == _CHRONOLOGICAL:
            return _read_chronological(values)
        if not file_type.startswith("ooTextFile"):
            raise SonorantError(f"{path} does not start as a TextGrid does. {_REMEDY}")
        tiers = _read_by_tier(values)
    except EOFError as error:
        place = error.args[0] if error.args else "before its last tier is complete"
        raise SonorantError(f"{path} is cut off {place}. Copy or save it again.") from error
    _refuse_uncounted(values)
    return tiers


def _decoded(data: bytes) -> str:
    """Apply Praat's rule: a TextGrid is UTF-16, or else UTF-8 if it is valid, or else Latin-1."""
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        text = data.decode("utf-16", errors="replace")
    elif 0 in data[:2]:
        text = data.decode("utf-16-le" if data[0] else "utf-16-be", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")  # This is Windows' Latin-1.
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def _read_by_tier(values: _Values) -> list[Tier]:
    _read_class(values, "TextGrid")
    _read_span(values)
    count = values.count() if values.exists() else 0
    return [_read_tier(values) for _ in range(count)]


def _read_tier(values: _Values) -> Tier:
    name, points = _read_tier_head(values)
    count = values.count()
    intervals = list[Interval]()
    try:
        while len(intervals) < count:
            intervals.append(_read_interval(values, points))
    except EOFError as error:
        items = "points" if points else "intervals"
        raise EOFError(f"after {len(intervals)} of the {count} {items} of tier {name!r}") from error
    return _tier(name, intervals, points)


def _read_chronological(values: _TextValues) -> list[Tier]:
    _read_span(values)
    heads = [_read_tier_head(values) for _ in range(values.count())]
    intervals = [list[Interval]() for _ in heads]
    while values.upcoming_kind != "end":
        number = values.count()
        if not 1 <= number <= len(heads):
            raise values.error(f"refers to tier {number}, but there are {len(heads)}")
        _, points = heads[number - 1]
        intervals[number - 1].append(_read_interval(values, points))
    return [_tier(name, intervals[n], points) for n, (name, points) in enumerate(heads)]


def _read_class(values: _Values, *expected: str) -> str:
    name = values.class_name().partition(" ")[0]  # A version number may follow the name.
    if name not in expected:
        raise values.error(f"has {name[:40]!r} where {' or '.join(expected)} should be")
    return name


def _read_tier_head(values: _Values) -> tuple[str, bool]:
    """Return the tier's name, and whether it has points."""
    points = _read_class(values, "IntervalTier", "TextTier") == "TextTier"
    name = values.string()
    _read_span(values)
    return name, points


def _read_span(values: _Values) -> tuple[float, float]:
    start = values.number()
    end = values.number()
    if end < start:
        raise values.error(f"ends at {end} s what starts at {start} s")
    return start, end


def _read_interval(values: _Values, points: bool) -> Interval:
    if points:
        time = values.number()
        return Interval(time, time, values.string())
    return Interval(*_read_span(values), values.string())


def _refuse_uncounted(values: _TextValues) -> None:
    """Praat ignores what follows the last counted interval, but a label there is lost speech."""
    if values.upcoming_kind not in ("number", "string"):
        return
    while values.upcoming_kind == "number":
        values.number()
    if values.upcoming_kind == "string" and values.string().strip():
        raise values.error("is past the last interval that the sizes in the file count")


def _tier(name: str, intervals: list[Interval], points: bool) -> Tier:
    """Make a tier in which neighbours meet exactly, though a script's sums left them apart."""
    intervals.sort(key=lambda interval: interval[:2])
    for n, (interval, following) in enumerate(pairwise(intervals)):
        if not points and 0 < abs(interval.end - following.start) < _FLOAT_ERROR:
            intervals[n] = interval._replace(end=following.start)
    return Tier.of(name, intervals, points)


def write_textgrid(path: Path, tiers: Sequence[Tier], seconds: float) -> None:
    """Write the long text form, covering at least the time from 0 to `seconds`.

    What one Praat tier cannot hold goes to further tiers. A tier whose name is taken gets a number.
    """
    every_interval = [interval for tier in tiers for interval in (*tier.intervals, *tier.blanks)]
    start = min([0, *(interval.start for interval in every_interval)])
    end = max([seconds, *(interval.end for interval in every_interval)])
    write_lines(path, ["\n".join(_long_form(layered(tiers), start, end))])  # One write is quicker.


def layered(tiers: Sequence[Tier]) -> list[Tier]:
    """Return tiers without overlaps, each with a name of its own."""
    layers = [layer for tier in tiers for layer in _layers(tier)]
    names = distinct_names([layer.name for layer in layers])
    return [replace(layer, name=name) for layer, name in zip(layers, names, strict=True)]


def _layers(tier: Tier) -> Iterator[Tier]:
    """Split a tier into ones without overlaps. Intervals of no length become points."""
    if tier.points:
        instants = [*tier.intervals, *tier.blanks]
    else:
        instants = [interval for interval in tier.intervals if interval.end <= interval.start]
        spans = [interval for interval in tier.intervals if interval.end > interval.start]
        first, *others = _without_overlaps(spans)
        yield replace(tier, intervals=first)
        yield from (Tier(tier.name, layer) for layer in others)
    if tier.points or instants:
        yield from (Tier(tier.name, layer, points=True) for layer in _without_overlaps(instants))


def _without_overlaps(intervals: Sequence[Interval]) -> list[list[Interval]]:
    """Put each interval in the first layer that has room. There is always at least one layer."""
    layers: list[list[Interval]] = [[]]
    for interval in sorted(intervals, key=lambda interval: interval[:2]):
        for layer in layers:
            reached = layer[-1].end if layer else -math.inf
            if interval.start > reached - _ROUNDING_ERROR and interval.end > reached:
                layer.append(interval)
                break
        else:
            layers.append([interval])
    return layers


def _tiled(tier: Tier, start: float, end: float) -> Iterator[Interval]:
    """Yield intervals that meet from `start` to `end`, with blank ones in the gaps."""
    boundaries = sorted({time for blank in tier.blanks for time in (blank.start, blank.end)})
    reached = start
    for interval in [*tier.intervals, Interval(end, end, "")]:
        if interval.start > reached + _FLOAT_ERROR:
            first = bisect_right(boundaries, reached + _FLOAT_ERROR)
            last = bisect_left(boundaries, interval.start - _FLOAT_ERROR)
            for boundary in [*boundaries[first:last], interval.start]:
                yield Interval(reached, boundary, "")
                reached = boundary
        if interval.end > reached:
            yield Interval(reached, interval.end, interval.text)
            reached = interval.end


def _long_form(tiers: Sequence[Tier], start: float, end: float) -> Iterator[str]:
    """Yield the lines with Praat's own spacing, on which some other programs' readers rely."""
    yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n'
    yield f"xmin = {start} \nxmax = {end} \ntiers? <exists> \nsize = {len(tiers)} \nitem []: "
    for number, tier in enumerate(tiers, 1):
        yield f"    item [{number}]:"
        yield f"        class = {_quoted('TextTier' if tier.points else 'IntervalTier')} "
        yield f"        name = {_quoted(tier.name)} "
        yield f"        xmin = {start} \n        xmax = {end} "
        if tier.points:
            yield from _point_lines(tier.intervals)
        else:
            yield from _interval_lines(list(_tiled(tier, start, end)))


def _interval_lines(intervals: Sequence[Interval]) -> Iterator[str]:
    yield f"        intervals: size = {len(intervals)} "
    for number, (start, end, text) in enumerate(intervals, 1):
        yield (
            f"        intervals [{number}]:\n"
            f"            xmin = {start} \n"
            f"            xmax = {end} \n"
            f"            text = {_quoted(text)} "
        )


def _point_lines(points: Sequence[Interval]) -> Iterator[str]:
    yield f"        points: size = {len(points)} "
    for number, (time, _, text) in enumerate(points, 1):
        yield (
            f"        points [{number}]:\n"
            f"            number = {time} \n"
            f"            mark = {_quoted(text)} "
        )


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
