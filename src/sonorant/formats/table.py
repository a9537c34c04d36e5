"""Kaldi's text tables, with a key and then a value on each line, and transcript files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sonorant.data.words import composed
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines, write_lines
from sonorant.formats.htk import labels as htk_labels

_TRN = re.compile(r"(.*)\(([^\s()]+)\)")


def read_table(path: Path) -> dict[str, str]:
    """Read `key value` lines. The value may be empty or hold spaces."""
    rows = ((number, line.split(maxsplit=1)) for number, line in read_lines(path))
    return _by_key(path, [(number, key, "".join(rest)) for number, (key, *rest) in rows])


def is_trn(path: Path) -> bool:
    """Whether every line ends with an id in parentheses."""
    matches = [_TRN.fullmatch(line) for _, line in read_lines(path) if not line.startswith(";;")]
    return bool(matches) and all(matches)


def read_transcripts(path: Path) -> dict[str, tuple[str, ...]]:
    """Read Kaldi's `id words` lines, NIST's and Sphinx's `words (id)`, or an MLF."""
    if next(read_lines(path), (0, ""))[1] == htk_labels.HEADING:
        labels = htk_labels.read_mlf(path)
        return {key: tuple(label.text for label in own) for key, own in labels.items()}
    if not is_trn(path):
        return {key: tuple(text.split()) for key, text in read_table(path).items()}
    matches = (
        (n, _TRN.fullmatch(line)) for n, line in read_lines(path) if not line.startswith(";;")
    )
    table = _by_key(path, [(number, match[2], match[1]) for number, match in matches if match])
    return {key: tuple(text.split()) for key, text in table.items()}


def write_transcripts(path: Path, transcripts: Mapping[str, Sequence[str]]) -> None:
    write_lines(path, (" ".join([key, *transcripts[key]]) for key in sorted(transcripts)))


def _by_key(path: Path, rows: list[tuple[int, str, str]]) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, key, value in rows:
        if table.setdefault(composed(key), value) != value:
            raise SonorantError(
                f"{path}, line {number}: '{key}' is listed twice, with different values. "
                "Remove or rename one."
            )
    return table
