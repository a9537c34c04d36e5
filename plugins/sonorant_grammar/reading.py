"""Reads a grammar from a JSGF file, from a file with a phrase on each line, or from a list."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sonorant.errors import SonorantError
from sonorant.formats.files import FENCE, read_lines
from sonorant_grammar.jsgf import parse_jsgf
from sonorant_grammar.rules import Choice, Rules, Words

Source = str | os.PathLike[str] | Iterable[str]

_JSGF = re.compile(r"^#\s*JSGF|<[^<>\s]+>\s*=", re.IGNORECASE | re.MULTILINE)
_LIST_MARKER = re.compile(r"^([-*•]|\d+[.)])\s+")
_OPERATOR = re.compile(r"[|<>\[\]{}()]")


def read_rules(source: Source) -> Rules:
    if isinstance(source, str) and _JSGF.search(source):
        raise SonorantError("A string is taken as a path. Save the JSGF in a file, and give that.")
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source))
    numbered = enumerate(source, 1)
    return _phrase_rules({f"The grammar, phrase {n}": text for n, text in numbered}, "The grammar")


def _read_file(path: Path) -> Rules:
    lines = {number: line for number, line in read_lines(path) if not line.startswith(FENCE)}
    text = "\n".join(lines.get(number, "") for number in range(1, max(lines, default=0) + 1))
    if _JSGF.search(text):
        return parse_jsgf(text, str(path))
    phrases = {
        f"{path}, line {number}": _LIST_MARKER.sub("", line)
        for number, line in lines.items()
        if not line.startswith(("#", "//"))
    }
    return _phrase_rules(phrases, str(path))


def _phrase_rules(phrases: dict[str, str], source: str) -> Rules:
    """`phrases` are by their places. One that is repeated counts once."""
    distinct: dict[tuple[str, ...], Words] = {}
    for place, text in phrases.items():
        if operator := _OPERATOR.search(text):
            raise SonorantError(
                f"{place}: a phrase has only words, but this has {operator[0]}. List each phrase "
                "in full, or write the grammar in JSGF, as `public <command> = turn (on | off);`."
            )
        if tokens := tuple(text.split()):
            distinct.setdefault(tokens, Words(tokens, place))
    return Rules(Choice.among(*distinct.values()), {}, source)
