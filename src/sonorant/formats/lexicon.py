"""Pronunciation dictionaries in the styles of Kaldi, CMUdict, Sphinx, HTK and MFA."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.words import SENTENCE_END, SENTENCE_START
from sonorant.errors import SonorantError
from sonorant.formats.files import FENCE, read_lines

_MOST_FAULTS = 100
_PAUSE_COLUMNS = 3  # MFA and Kaldi may follow a probability with these, which concern pauses.
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r"^(;;|//|#(?!\d+\s)).*|\s#(\s.*)?$")
_RESERVED = re.compile(r"<eps>|#\d+")
_DECIMAL = re.compile(r"-?\d*[.,]\d+(e[-+]?\d+)?|\de-\d+", re.IGNORECASE)
_HTK_OUTPUT = re.compile(r"(\S+)\s+\[([^\[\]]*)\]\s+([^\[\s].*)")
_HTK_QUOTED = re.compile(r'"([^"\s][^"\t]*)(?<=\S)"(\s+\S.*)')
_NUMBER_COLUMN = re.compile(r"[^\t]+\t.* \S+ *\t+(\d[\d.,]*)")
_HTK_ESCAPE = re.compile(r"""\\(?=['"])""")
_NOT_WORDS = (SENTENCE_START, SENTENCE_END, "<eps>")


class _Row(NamedTuple):
    """A line's number, its fields, and how many of those come before its first tab, if any."""

    number: int
    fields: list[str]
    before_tab: int
    ends_with_column: bool  # whether a tab parts a final number from phones that spaces part


class _Style(NamedTuple):
    """What the whole file shows about lines that could be read in two ways."""

    all_weighted: bool
    all_tabbed: bool
    phones: set[str]


def uncommented_lines(path: Path) -> list[tuple[int, str]]:
    """Return the number and text of each line that has more than a comment."""
    lines = ((number, _COMMENT.sub("", line).strip()) for number, line in read_lines(path))
    return [(number, line) for number, line in lines if line and not line.startswith(FENCE)]


def read_lexicon(path: Path, phones: Sequence[str] | None = None) -> Lexicon:
    """Read `word [probability] phone...` lines. `phones` is a trained model's list, to be kept.

    A headword of several words ends at a tab, and is stored with `_` in place of its spaces.
    """
    rows = [row for number, line in uncommented_lines(path) if (row := _row(number, line))]
    style = _style(rows)
    entries, faults = [], []
    for row in rows:
        try:
            entries.append(_entry(row, style))
        except SonorantError as error:
            faults.append(SonorantError(f"{path}, line {row.number}: {error}"))
    for later in faults[1:_MOST_FAULTS]:
        faults[0].add_note(str(later))
    if faults:
        raise faults[0]
    if not entries:
        raise SonorantError(f"{path} has no words. Give one `word phone phone ...` on each line.")
    try:
        return Lexicon.build(entries, phones)
    except SonorantError as error:
        raise SonorantError(f"{path}: {error}") from error


def _row(number: int, line: str) -> _Row | None:
    """Split a line, without HTK's output symbol. Return None if it is not for a spoken word."""
    if match := _HTK_QUOTED.fullmatch(line):
        line = "_".join(match[1].split()) + match[2]
    if "[" in line and (match := _HTK_OUTPUT.fullmatch(line)):
        word, output_symbol, pronunciation = match.groups()
        if not output_symbol:  # HTK prints nothing for such a word, as for SENT-END.
            return None
        line = f"{word} {pronunciation}"
    fields = line.split()
    before_tab = len(line.partition("\t")[0].split()) if "\t" in line else 0
    ends_with_column = line.count("\t") > 1 and bool(_NUMBER_COLUMN.fullmatch(line))
    return None if fields[0] in _NOT_WORDS else _Row(number, fields, before_tab, ends_with_column)


def _style(rows: Sequence[_Row]) -> _Style:
    phones = {row.fields[-1] for row in rows}
    for row in rows:
        phones.update(dropwhile(_is_number, row.fields[row.before_tab or 1 :]))
    return _Style(
        all(len(row.fields) > 2 and _is_probability(row.fields[1]) for row in rows),
        all(row.before_tab for row in rows),
        phones,
    )


def _entry(row: _Row, style: _Style) -> Pronunciation:
    length = _headword_length(row, style)
    word = _VARIANT.sub("", "_".join(row.fields[:length]))
    columns = row.fields[length:]
    count = _number_count(columns, style)
    phones = tuple(columns[count:])
    probability = float(columns[0].replace(",", ".")) if count else 1.0
    if not phones:
        raise SonorantError(f"'{word}' has no phones. Put them after it, separated by spaces.")
    if row.ends_with_column and len(phones) > 1:
        raise SonorantError(
            f"the column '{phones[-1]}' follows the phones. Remove it if it is a count. If it is a "
            "tone, put a space before it in place of the tab."
        )
    if reserved := next(filter(_RESERVED.fullmatch, (word, *phones)), None):
        raise SonorantError(f"'{reserved}' is a reserved symbol. Rename or remove it.")
    if not 0 < probability <= 1:
        raise SonorantError(f"the probability {columns[0]} must be above 0 and at most 1.")
    return Pronunciation(_HTK_ESCAPE.sub("", word), phones, probability)


def _headword_length(row: _Row, style: _Style) -> int:
    """Count the fields before a tab, unless it is a stray one among numbers or phones."""
    if row.before_tab < 2 or style.all_weighted or _DECIMAL.fullmatch(row.fields[1]):
        return 1
    before, after = row.fields[1 : row.before_tab], row.fields[row.before_tab :]
    # A phrase such as `vitamin K` has enough phones for its first word, and its last is among them.
    has_enough = len(after) >= len(row.fields[0])
    if style.phones.issuperset(before):
        is_phrase = style.all_tabbed and has_enough and before[-1] in after
    else:
        is_phrase = has_enough or not (row.fields[0].islower() and "".join(before).isupper())
    return row.before_tab if is_phrase else 1


def _number_count(columns: Sequence[str], style: _Style) -> int:
    """Count the numbers before the phones. Digits are phones in X-SAMPA, and may be tones."""
    if not columns or not _is_probability(columns[0]):
        return 0
    numbers = columns[: 1 + _PAUSE_COLUMNS]
    has_pause_columns = len(columns) > len(numbers) and all(map(_is_number, numbers))
    if has_pause_columns and not style.phones.issuperset(numbers):
        return len(numbers)
    count = 1
    while count < len(columns) and _DECIMAL.fullmatch(columns[count]):
        count += 1
    is_phone = columns[0] == "1" and "1" in style.phones and not style.all_weighted and count == 1
    return 0 if is_phone else count


def _is_probability(field: str) -> bool:
    return field == "1" or bool(_DECIMAL.fullmatch(field))


def _is_number(field: str) -> bool:
    return field.isdecimal() or bool(_DECIMAL.fullmatch(field))
