"""What a recogniser says of an utterance."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import word_spans
from sonorant.data.lattice import Lattice, NBest, Weights


@dataclass(frozen=True)
class Transcript:
    """A ranked N-best list, the weights that ranked it, and the seconds between its frames.

    `posteriors` are those of the first hypothesis's words, where a lattice gave them.
    """

    nbest: NBest
    weights: Weights
    shift: float
    posteriors: Array | None = None
    lattice: Lattice | None = None

    @property
    def words(self) -> tuple[str, ...]:
        return self.nbest.words[0]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def word_times(self) -> Array:
        """The (W, 2) start and end of each word, in seconds from the start of the utterance."""
        return word_spans(self.nbest.segments_of(0)) * self.shift

    @property
    def phone_segments(self) -> Array:
        """The (N, 3) label, start frame and end frame of each phone."""
        return self.nbest.segments_of(0)

    @property
    def confidences(self) -> Array:
        """The probability that each word is right.

        It is the posterior of the hypotheses that have the same word over its middle. A search
        cannot keep every rival, so a little probability is kept back for those that it lost.
        """
        if self.posteriors is not None:
            return (1 - _UNLISTED) * self.posteriors
        spans = word_spans(self.nbest.segments)
        owners = np.repeat(np.arange(len(self.nbest)), self.nbest.lengths)
        words = np.array([word for words in self.nbest.words for word in words])
        middles = spans[: len(self.words)].mean(axis=1, keepdims=True)
        agree = (spans[:, 0] <= middles) & (middles < spans[:, 1])
        agree &= words == words[: len(self.words), None]
        return (1 - _UNLISTED) * (agree @ self.nbest.posteriors(self.weights)[owners])


_UNLISTED = 0.01
