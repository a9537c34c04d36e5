"""A transcript's words and phones as rows of a table, with times from the utterance's start."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sonorant.data.alignment import LABEL
from sonorant.data.phones import PAUSE, starts_word
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError


def word_records(transcript: Transcript) -> Iterator[dict[str, Any]]:
    confidences = transcript.confidences.tolist()
    for word, confidence in zip(transcript.word_intervals(), confidences, strict=True):
        yield {"word": word.text, "start": word.start, "end": word.end, "confidence": confidence}


def phone_records(transcript: Transcript) -> Iterator[dict[str, Any]]:
    """Pauses are left out, and a phone has the confidence of its word."""
    if transcript.words and not transcript.phone_names:
        raise SonorantError("This transcript has no names for its phones. Use `word_records`.")
    labels = transcript.phone_segments[:, LABEL]
    word_indices = (np.cumsum(starts_word(labels[labels != PAUSE])) - 1).tolist()
    confidences = transcript.confidences.tolist()
    phones = transcript.phone_intervals(transcript.phone_names)
    for phone, index in zip(phones, word_indices, strict=True):
        yield {
            "phone": phone.text,
            "start": phone.start,
            "end": phone.end,
            "word": transcript.words[index],
            "word_index": index,
            "confidence": confidences[index],
        }
