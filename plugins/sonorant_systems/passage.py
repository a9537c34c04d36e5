"""A recording with its transcript, as the searches for anchors and gaps see it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch, frames_in
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import SILENCE, word_labels
from sonorant.interfaces.acoustics import AcousticModel
from sonorant_systems.acoustics import Acoustics


@dataclass(frozen=True)
class Passage:
    """The front end's (T, D) `frames`, `shift` seconds apart, and the lexicon's (W,) `words`."""

    utterance: Utterance
    frames: Array
    shift: float
    words: Array
    lexicon: Lexicon
    acoustics: Acoustics

    @property
    def model(self) -> AcousticModel:
        """A model of unadapted frames. Adapting must wait until the right words are known."""
        return self.acoustics.unadapted

    def frames_in(self, seconds: float) -> int:
        return frames_in(seconds, self.shift)

    def batch(self, parts: Sequence[Array]) -> Batch:
        """Return parts of `frames` as the utterances of one speaker."""
        return Batch.join([self.utterance] * len(parts), parts, self.shift)

    def transformed(self, part: Array) -> Array:
        """Return a part of `frames` as `model` takes it, normalised by itself."""
        return self.acoustics.transform(self.batch([part])).frames


def numbered_lexicon(lexicon: Lexicon, words: Array) -> Lexicon:
    """Return a lexicon in which the word named "n" sounds as `words[n]` does, even if unknown."""
    variants = [lexicon.variants(word) for word in (0, *words)]
    chosen = [variant for of_word in variants for variant in of_word]
    labels = [lexicon.labels_of(variant) for variant in chosen]
    return Lexicon(
        (lexicon.words[0], *map(str, range(len(words)))),
        lexicon.phones,
        offsets_of(map(len, variants)),
        offsets_of(map(len, labels)),
        np.concatenate(labels),
        lexicon.probabilities[chosen],
    )


def with_pause_word(lexicon: Lexicon, length: int) -> Lexicon:
    """Add to a `numbered_lexicon` a next word, which is `length` phones of silence."""
    return Lexicon(
        (*lexicon.words, str(len(lexicon.words) - 1)),
        lexicon.phones,
        np.append(lexicon.first_variant, lexicon.first_variant[-1] + 1),
        np.append(lexicon.first_label, lexicon.first_label[-1] + length),
        np.append(lexicon.labels, np.array(word_labels([SILENCE] * length), np.int32)),
        np.append(lexicon.probabilities, np.float32(1)),
    )


def word_numbers(names: Sequence[str]) -> Array:
    """Return the numbers that name words of a `numbered_lexicon`."""
    return np.array([int(name) for name in names], int)


def information(words: Array) -> Array:
    """Return how surprising each of a text's word numbers is in that text, in nats.

    Each tells at least one, since even in a text of one word a long run shows what is being said.
    """
    return np.maximum(-np.log(np.bincount(words)[words] / len(words)), 1.0)
