"""Language models in the ARPA format."""

import math
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sonorant.data.ngram import GramIndex, NGramModel
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines, write_lines

_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,12})")
_LN10 = math.log(10)
_ZERO = -99.0  # stands for log10(0)
_BLOCK = 100_000  # lines formatted at a time


class _Section:
    """The word numbers, the pairs of log probability and back-off, and the line of each n-gram."""

    def __init__(self, path: Path, order: int, words: dict[str, int]) -> None:
        self.path, self.order, self.words = path, order, words
        self.grams, self.values, self.lines = array("i"), array("d"), array("q")

    def read(self, lines: Iterator[tuple[int, str]], number: int) -> tuple[int, str]:
        """Read up to the next heading, and return that."""
        order, words = self.order, self.words
        for number, line in lines:
            if line[0] == "\\":
                return number, line
            fields = line.split()
            try:
                backoff = float(fields[-1]) if len(fields) == order + 2 else 0.0
                score = float(fields[0])
                if not (order < len(fields) <= order + 2 and score <= 0 and backoff < -_ZERO):
                    raise ValueError
            except ValueError as error:
                raise SonorantError(
                    f"{self.path}, line {number}: expected a log probability of at most 0, then "
                    f"{order} word(s), then an optional back-off, but found '{line[:80]}'."
                ) from error
            self.values.extend((score, backoff))
            self.grams.extend([words.setdefault(w, len(words)) for w in fields[1 : order + 1]])
            self.lines.append(number)
        return number, ""

    def tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        grams = np.array(self.grams, np.int32).reshape(-1, self.order)
        logs = (np.maximum(self.values, _ZERO).reshape(-1, 2) * _LN10).astype(np.float32)
        first = GramIndex(grams).find(grams)
        if len(clashes := np.flatnonzero((logs[first] != logs).any(axis=1))):
            raise SonorantError(
                f"{self.path}, line {self.lines[clashes[0]]}: line {self.lines[first[clashes[0]]]} "
                "has the same n-gram with other values. Remove one."
            )
        kept = first == np.arange(len(first))
        return grams[kept], logs[kept, 0], logs[kept, 1]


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
        section = _Section(path, order, words)
        number, line = section.read(lines, number)
        if len(section.lines) != count or not words:
            raise SonorantError(
                f"{path}, line {number}: the header promises {count} {order}-grams, but there are "
                f"{len(section.lines)}. Correct the header, or copy the whole file again."
            )
        tables.append(section.tables())
    if line != "\\end\\":
        raise SonorantError(f"{path}, line {number}: expected \\end\\. Is the file cut short?")
    return NGramModel(tuple(words), *zip(*tables, strict=True))


def write_arpa(path: Path, lm: NGramModel) -> None:
    """Write a model, gzipped if the name ends in `.gz`."""
    write_lines(path, _lines(lm))


def _lines(lm: NGramModel) -> Iterator[str]:
    yield "\\data\\"
    yield from (f"ngram {order}={len(grams)}" for order, grams in enumerate(lm.grams, 1))
    words = np.array(lm.words, object)
    for order, grams in enumerate(lm.grams, 1):
        yield f"\n\\{order}-grams:"
        logs = np.column_stack([lm.log_probabilities[order - 1], lm.backoffs[order - 1]]) / _LN10
        logs = np.where(logs < _ZERO + 0.001, _ZERO, logs)
        for first in range(0, len(grams), _BLOCK):
            rows = slice(first, first + _BLOCK)
            pairs = zip(words[grams[rows]].tolist(), logs[rows].tolist(), strict=True)
            for gram, (score, backoff) in pairs:
                yield f"{score:.7g}\t{' '.join(gram)}" + (
                    f"\t{backoff:.7g}" if order < lm.order else ""
                )
    yield "\n\\end\\"
