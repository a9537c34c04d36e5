"""NIST's time-marked word lists."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sonorant.data.corpus import Utterance
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.formats.files import write_lines
from sonorant.formats.nist.stm import nist_rows

_ALTERNATIVES = {"<ALT_BEGIN>": "{", "<ALT>": "/", "<ALT_END>": "}"}


class TimedWord(NamedTuple):
    """Times are seconds in the recording. Alternatives are one `text`, as `{ a / b c }`."""

    recording: str
    channel: str
    start: float
    length: float
    text: str
    confidence: float = 1.0


def timed_words(results: Iterable[tuple[Utterance, Transcript]]) -> Iterator[TimedWord]:
    for utterance, transcript in results:
        times = transcript.word_times.tolist()
        side = utterance.source, utterance.channel_name
        for word, (start, end), confidence in zip(
            transcript.words, times, transcript.confidences, strict=True
        ):
            rounded = round(utterance.start + start, 3), round(end - start, 3)
            yield TimedWord(*side, *rounded, word, confidence)


def write_ctm(path: Path, words: Iterable[TimedWord]) -> None:
    """Write `recording channel start duration word confidence` lines, sorted."""
    write_lines(path, ("{} {} {:.3f} {:.3f} {} {:.3f}".format(*word) for word in sorted(words)))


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
