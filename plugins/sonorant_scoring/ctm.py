"""Reads NIST's time-marked word lists, with their alternatives."""

import math
from pathlib import Path

from sonorant.errors import SonorantError
from sonorant.formats.nist.ctm import TimedWord
from sonorant.formats.nist.stm import nist_rows

_ALTERNATIVES = {"<ALT_BEGIN>": "{", "<ALT>": "/", "<ALT_END>": "}"}


def read_ctm(path: Path) -> list[TimedWord]:
    """Confidences are not read."""
    words: list[TimedWord] = []
    texts: list[str] = []  # of the alternatives that are open
    timed: list[TimedWord] = []
    for number, fields in nist_rows(path):
        if mark := _ALTERNATIVES.get("".join(fields[4:5]).upper()):
            texts.append(mark)
        else:
            timed.append(_word(fields, f"{path}, line {number}"))
            texts.append(timed[-1].text)
        is_complete = texts.count("{") <= texts.count("}") if mark else len(texts) == 1
        if is_complete:  # Alternatives take the time of the word whose middle is latest.
            latest = sorted(timed, key=lambda word: word.start + word.length / 2)[-1:]
            words += [word._replace(text=" ".join(texts)) for word in latest]
            texts, timed = [], []
    if texts:
        raise SonorantError(f"{path} ends inside an <ALT_BEGIN>. Add its <ALT_END>.")
    return words


def _word(fields: list[str], place: str) -> TimedWord:
    try:
        recording, channel, start, length, text = fields[:5]
        if not math.isfinite(float(start) + float(length)):
            raise ValueError
    except ValueError as error:
        raise SonorantError(
            f"{place}: expected a recording, a channel, a start and a duration in seconds, and a "
            f"word, but found '{' '.join(fields)[:80]}'."
        ) from error
    return TimedWord(recording, channel, float(start), float(length), text)
