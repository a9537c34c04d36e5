"""Back-off n-gram language models in the ARPA format, as SRILM's ngram-format(5) describes it.

As in Kaldi, only ASCII white space parts the fields, so a word may hold a no-break space. A log
probability may be above 0, and a section may have fewer n-grams than the header counts.
"""

import itertools
import logging
import math
import re
import string
from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.data.ngram import GramIndex, NGramModel
from sonorant.errors import SonorantError
from sonorant.formats.files import UNPACKERS, read_lines, write_lines
from sonorant.formats.gzipped import check_unpacked_size

log = logging.getLogger("sonorant")
Lines = Iterator[tuple[int, str]]  # the number and the text of each line

_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,12})")
_END = "\\end\\"
_LN10 = math.log(10)
_ZERO = -99.0  # This stands for log10(0).
_BLOCK = 10_000  # lines formatted at a time
# IRSTLM's intermediate and quantised files look like ARPA, but their numbers mean other things.
_IRSTLM_HEADERS = ("iARPA", "qARPA")


class _Section:
    """The n-grams of one order: their word ids, log probabilities, back-offs and line numbers."""

    def __init__(self, path: Path, order: int, word_ids: defaultdict[bytes, int]) -> None:
        self.path = path
        self.order = order
        self.word_ids = word_ids
        self.grams = array("i")
        self.values = array("d")
        self.line_numbers = array("q")

    def read(self, lines: Lines, count: int) -> tuple[int, str]:
        """Read at most `count` n-grams, and return the heading that follows them."""
        order, id_of = self.order, self.word_ids.__getitem__
        for number, line in lines:
            if line[0] == "\\":
                return number, line.strip()
            fields = line.encode().split()  # Unlike text, bytes split only at ASCII white space.
            try:
                backoff = float(fields[-1]) if len(fields) == order + 2 else 0.0
                score = float(fields[0])
                if not (order < len(fields) <= order + 2 and score < -_ZERO and backoff < -_ZERO):
                    raise ValueError
            except ValueError as error:
                if line.isspace():
                    continue
                if next(lines, None) is None:
                    break
                raise SonorantError(
                    f"{self.path}, line {number}: expected a log probability, then {order} "
                    f"word(s), then an optional back-off, but found {line[:80]!r}. Part them "
                    "with plain spaces or tabs."
                ) from error
            if len(self.line_numbers) == count:
                raise SonorantError(
                    f"{self.path}, line {number}: the header promises {count} {order}-grams, but "
                    "there are more. Correct the header."
                )
            self.values.fromlist([score, backoff])
            self.grams.fromlist([*map(id_of, fields[1 : order + 1])])
            self.line_numbers.append(number)
        raise _cut_short(self.path)

    def tables(self) -> tuple[Array, Array, Array]:
        """Return the (N, order) distinct n-grams, and their natural log scores and back-offs."""
        grams = np.asarray(self.grams).reshape(-1, self.order)
        logs = (np.maximum(self.values, _ZERO) * _LN10).astype(np.float32).reshape(-1, 2)
        del self.values[:]  # This frees their memory for the index.
        index = GramIndex(grams)
        if not index.has_repeats():
            return grams, logs[:, 0].copy(), logs[:, 1].copy()
        first = index.find(grams)
        if len(clashes := np.flatnonzero((logs[first] != logs).any(axis=1))):
            later, earlier = self.line_numbers[clashes[0]], self.line_numbers[first[clashes[0]]]
            raise SonorantError(
                f"{self.path}, line {later}: line {earlier} has the same n-gram with other "
                "values. Remove one."
            )
        kept = first == np.arange(len(first))
        return grams[kept], logs[kept, 0], logs[kept, 1]


def read_arpa(path: Path) -> NGramModel:
    """Read a model of any order, packed or not. Text before `\\data\\` is ignored."""
    if path.suffix in UNPACKERS:
        check_unpacked_size(path)
    lines = read_lines(path, strip=string.whitespace)
    counts, number, heading = _read_header(path, lines)
    word_ids = defaultdict[bytes, int](itertools.count().__next__)
    tables, shortfall = [], 0
    for order, count in enumerate(counts, 1):
        if heading != f"\\{order}-grams:":
            raise SonorantError(f"{path}, line {number}: expected \\{order}-grams: here.")
        section = _Section(path, order, word_ids)
        number, heading = section.read(lines, count)
        if not word_ids:
            raise SonorantError(f"{path} has no 1-grams. Copy the whole file again.")
        shortfall += count - len(section.line_numbers)
        tables.append(section.tables())
    if heading != _END:
        raise SonorantError(f"{path}, line {number}: expected {_END}. Is the file cut short?")
    if shortfall:
        log.warning("%s has %d fewer n-gram(s) than its header counts.", path, shortfall)
    return NGramModel(tuple(word.decode() for word in word_ids), *zip(*tables, strict=True))


def _read_header(path: Path, lines: Lines) -> tuple[list[int], int, str]:
    """Return the count of each order, and the number and the text of the line after them."""
    for _, line in lines:
        if (kind := line.split(maxsplit=1)[:1]) and kind[0] in _IRSTLM_HEADERS:
            raise SonorantError(
                f"{path} is in IRSTLM's {kind[0]} format, whose numbers differ from ARPA's. "
                "Convert it with `compile-lm --text=yes IN OUT`."
            )
        if line.strip() == "\\data\\":
            break
    else:
        raise SonorantError(f"{path} has no \\data\\ line, so it is not an ARPA language model.")
    counts = []
    for number, line in lines:
        if match := _COUNT.fullmatch(line.strip()):
            counts.append(int(match[2]))
        elif not counts:
            raise SonorantError(f"{path}, line {number}: expected a count, such as ngram 1=20.")
        elif not line.isspace():
            return counts, number, line.strip()
    raise _cut_short(path)


def _cut_short(path: Path) -> SonorantError:
    return SonorantError(f"{path} is cut short: it has no {_END} line. Copy the whole file again.")


def write_arpa(path: Path, lm: NGramModel) -> None:
    """Write a model, gzipped if the name ends in `.gz`."""
    write_lines(path, _lines(lm))


def _lines(lm: NGramModel) -> Iterator[str]:
    yield "\\data\\"
    yield from (f"ngram {order}={len(grams)}" for order, grams in enumerate(lm.grams, 1))
    words = np.array(lm.words, object)
    for order, grams in enumerate(lm.grams, 1):
        yield f"\n\\{order}-grams:"
        line = "%.7g\t" + " ".join(["%s"] * order) + "\t%.7g" * (order < lm.order)
        for first in range(0, len(grams), _BLOCK):
            rows = slice(first, first + _BLOCK)
            columns = [_log10(lm.log_probabilities[order - 1][rows]), words[grams[rows]]]
            if order < lm.order:
                columns.append(_log10(lm.backoffs[order - 1][rows]))
            fields = np.column_stack(columns)
            # Formatting a whole block at once is much faster than a line at a time.
            yield "\n".join([line] * len(fields)) % tuple(fields.ravel().tolist())
    yield "\n\\end\\"


def _log10(natural_logs: Array) -> Array:
    logs = natural_logs / _LN10
    return np.where(logs < _ZERO + 0.001, _ZERO, logs)
