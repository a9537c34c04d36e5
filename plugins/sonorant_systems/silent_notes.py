"""Finds the notes of a transcript, such as `(sighs)`, for which the recording has no sound.

A note is aligned as spoken noise, which must last a few frames. If nothing can be heard, it takes
those from a pause or from the word beside it, so the utterance is aligned again without it.
"""

from collections.abc import Sequence

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import LABEL, Alignment, word_spans
from sonorant.data.phones import NOISE, SILENCE, is_speech, starts_word
from sonorant.data.words import is_note
from sonorant.interfaces.acoustics import AcousticModel, scores_between

_LEAST_SECONDS = 0.1  # of sound
_MARGIN = 1.0  # In a frame with sound, the log likelihood of noise is this far above silence's.
_MOST_FRAMES = 1000  # A note that is longer surely has sound.


def silent_notes(
    words: Sequence[str], path: Alignment, model: AcousticModel, frames: Array, shift: float
) -> set[int]:
    """Return their indices in `words`, which `path` aligns with the (T, D) `frames`."""
    if not any(map(is_note, words)):
        return set()
    labels = path.segments[:, LABEL]
    is_noise = ~is_speech(labels[starts_word(labels)])
    notes = [n for n in np.flatnonzero(is_noise).tolist() if is_note(words[n])]
    spans = word_spans(path.segments)
    return {n for n in notes if _sound_frames(model, frames, *spans[n]) * shift < _LEAST_SECONDS}


def _sound_frames(model: AcousticModel, frames: Array, start: int, end: int) -> int:
    if end - start > _MOST_FRAMES:
        return end - start
    noise, silence = (
        scores_between(model, frames, start, end, np.flatnonzero(model.tree.members[phone]))
        for phone in (NOISE, SILENCE)
    )
    return int(np.count_nonzero(noise.max(axis=1) > silence.max(axis=1) + _MARGIN))
