"""NIST's time-marked word lists."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sonorant.data.corpus import Utterance
from sonorant.data.transcript import Transcript
from sonorant.formats.files import write_lines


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
            # Both ends are rounded first, so that neighbours still meet.
            first, last = round(utterance.start + start, 3), round(utterance.start + end, 3)
            yield TimedWord(*side, first, round(last - first, 3), word, confidence)


def write_ctm(path: Path, words: Iterable[TimedWord]) -> None:
    """Write `recording channel start duration word confidence` lines, sorted."""
    write_lines(path, ("{} {} {:.3f} {:.3f} {} {:.3f}".format(*word) for word in sorted(words)))
