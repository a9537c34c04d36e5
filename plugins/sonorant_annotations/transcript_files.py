"""Reads the `.txt` or `.lab` file beside a recording, whose times and labels are not words."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sonorant.data.corpus import Utterance
from sonorant.errors import SonorantError
from sonorant.formats.audio import audio_info
from sonorant.formats.files import FENCE, read_lines
from sonorant.formats.htk.labels import SILENCES, read_words
from sonorant_annotations.turns import with_turns

_SECONDS = r"\d{1,9}[.,]\d{1,20}"
_TIMED = re.compile(rf"({_SECONDS})(\s+)({_SECONDS})(?:\s+(.*))?")
_TIMIT_RATE = 16_000


def with_transcript(utterance: Utterance, path: Path) -> Utterance:
    """Return the utterance with the tokens and turns of plain text, or of a file of labels."""
    words = read_words(path)
    utterance = replace(utterance, words=words)
    has_colon = any(":" in word or "：" in word for word in words)
    lines = [line for _, line in read_lines(path) if not line.startswith(FENCE)]
    if (labels := _labels_in_seconds(lines)) is not None:
        lines = [label for label in labels if label not in SILENCES]
        utterance = replace(utterance, words=tuple(" ".join(lines).split()))
    elif words and len(lines) == len(words) and (len(words) > 1 or lines[0] != words[0]):
        # This is one of HTK's files, with a label on each line.
        is_timed = lines[0] != words[0]
        if is_timed or not has_colon:
            return replace(utterance, words=tuple(word for word in words if word not in SILENCES))
    elif len(lines) == 1 and _starts_with_samples(utterance, words):
        return replace(utterance, words=words[2:])
    return with_turns(utterance, lines) if has_colon or len(lines) > 1 else utterance


def _labels_in_seconds(lines: list[str]) -> list[str] | None:
    """Return the labels in order of time, if each line has a start and an end, as Audacity's do."""
    rows = list[tuple[float, str]]()
    for line in lines:
        if rows and line.startswith("\\"):  # Audacity gives a label's frequencies a line.
            continue
        if not (match := _TIMED.fullmatch(line)):
            return None
        start, end = (float(time.replace(",", ".")) for time in (match[1], match[3]))
        # One line such as `2.5 3.5 metres` is speech, unless a tab shows that it is a table.
        if end < start or (len(lines) == 1 and match[2] != "\t"):
            return None
        rows.append((start, match[4] or ""))
    return [label for _, label in sorted(rows, key=lambda row: row[0])]


def _starts_with_samples(utterance: Utterance, words: tuple[str, ...]) -> bool:
    """Whether the text starts, as TIMIT's does, with 0 and about the audio's length in samples."""
    if len(words) > 2 and words[0] == "0" and re.fullmatch(r"\d{4,12}", words[1]):
        with suppress(SonorantError):
            info = audio_info(utterance)
            lengths = (info.seconds * rate for rate in (info.rate, _TIMIT_RATE))
            return any(0.8 * length < int(words[1]) < 1.2 * length for length in lengths)
    return False
