"""Tracks as tables: CSV with a `time` column, and NDI Wave's tab-separated export."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.errors import SonorantError
from sonorant.formats.files import FENCE, read_lines
from sonorant.formats.spreadsheet import write_rows

_TIME = re.compile(
    r"(?:audio ?)?time(?:stamp)?[ _]*[(\[]?(s|secs?|seconds|ms)?[)\]]?", re.IGNORECASE
)
_SENSOR = re.compile(r"sensor ?(\d+) ?id", re.IGNORECASE)
_AXIS = re.compile(r"([xyz]) ?\[mm\]", re.IGNORECASE)
_UNIT = re.compile(r"[(\[]?(s|secs?|seconds|ms|mm|-|)[)\]]?", re.IGNORECASE)
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's error
_LIKE_A_NUMBER = re.compile(r"\W*\d")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--undefined--"}


def read_track_table(path: Path) -> tuple[Array, Array, list[str]]:
    """Return seconds, (T, C) values and names.

    Lines above the header are titles, and a column with text but no number is a note.
    """
    lines = (own for own in read_lines(path, strip="\r\n") if not own[1].startswith(FENCE))
    delimiter, header, time = _header(path, lines)
    columns, unit = _columns(header, time), header[time]
    rows, texts = list[Array](), dict[int, str]()
    for place, cells in _rows(path, lines, delimiter, header, [time, *columns]):
        if not rows and all(map(_UNIT.fullmatch, cells)):
            unit += cells[0]
            continue
        numbers = list(map(_number, cells))
        for n in (n for n, number in enumerate(numbers) if number is None):
            texts.setdefault(n, f"{place}: '{cells[n]}' is not a number. Empty or correct it.")
            if n and _LIKE_A_NUMBER.match(cells[n]):
                raise SonorantError(texts[n])
        rows.append(np.array(numbers, float))
        if not np.isfinite(rows[-1][0]):
            raise SonorantError(f"{place}: '{cells[0]}' is not a time. Correct or remove the row.")
    table = np.array(rows).reshape(-1, 1 + len(columns))
    if mixed := [message for n, message in texts.items() if np.isfinite(table[:, n]).any()]:
        raise SonorantError(mixed[0])
    kept = {n: name for n, name in enumerate(columns.values(), 1) if n not in texts}
    return table[:, 0] / (1000 if "ms" in unit.lower() else 1), table[:, [*kept]], [*kept.values()]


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


def _rows(
    path: Path,
    lines: Iterator[tuple[int, str]],
    delimiter: str,
    header: list[str],
    wanted: list[int],
) -> Iterator[tuple[str, list[str]]]:
    """Yield the place and the wanted cells of each line that is not empty or a comment."""
    for number, line in lines:
        cells, place = next(csv.reader([line], delimiter=delimiter)), f"{path}, line {number}"
        if _COMMENT.match(line) or not "".join(cells).strip():
            continue
        if len(cells) <= max(wanted) or "".join(cells[len(header) :]).strip():
            raise SonorantError(f"{place} has {len(cells)} cells, and the header {len(header)}.")
        yield place, [cells[n].strip(' "\t') for n in wanted]


def _number(cell: str) -> float | None:
    try:
        return (
            np.nan if cell.lower() in _MISSING else float(cell.replace(",", ".").replace("−", "-"))
        )
    except ValueError:
        return None
