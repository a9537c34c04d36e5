"""Phone labels, which join a phone with its word position, as Kaldi's _B, _I, _E and _S do.

The label is `phone * WORD_POSITIONS + position`. Positions let a context tree model word edges, and
let word times be read off any path. Label 0 is the optional silence between words.
"""

from collections.abc import Sequence

from sonorant.data import Array

OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
WORD_POSITIONS = 5

SILENCE, NOISE = 0, 1  # These are the first two phones of every lexicon.
QUIET_NAMES = ("SIL", "SPN")
PAUSE = SILENCE * WORD_POSITIONS + OUTSIDE


def word_labels(phones: Sequence[int]) -> list[int]:
    """Return the labels of one pronunciation."""
    positions = [SINGLE] if len(phones) == 1 else [BEGIN, *[INSIDE] * (len(phones) - 2), END]
    pairs = zip(phones, positions, strict=True)
    return [phone * WORD_POSITIONS + position for phone, position in pairs]


def split_into_words(labels: Array) -> list[list[int]]:
    """Return the labels of each word that starts on a path, without the pauses."""
    words: list[list[int]] = []
    for label in labels.tolist():
        if label % WORD_POSITIONS in (BEGIN, SINGLE):
            words.append([label])
        elif label != PAUSE:
            words[-1].append(label)
    return words


def is_speech(labels: Array) -> Array:
    return labels // WORD_POSITIONS > NOISE


def starts_word(labels: Array) -> Array:
    return (labels % WORD_POSITIONS == BEGIN) | (labels % WORD_POSITIONS == SINGLE)


def ends_word(labels: Array) -> Array:
    return labels % WORD_POSITIONS >= END
