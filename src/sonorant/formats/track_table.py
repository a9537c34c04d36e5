"""Tracks as tables: CSV with a `time` column, and NDI Wave's tab-separated export."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines
from sonorant.formats.spreadsheet import write_rows

_TIME = re.compile(
    r"(?:audio ?)?time(?:stamp)?[ _]*[(\[]?(s|secs?|seconds|ms)?[)\]]?", re.IGNORECASE
)
_SENSOR = re.compile(r"sensor ?(\d+) ?id", re.IGNORECASE)
_AXIS = re.compile(r"([xyz]) ?\[mm\]", re.IGNORECASE)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--undefined--"}


def read_track_table(path: Path) -> tuple[Array, Array, list[str]]:
    """Return seconds, (T, C) values and names. Lines above the header are titles."""
    lines = read_lines(path, strip="\r\n")
    delimiter, header, time = _header(path, lines)
    columns = _columns(header, time)
    wanted, rows = [time, *columns], []
    for number, line in lines:
        cells = next(csv.reader([line], delimiter=delimiter))
        if line.lstrip().startswith("#") or not "".join(cells).strip():
            continue
        place = f"{path}, line {number}"
        if len(cells) <= max(wanted) or "".join(cells[len(header) :]).strip():
            raise SonorantError(f"{place} has {len(cells)} cells, and the header {len(header)}.")
        rows.append(_numbers([cells[n] for n in wanted], place))
    table = np.array(rows).reshape(-1, len(wanted))
    unit = 1000 if "ms" in header[time].lower() else 1
    return table[:, 0] / unit, table[:, 1:], list(columns.values())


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
            times = [n for n, name in enumerate(names) if _TIME.fullmatch(name)]
            if times and sum(map(bool, names)) > 1:
                return delimiter, names, times[0]
    raise SonorantError(f"{path} has no header with `time` and then channel names. Add one.")


def _columns(header: list[str], time: int) -> dict[int, str]:
    """Name the columns that are channels. NDI repeats X, Y and Z after each sensor's id."""
    if not any(map(_SENSOR.fullmatch, header)):
        return {n: name for n, name in enumerate(header) if name and n != time}
    columns, sensor = {}, ""
    for n, name in enumerate(header):
        if match := _SENSOR.fullmatch(name):
            sensor = match[1]
        elif match := _AXIS.fullmatch(name):
            columns[n] = f"ch{sensor}_{match[1].lower()}"
    return columns


def _numbers(cells: list[str], place: str) -> list[float]:
    numbers = []
    for cell in cells:
        text = cell.strip(' "\t').replace(",", ".").replace("−", "-")
        try:
            numbers.append(np.nan if text.lower() in _MISSING else float(text))
        except ValueError as error:
            raise SonorantError(
                f"{place}: '{cell}' is not a number. Empty or correct it."
            ) from error
    return numbers
