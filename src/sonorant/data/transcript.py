"""What a recogniser says of an utterance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, word_spans
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.data.tiers import Interval


@dataclass(frozen=True)
class Transcript:
    """A ranked N-best list, the weights that ranked it, and the seconds between its frames.

    `posteriors` are those of the first hypothesis's words, where a lattice gave them. `steps` has
    the (F, 2) HMM step and tied state of each frame of the `lattice`'s links, or else of the first
    hypothesis. An alignment's `doubt` is above 1 if its words are probably not what was said,
    in the second that starts at `doubt_at`.
    """

    nbest: NBest
    weights: Weights
    shift: float
    posteriors: Array | None = None
    lattice: Lattice | None = None
    steps: Array | None = None
    doubt: float = 0.0
    doubt_at: float = 0.0

    @classmethod
    def joined(cls, parts: Sequence[tuple[float, "Transcript"]], seconds: float) -> "Transcript":
        """Return one hypothesis of `seconds`, from the best of pieces that start at given times."""
        ordered, first = sorted(parts, key=lambda part: part[0]), parts[0][1]
        rows = [
            said.phone_segments + round(at / first.shift) * np.array([0, 1, 1])
            for at, said in ordered
        ]
        rows.append(np.array([[PAUSE, rows[-1][-1, END], round(seconds / first.shift)]]))
        scores = {
            name: sum(t.nbest.scores[name][:1] for _, t in parts) for name in first.nbest.scores
        }
        words = tuple(word for _, said in ordered for word in said.words)
        nbest = NBest((words,), scores, np.vstack(rows), np.array([0, sum(map(len, rows))]))  # type: ignore[arg-type]
        posteriors = np.concatenate([said.confidences for _, said in ordered]) / (1 - _UNLISTED)
        return cls(nbest, first.weights, first.shift, posteriors)

    @property
    def seconds(self) -> float:
        return float(self.phone_segments[-1, END] * self.shift)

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

    def word_intervals(self, start: float = 0.0) -> list[Interval]:
        """Return the words, with times counted from `start` seconds before the utterance."""
        times = (start + self.word_times).round(4).tolist()
        return [Interval(a, b, word) for (a, b), word in zip(times, self.words, strict=True)]

    def phone_intervals(
        self, phones: Sequence[str], start: float = 0.0, pauses: bool = False
    ) -> list[Interval]:
        """Return the phones likewise, named by the lexicon's `phones`."""
        times = (start + self.phone_segments[:, 1:] * self.shift).round(4).tolist()
        pairs = zip(times, self.phone_segments[:, 0].tolist(), strict=True)
        return [
            Interval(a, b, phones[n // WORD_POSITIONS])
            for (a, b), n in pairs
            if pauses or n != PAUSE
        ]

    @property
    def confidences(self) -> Array:
        """The probability that each word is right.

        It is the posterior of the hypotheses that have the same word over its middle. A search
        cannot keep every rival, so a little probability is kept back for those that it lost.
        """
        if self.posteriors is not None:
            return (1 - _UNLISTED) * self.posteriors
        if len(self.nbest) == 1:
            return np.full(len(self.words), 1 - _UNLISTED)
        spans = word_spans(self.nbest.segments)
        owners = np.repeat(np.arange(len(self.nbest)), self.nbest.lengths)
        words = np.array([word for words in self.nbest.words for word in words])
        middles = spans[: len(self.words)].mean(axis=1, keepdims=True)
        agree = (spans[:, 0] <= middles) & (middles < spans[:, 1])
        agree &= words == words[: len(self.words), None]
        return (1 - _UNLISTED) * (agree @ self.nbest.posteriors(self.weights)[owners])


_UNLISTED = 0.01
