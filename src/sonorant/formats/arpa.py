"""Language models in the ARPA format."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sonorant.data.ngram import NGramModel
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines

_COUNT = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)")
_LN10 = math.log(10)


def read_arpa(path: Path) -> NGramModel:
    """Read a model of any order, plain or gzipped. Text before `\\data\\` is ignored."""
    lines = read_lines(path)
    if not any(line == "\\data\\" for _, line in lines):
        raise SonorantError(f"{path} has no \\data\\ line, so it is not an ARPA language model.")
    counts, (number, line) = [], next(lines, (0, ""))
    while match := _COUNT.fullmatch(line):
        counts.append(int(match[2]))
        number, line = next(lines, (number, ""))
    words: dict[str, int] = {}
    tables = []
    for order, count in enumerate(counts or [0], 1):
        if line != f"\\{order}-grams:":
            raise SonorantError(f"{path}, line {number}: expected \\{order}-grams: here.")
        grams, values, (number, line) = _read_section(path, lines, order, words)
        if len(values) != 2 * count:
            raise SonorantError(
                f"{path}, line {number}: the header promises {count} {order}-grams, but there are "
                f"{len(values) // 2}. Correct the header, or copy the whole file again."
            )
        logs = (np.array(values).reshape(-1, 2) * _LN10).astype(np.float32)
        tables.append((np.array(grams, np.int32).reshape(-1, order), logs[:, 0], logs[:, 1]))
    if line != "\\end\\":
        raise SonorantError(f"{path}, line {number}: expected \\end\\. Is the file cut short?")
    return NGramModel(tuple(words), *zip(*tables, strict=True))


def _read_section(
    path: Path, lines: Iterator[tuple[int, str]], order: int, words: dict[str, int]
) -> tuple[list[int], list[float], tuple[int, str]]:
    """Return word numbers, pairs of log probability and back-off, and the line that follows."""
    grams: list[int] = []
    values: list[float] = []
    number = 0
    for number, line in lines:
        if line[0] == "\\":
            return grams, values, (number, line)
        fields = line.split()
        try:
            backoff = float(fields[-1]) if len(fields) == order + 2 else 0.0
            probability = float(fields[0])
            if not (order < len(fields) <= order + 2 and probability <= 0 and backoff < math.inf):
                raise ValueError
        except ValueError as error:
            raise SonorantError(
                f"{path}, line {number}: expected a log probability of at most 0, then {order} "
                f"word(s), then an optional back-off, but found '{line[:80]}'."
            ) from error
        values += probability, backoff
        grams += [words.setdefault(word, len(words)) for word in fields[1 : order + 1]]
    return grams, values, (number, "")
