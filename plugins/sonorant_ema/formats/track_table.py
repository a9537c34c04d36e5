"""Tracks as tables: CSV with a `time` column, and NDI Wave's tab-separated export."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from unicodedata import normalize

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track
from sonorant.errors import SonorantError
from sonorant.formats.files import FENCE, read_lines
from sonorant.formats.spreadsheet import write_rows
from sonorant.interfaces.tracks import TrackHints
from sonorant_ema.formats.checking import reading, timed_track

_SECONDS = {
    **dict.fromkeys(["", "s", "sec", "second"], 1.0),
    **dict.fromkeys(["ms", "msec", "millisecond"], 1e-3),
    **dict.fromkeys(["us", "μs", "microsecond"], 1e-6),
    **dict.fromkeys(["min", "minute"], 60.0),
}
_MILLIMETRES = {
    **dict.fromkeys(["um", "μm", "micron", "micrometre", "micrometer"], 1e-3),
    **dict.fromkeys(["mm", "millimetre", "millimeter"], 1.0),
    **dict.fromkeys(["cm", "centimetre", "centimeter"], 10.0),
    **dict.fromkeys(["in", "inch", "inches"], 25.4),
    **dict.fromkeys(["m", "metre", "meter"], 1000.0),
}
_TIME = re.compile(r"(?:audio ?)?time(?:stamp)?(?: in )?(.*)", re.IGNORECASE)
# A unit stands in brackets, or after a separator: tt_x (cm), tt_x/cm, tt_x in cm, tt_x_cm.
_NAME_AND_UNIT = re.compile(r"(.+?)(?:[ _]*[(\[](.+)[)\]]|(?: in |[ _/,]+)([^\W_]+\.?))")
_AFTER_AXIS = re.compile(r".*[xyz]", re.IGNORECASE)
_SENSOR = re.compile(r"sensor ?(\d+) ?id", re.IGNORECASE)
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's error
_LIKE_A_NUMBER = re.compile(r"\W*\d")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--undefined--"}


@dataclass(frozen=True)
class TrackTable:
    """A table with a `time` column and a column for each channel, or NDI Wave's export."""

    suffixes: ClassVar[tuple[str, ...]] = (".csv", ".tsv")

    def read(self, path: Path, hints: TrackHints) -> Track:
        with reading(path):
            return timed_track(path, *_read_table(path, hints.scale))

    def write(self, path: Path, recording: EmaRecording) -> None:
        write_track_table(path, recording.track)


def _read_table(path: Path, scale: float) -> tuple[Array, Array, list[str]]:
    """Return seconds, (T, C) millimetres and names.

    `scale` is the millimetres in one unit of the columns that state no unit. Lines above the
    header are titles, and a column with text but no number is a note.
    """
    lines = (line for line in read_lines(path, strip="\r\n") if not line[1].startswith(FENCE))
    delimiter, header, time = _header(path, lines)
    columns = _columns(header, time)
    units = [_time_unit(header[time]), *(_split_unit(header[n])[1] or scale for n in columns)]
    rows: list[Array] = []
    first_text: dict[int, str] = {}  # the message for each column's first cell that is no number
    for place, cells in _rows(path, lines, delimiter, header, [time, *columns]):
        if not rows and _is_row_of_units(cells):
            units[0] = _unit(cells[0], _SECONDS) if cells[0].strip("-") else units[0]
            stated = (_unit(cell, _MILLIMETRES) for cell in cells[1:])
            units[1:] = [new or old for new, old in zip(stated, units[1:], strict=True)]
        else:
            rows.append(_numbers(place, cells, first_text))
    table = np.array(rows).reshape(-1, len(units)) * np.array(units, float)
    for n, message in first_text.items():
        if np.isfinite(table[:, n]).any():
            raise SonorantError(message)
    kept = {n: name for n, name in enumerate(columns.values(), 1) if n not in first_text}
    return table[:, 0], table[:, list(kept)], list(kept.values())


def write_track_table(path: Path, track: Track) -> None:
    table = np.column_stack([track.times.round(6), track.values.astype(float).round(4)])
    write_rows(path, ["time", *track.channels], (row.tolist() for row in table))


def _header(path: Path, lines: Iterator[tuple[int, str]]) -> tuple[str, list[str], int]:
    """Return the delimiter, the names, and the number of the time column."""
    for _, line in lines:
        for delimiter in "\t;,|":
            cells = next(
                csv.reader([line.lstrip("# ")], delimiter=delimiter, skipinitialspace=True)
            )
            names = [cell.strip().removeprefix("'") for cell in cells]
            times = [n for n, name in enumerate(names) if _time_unit(name)]
            if times and sum(map(bool, names)) > 1:
                return delimiter, names, times[0]
    raise SonorantError(
        f"{path} has no header with `time` and then channel names. Add one. "
        "Only Carstens' exports, with seven columns for each coil, need none."
    )


def _columns(header: list[str], time: int) -> dict[int, str]:
    """Name the columns that are channels. NDI repeats X, Y and Z after each sensor's id."""
    if not any(map(_SENSOR.fullmatch, header)):
        return {n: _split_unit(name)[0] for n, name in enumerate(header) if name and n != time}
    columns, sensor = {}, ""
    for n, name in enumerate(header):
        if match := _SENSOR.fullmatch(name):
            sensor = match[1]
        elif (axis := _split_unit(name)[0].lower()) in ("x", "y", "z"):
            columns[n] = f"ch{sensor}_{axis}"
    return columns


def _unit(text: str, sizes: dict[str, float]) -> float | None:
    """Return the size of the unit that `text` names, in brackets or not, singular or plural."""
    name = normalize("NFKC", text).lower().strip(" _/,.()[]").removeprefix("in ")
    return sizes.get(name) or sizes.get(name.removesuffix("s"))


def is_time_column(name: str) -> bool:
    return bool(_time_unit(name.lstrip("# '")))


def _time_unit(name: str) -> float | None:
    """Return the seconds in one unit of a time column, or None if `name` is another column's."""
    match = _TIME.fullmatch(normalize("NFKC", name))
    return _unit(match[1], _SECONDS) if match else None


def _split_unit(name: str) -> tuple[str, float | None]:
    """Return a channel's name without its unit, and the millimetres in that unit if it has one."""
    match = _NAME_AND_UNIT.fullmatch(normalize("NFKC", name))
    if not match or not (size := _unit(match[2] or match[3], _MILLIMETRES)):
        return name, None
    # Without brackets or an axis before it, the end of tongue_m or lip_in is a part of the name.
    if (match[3] or "").lower() in ("m", "in") and not _AFTER_AXIS.fullmatch(match[1]):
        return name, None
    return match[1], size


def _is_row_of_units(cells: list[str]) -> bool:
    has_number = any(map(_LIKE_A_NUMBER.match, cells))
    return not has_number and (cells[0] == "-" or bool(_unit(cells[0], _SECONDS)))


def _numbers(place: str, cells: list[str], first_text: dict[int, str]) -> Array:
    """Return a row's time and values, with NaN for text, which is noted in `first_text`."""
    numbers = list(map(number, cells))
    if numbers[0] is None or not np.isfinite(numbers[0]):
        raise SonorantError(f"{place}: '{cells[0]}' is not a time. Correct or remove the row.")
    for n, cell in enumerate(cells):
        if numbers[n] is None:
            message = f"{place}: '{cell}' is not a number. Empty or correct it."
            if _LIKE_A_NUMBER.match(cell):
                raise SonorantError(message)
            first_text.setdefault(n, message)
    return np.array(numbers, float)


def _rows(
    path: Path,
    lines: Iterator[tuple[int, str]],
    delimiter: str,
    header: list[str],
    wanted: list[int],
) -> Iterator[tuple[str, list[str]]]:
    """Yield the place and the wanted cells of each line that is not empty or a comment."""
    for line_number, line in lines:
        cells = next(csv.reader([line], delimiter=delimiter))
        place = f"{path}, line {line_number}"
        if _COMMENT.match(line) or not "".join(cells).strip():
            continue
        if len(cells) <= max(wanted) or "".join(cells[len(header) :]).strip():
            raise SonorantError(f"{place} has {len(cells)} cells, and the header {len(header)}.")
        yield place, [cells[n].strip(' "\t') for n in wanted]


def number(cell: str) -> float | None:
    """Return a cell's value, NaN if it is marked as missing, or None if it is other text."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan if cell.lower() in _MISSING else None
