"""Kaldi's text tables, with a key and then a value on each line."""

from collections.abc import Iterable
from pathlib import Path

from sonorant.data.words import composed
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines


def read_table(path: Path) -> dict[str, str]:
    """Read `key value` lines. The value may be empty or hold spaces."""
    return table_of_lines(path, read_lines(path))


def table_of_lines(path: Path, lines: Iterable[tuple[int, str]]) -> dict[str, str]:
    """Split numbered lines into keys and values. `path` is for messages."""
    rows = ((number, line.split(maxsplit=1)) for number, line in lines)
    return table_of_rows(path, [(number, key, "".join(rest)) for number, (key, *rest) in rows])


def table_of_rows(path: Path, rows: list[tuple[int, str, str]]) -> dict[str, str]:
    """Gather rows of a line number, a key and a value, and refuse a key with two values."""
    table: dict[str, str] = {}
    for number, key, value in rows:
        if table.setdefault(composed(key), value) != value:
            raise SonorantError(
                f"{path}, line {number}: '{key}' is listed twice, with different values. "
                "Remove or rename one."
            )
    return table
