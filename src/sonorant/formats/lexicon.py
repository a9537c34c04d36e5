"""Pronunciation dictionaries in the styles of Kaldi, CMUdict and Sphinx."""

import re
from collections.abc import Sequence
from pathlib import Path

from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.words import SENTENCE_END, SENTENCE_START
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines

_LISTED = 100  # faults
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r"^(;;|//|#(?!\d+\s)).*|\s#(\s.*)?$")
_RESERVED = re.compile(r"<eps>|#\d+")
_DECIMAL = re.compile(r"-?\d*[.,]\d+(e-?\d+)?|\de-\d+", re.IGNORECASE)


def typed_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Return the number and fields of each line that has more than a comment."""
    lines = ((number, _COMMENT.sub("", line).split()) for number, line in read_lines(path))
    return [(number, fields) for number, fields in lines if fields]


def read_lexicon(path: Path, phones: Sequence[str] | None = None) -> Lexicon:
    """Read `word [probability] phone...` lines. `phones` is a trained model's list, to be kept."""
    rows, entries, faults = typed_rows(path), [], []
    # A bare 1 could be a phone's name, so it is a probability only if every line has one.
    weighted = all(len(f) > 2 and (f[1] == "1" or _DECIMAL.fullmatch(f[1])) for _, f in rows)
    for number, fields in rows:
        try:
            entries.append(_entry(fields, weighted, f"{path}, line {number}"))
        except SonorantError as error:
            faults.append(error)
    for later in faults[1:_LISTED]:
        faults[0].add_note(str(later))
    if faults:
        raise faults[0]
    entries = [entry for entry in entries if entry.word not in (SENTENCE_START, SENTENCE_END)]
    if not entries:
        raise SonorantError(f"{path} has no words. Give one `word phone phone ...` on each line.")
    try:
        return Lexicon.build(entries, phones)
    except SonorantError as error:
        raise SonorantError(f"{path}: {error}") from error


def _entry(fields: list[str], weighted: bool, place: str) -> Pronunciation:
    word, *phones = fields
    numbers = [phones.pop(0)] if weighted else []
    while phones and _DECIMAL.fullmatch(phones[0]):  # any after the first concern pauses
        numbers.append(phones.pop(0))
    probability = float(numbers[0].replace(",", ".")) if numbers else 1.0
    if not phones:
        raise SonorantError(
            f"{place}: '{word}' has no phones. Put them after the word, separated by spaces."
        )
    if reserved := next((name for name in fields if _RESERVED.fullmatch(name)), None):
        raise SonorantError(f"{place}: '{reserved}' is a reserved symbol. Rename or remove it.")
    if not 0 < probability <= 1:
        raise SonorantError(f"{place}: the probability {numbers[0]} must be above 0 and at most 1.")
    return Pronunciation(_VARIANT.sub("", word), tuple(phones), probability)
