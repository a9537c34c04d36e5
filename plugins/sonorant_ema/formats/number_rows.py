"""Text files that are rows of numbers, whose format fixes what each column means."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.files import FENCE, read_lines
from sonorant_ema.formats.track_table import number

_MOST_TITLES = 50
_EMPTY_OR_COMMENT = re.compile(rf"[\s,;|\"]*$|\s*(#[\s#]|%|{FENCE})")
_DIGIT = re.compile(r"\d")
Rows = Iterator[tuple[int, list[str]]]  # Each line's number, and its cells.


def titles_and_rows(path: Path) -> tuple[list[list[str]], Rows]:
    """Return the cells of the lines above the first row of numbers, and the rows from there on."""
    lines = read_lines(path, strip=" \r\n")
    rows = ((n, _cells(line)) for n, line in lines if not _EMPTY_OR_COMMENT.match(line))
    titles: list[list[str]] = []
    for row in islice(rows, _MOST_TITLES):
        numbers = [cell for cell in row[1] if _DIGIT.search(cell) and number(cell) is not None]
        if len(numbers) > 1 and number(row[1][0]) is not None:
            return titles, chain([row], rows)
        titles.append(row[1])
    return titles, iter(())


def number_table(path: Path, rows: Iterable[tuple[int, list[str]]], width: int) -> Array:
    """Return (T, width) numbers, with NaN for empty cells."""
    table = []
    for line, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise SonorantError(
                f"{path}, line {line} has {len(cells)} cells, and not {width}. Export it again."
            )
        numbers = list(map(number, cells[:width]))
        if None in numbers:
            text = cells[numbers.index(None)]
            raise SonorantError(f"{path}, line {line}: '{text}' is not a number. Correct it.")
        table.append(np.array(numbers))
    return np.array(table).reshape(-1, width)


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
