"""Files of transcripts: Kaldi's `text`, NIST's and Sphinx's `trn`, and HTK's MLF."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sonorant.formats.files import FENCE, read_lines, write_lines
from sonorant.formats.htk import labels as htk_labels
from sonorant.formats.table import table_of_lines, table_of_rows

# Sphinx writes a hypothesis's score after its id.
_TRN = re.compile(r"(.*)\(([^\s()]+)(?:\s+-?\d+(?:\.\d+)?)?\s*\)")


class Transcripts(NamedTuple):
    """The tokens of each utterance by its id, and whether the file has NIST's form `trn`."""

    tokens: dict[str, tuple[str, ...]]
    is_trn: bool = False


def read_transcripts(path: Path) -> dict[str, tuple[str, ...]]:
    """Return the tokens of each utterance in a file of any form, by its id."""
    return read_transcript_file(path).tokens


def read_transcript_file(path: Path, ids: Container[str] = ()) -> Transcripts:
    """Read Kaldi's `id words` lines, NIST's and Sphinx's `words (id)`, or an MLF.

    `ids` are those expected, which settle how many of its folders name a file in an MLF.
    """
    lines = [(number, line) for number, line in read_lines(path) if not line.startswith(FENCE)]
    if lines and lines[0][1] == htk_labels.HEADING:
        files = htk_labels.read_mlf(path, ids)
        return Transcripts({key: tuple(x.text for x in labels) for key, labels in files.items()})
    trn_rows = _trn_rows(lines)
    table = table_of_rows(path, trn_rows) if trn_rows else table_of_lines(path, lines)
    return Transcripts({key: tuple(text.split()) for key, text in table.items()}, bool(trn_rows))


def write_transcripts(path: Path, transcripts: Mapping[str, Sequence[str]]) -> None:
    write_lines(path, (" ".join([key, *transcripts[key]]) for key in sorted(transcripts)))


def _trn_rows(lines: Iterable[tuple[int, str]]) -> list[tuple[int, str, str]]:
    """Return the number, id and text of each line, or nothing unless all end with an id."""
    rows = []
    for number, line in lines:
        if not line.startswith(";;"):
            if not (match := _TRN.fullmatch(line)):
                return []
            rows.append((number, match[2], match[1]))
    # Lines such as `utt1 yes (laughs)` are Kaldi's, and end with a note.
    are_notes = all(key.isalpha() and re.match(r"\S*\d", text) for _, key, text in rows)
    return [] if are_notes else rows
