"""Text files that are rows of numbers, whose format fixes what each column means."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.files import FENCE, read_lines
from sonorant_ema.formats.track_table import number

_MOST_TITLES = 50
_EMPTY_OR_COMMENT = re.compile(rf"[\s,;|\"]*$|\s*(#[\s#]|%|{FENCE})")
Rows = Iterator[tuple[int, list[str]]]  # Each line's number, and its cells.


def titles_and_rows(path: Path) -> tuple[list[list[str]], Rows]:
    """Return the cells of the lines above the first row of numbers, and the rows from there on."""
    lines = read_lines(path, strip=" \r\n")
    rows = ((n, _cells(line)) for n, line in lines if not _EMPTY_OR_COMMENT.match(line))
    titles: list[list[str]] = []
    for row in islice(rows, _MOST_TITLES):
        filled = [number(cell) for cell in row[1] if cell]
        if len(filled) > 1 and filled.count(None) < len(filled) / 3:
            return titles, chain([row], rows)
        titles.append(row[1])
    return titles, iter(())


def number_table(
    path: Path, rows: Iterable[tuple[int, list[str]]], width: int, wanted: Sequence[int]
) -> Array:
    """Return the `wanted` columns of rows that have `width` cells. An empty cell is NaN."""
    table = []
    for line, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise SonorantError(
                f"{path}, line {line} has {len(cells)} cells, and not {width}. Export it again."
            )
        numbers = [number(cells[n]) for n in wanted]
        if None in numbers:
            text = cells[wanted[numbers.index(None)]]
            raise SonorantError(f"{path}, line {line}: '{text}' is not a number. Correct it.")
        table.append(np.array(numbers))
    return np.array(table).reshape(-1, len(wanted))


def filled_width(cells: list[str]) -> int:
    """Count a row's cells, without the empty ones that a separator at its end makes."""
    return max((n for n, cell in enumerate(cells, 1) if cell), default=0)


def _cells(line: str) -> list[str]:
    """A comma is a decimal comma if anything else separates the cells."""
    separator = next((mark for mark in "\t;|" if mark in line), None)
    if not separator and "," in line and (", " in line or len(line.split()) < line.count(",") / 2):
        separator = ","
    cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    return [cell.strip() for cell in cells]
