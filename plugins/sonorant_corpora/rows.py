"""The rows of a CSV, TSV or JSON Lines file, each with the number of its line."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from sonorant.errors import SonorantError
from sonorant.formats.files import FENCE, UNPACKERS, read_lines

Row = tuple[int, dict[str, Any]]
SURPLUS = "\0"  # This key of a row has the cells that lie beyond the header's last.
_DELIMITERS = "\t,;|"
_ESCAPED = re.compile(r'"(?:[^"]|"")*+"')
_MOST_TITLE_LINES = 20


class Header(NamedTuple):
    """A table's line of column names, and how its cells are separated and quoted."""

    line: int
    columns: list[str]
    delimiter: str
    has_quoting: bool
    is_spaced: bool  # whether a space follows each delimiter


def form_of(path: Path) -> str:
    """Return the suffix in lower case, without any that shows packing."""
    return (path.with_suffix("") if path.suffix in UNPACKERS else path).suffix.lower()


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def json_rows(path: Path) -> Iterator[Row]:
    for number, line in read_lines(path):
        if line.startswith(FENCE):
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise SonorantError(
                f"{path}, line {number} is not JSON ({error}). Put one whole object on each line."
            ) from error
        if not isinstance(row, dict):
            raise SonorantError(f"{path}, line {number} is not an object. Put one on each line.")
        yield number, row


def find_header(path: Path, is_key: Callable[[str], bool]) -> Header | None:
    """Return the first line that has a column for which `is_key` holds. Titles may precede it."""
    for number, line in islice(read_lines(path, strip="\r\n"), _MOST_TITLE_LINES):
        for delimiter in _DELIMITERS:
            columns = [column_name(cell.strip(' "')) for cell in line.split(delimiter)]
            while columns and not columns[-1]:
                columns.pop()
            if any(map(is_key, columns)):
                # Common Voice never quotes a cell, so a quotation mark there is part of the text.
                has_quoting = delimiter != "\t" or '"' in line or form_of(path) == ".csv"
                return Header(number, columns, delimiter, has_quoting, f"{delimiter} " in line)
    return None


def table_rows(path: Path, header: Header) -> Iterator[Row]:
    """Yield the cells of each row by column. Empty rows and repeats of the header are left out."""
    width = len(header.columns)
    for number, cells in _cells(path, header):
        while cells and not cells[-1].strip():
            cells.pop()
        is_header = all(column_name(a) == b for a, b in zip(cells, header.columns, strict=False))
        if cells and not is_header:
            row = dict(zip(header.columns, cells, strict=False))
            if cells[width:]:
                row[SURPLUS] = "".join(header.delimiter + cell for cell in cells[width:])
            yield number, row


def _without_escapes(cell: str) -> str:
    """A spreadsheet encloses a cell that has quotation marks, and doubles them."""
    is_escaped = '""' in cell and _ESCAPED.fullmatch(cell)
    return cell[1:-1].replace('""', '"') if is_escaped else cell


def _cells(path: Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    lines = (
        (number, line)
        for number, line in read_lines(path, strip="\r\n")
        if number > header.line and not line.startswith((FENCE, "# "))
    )
    for number, line in lines:
        if not header.has_quoting or '"' not in line:
            yield number, [_without_escapes(cell) for cell in line.split(header.delimiter)]
            continue
        # A quoted cell may run over several lines, which the reader takes as it needs them.
        texts = (f"{text.rstrip()}\n" for _, text in chain([(number, line)], lines))
        reader = csv.reader(
            texts, delimiter=header.delimiter, skipinitialspace=header.is_spaced, strict=True
        )
        try:
            yield number, next(reader)
        except csv.Error as error:
            raise SonorantError(
                f"{path}, line {number} has a quotation mark that does not enclose a whole cell. "
                "Put the cell in quotation marks, and double those inside it."
            ) from error
