"""Kaldi's symbol tables, and what commands take from a lang directory."""

import re
import string
from pathlib import Path
from typing import Protocol

from sonorant import registry
from sonorant.data.graph import Grammar
from sonorant.data.lexicon import Pronunciation
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines


class LangDirectory(Protocol):
    """The Kaldi plugin registers a class of this shape as the `command` called `read-lang`."""

    def entries(self) -> list[Pronunciation]:
        """Return the pronunciations in `L.fst`."""

    def grammar(self) -> Grammar:
        """Return `G.fst`."""


def open_lang(folder: Path) -> LangDirectory:
    return registry.command("read-lang")(folder)


def read_symbols(path: Path) -> tuple[str, ...]:
    """Read `symbol number` lines. Return the symbol of each number, or "" where there is none."""
    # As in Kaldi, only ASCII white space parts the fields, so a word may hold a no-break space.
    lines = read_lines(path, strip=string.whitespace)
    rows = [(number, re.split(r"\s+", line, flags=re.ASCII)) for number, line in lines]
    symbols: dict[int, str] = {}
    for number, fields in rows:
        if len(fields) != 2 or not fields[1].isdecimal() or float(fields[1]) > 10 * len(rows):
            raise SonorantError(f"{path}, line {number}: expected a symbol, and then its number.")
        symbols[int(fields[1])] = fields[0]
    return tuple(symbols.get(n, "") for n in range(max(symbols, default=0) + 1))
