"""HTK's Standard Lattice Format (SLF), as the HTK Book defines it."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from sonorant.data.word_lattice import WordLattice, WordLink
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines, write_lines
from sonorant.formats.htk.labels import unquoted
from sonorant_htk.mlf import quoted

_FIELD = re.compile(r"""([^\s=]+)=("(?:\\.|[^"\\])*"|\S*)""")
_SHORT_NAMES = {
    "time": "t",
    "WORD": "W",
    "START": "S",
    "END": "E",
    "acoustic": "a",
    "language": "l",
}
_SHORT_NAMES |= {"NODES": "N", "LINKS": "L"}
_NON_WORDS = ("!NULL", "!ENTER", "!EXIT", "!SENT_START", "!SENT_END", "<s>", "</s>")


def read_slf(path: Path) -> WordLattice:
    """Words may be on links or on nodes. Scores come back as natural logarithms."""
    header: dict[str, str] = {}
    nodes: dict[int, tuple[float, str]] = {}
    links = []
    place = str(path)
    try:
        for number, line in read_lines(path):
            place = f"{path}, line {number}"
            fields = {
                _SHORT_NAMES.get(name, name): unquoted(text) for name, text in _FIELD.findall(line)
            }
            if line.startswith("#"):
                continue
            if "J" in fields:
                links.append(_link(fields, nodes, float(header.get("base", math.e))))
            elif "I" in fields:
                nodes[int(fields["I"])] = float(fields.get("t", 0)), fields.get("W", "")
            else:
                header |= fields
        place = str(path)
        if (len(nodes), len(links)) != (int(header["N"]), int(header["L"])):
            raise ValueError("it has other numbers of nodes and links than N and L")
        start = int(header.get("start", min(nodes.keys() - {link.target for link in links})))
        end = int(header.get("end", max(nodes.keys() - {link.source for link in links})))
        return WordLattice.sorted(links, start, end, {n: time for n, (time, _) in nodes.items()})
    except SonorantError:
        raise
    except (ValueError, KeyError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise SonorantError(f"{place} is not valid SLF: {cause}. Copy it again.") from error


def _link(fields: dict[str, str], nodes: dict[int, tuple[float, str]], base: float) -> WordLink:
    source, target = int(fields["S"]), int(fields["E"])
    word = fields.get("W", nodes[target][1])
    values = (float(fields.get(name, 0 if base else 1)) for name in "al")
    acoustic, lm = (value * math.log(base) if base else math.log(value) for value in values)
    return WordLink(source, target, "" if word in _NON_WORDS else word, acoustic, lm)


def write_slf(path: Path, utterance: str, lattice: WordLattice) -> None:
    write_lines(path, _lines(utterance, lattice))


def _lines(utterance: str, lattice: WordLattice) -> Iterator[str]:
    yield f"VERSION=1.0\nUTTERANCE={quoted(utterance)}"
    yield f"N={len(lattice.times)} L={len(lattice.links)}"
    yield from (f"I={n} t={time:.4f}" for n, time in enumerate(lattice.times))
    for n, (source, target, word, acoustic, lm) in enumerate(lattice.links):
        yield f"J={n} S={source} E={target} W={quoted(word or '!NULL')} a={acoustic:.3f} l={lm:.4f}"
