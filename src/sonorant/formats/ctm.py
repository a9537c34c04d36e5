"""NIST's time-marked word lists."""

from collections.abc import Iterable
from pathlib import Path

from sonorant.data.corpus import Utterance
from sonorant.data.transcript import Transcript
from sonorant.formats.files import write_lines


def write_ctm(path: Path, results: Iterable[tuple[Utterance, Transcript]]) -> None:
    """Write `recording channel start duration word confidence`, with times in the recording."""
    rows = [
        (u.recording or u.id, u.channel + 1, u.start + start, end - start, word, confidence)
        for u, said in results
        for word, (start, end), confidence in zip(
            said.words, said.word_times, said.confidences, strict=True
        )
    ]
    write_lines(path, ("{} {} {:.3f} {:.3f} {} {:.3f}".format(*row) for row in sorted(rows)))
