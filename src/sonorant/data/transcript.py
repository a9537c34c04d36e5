"""What a recogniser says of an utterance."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sonorant import registry
from sonorant.arguments import checked
from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START, word_spans
from sonorant.data.corpus import Utterance
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.phones import PAUSE, WORD_POSITIONS, ends_word, starts_word
from sonorant.data.tiers import Interval


@dataclass(frozen=True)
class Unspoken:
    """A run of a reference's `words` that were not spoken. The first has the index `position`.

    It would have stood at `time`, in seconds from the start of the utterance.
    """

    position: int
    words: tuple[str, ...]
    time: float


@dataclass(frozen=True)
class Transcript:
    """A ranked N-best list, the weights that ranked it, and the seconds between its frames.

    `posteriors` are those of the first hypothesis's words, where a lattice gave them. `steps` has
    the (F, 2) HMM step and tied state of each frame of the `lattice`'s links, or else of the first
    hypothesis. An alignment's `doubt` is above 1 if its words are probably not what was said,
    in the second that starts at `doubt_at`.

    The boundary before frame t lies at `offset + t * shift` seconds, midway between two frames'
    centres, and the utterance lasts `duration` seconds. `exact_times` are the (N, 2) start and end
    of each of the `phone_segments` in seconds, where they are known more finely than by frames.

    An alignment may skip what its reference and its speech do not share. `reference_positions`
    then has the index in the reference of each of the `words`, and `unspoken` has the rest.
    `untranscribed` has the start and end in seconds of each stretch of speech that has no text.
    Such a stretch lies within a pause of the `phone_segments`, and its `steps` are that pause's.

    `phone_names` are the lexicon's phones, and `utterance` tells where any audio file is.
    """

    nbest: NBest
    weights: Weights
    shift: float
    posteriors: Array | None = None
    lattice: Lattice | None = None
    steps: Array | None = None
    doubt: float = 0.0
    doubt_at: float = 0.0
    offset: float = 0.0
    duration: float | None = None
    exact_times: Array | None = None
    reference_positions: tuple[int, ...] | None = None
    unspoken: tuple[Unspoken, ...] = ()
    untranscribed: tuple[tuple[float, float], ...] = ()
    phone_names: tuple[str, ...] = ()
    utterance: Utterance | None = None

    def __repr__(self) -> str:
        text = self.text if len(self.text) <= 200 else f"{self.text[:200]}…"
        return f"Transcript({text!r}, words={len(self.words)}, seconds={self.seconds:.2f})"

    @classmethod
    def joined(cls, parts: Sequence[tuple[float, "Transcript"]], seconds: float) -> "Transcript":
        """Return one hypothesis of `seconds`, from the best of pieces that start at given times."""
        ordered = sorted(parts, key=lambda part: part[0])
        pieces = [piece for _, piece in ordered]
        first = pieces[0]
        segments = np.vstack(
            [
                piece.phone_segments + round(at / first.shift) * np.array([0, 1, 1])
                for at, piece in ordered
            ]
        )
        times = np.vstack([at + piece.phone_times for at, piece in ordered])
        if times[-1, 1] < seconds:
            last_frame = max(segments[-1, END], round(seconds / first.shift))
            segments = np.vstack([segments, [PAUSE, segments[-1, END], last_frame]])
            times = np.vstack([times, [times[-1, 1], seconds]])
        scores = {
            name: np.sum([piece.nbest.scores[name][:1] for piece in pieces], axis=0)
            for name in first.nbest.scores
        }
        words = tuple(word for piece in pieces for word in piece.words)
        return cls(
            NBest((words,), scores, segments, np.array([0, len(segments)])),
            first.weights,
            first.shift,
            np.concatenate([piece.confidences for piece in pieces]) / (1 - UNLISTED),
            offset=first.offset,
            duration=seconds,
            exact_times=times,
            phone_names=first.phone_names,
        )

    def timed(self, first_centre: float, duration: float | None) -> "Transcript":
        """Return it with the centre of its first frame and its utterance's length, in seconds."""
        offset = first_centre - self.shift / 2
        doubt_at = self.doubt_at + offset - self.offset if self.doubt_at else 0.0
        timed = replace(self, offset=offset, duration=duration, doubt_at=doubt_at)

        def moved(time: float) -> float:
            frame = np.rint((time - self.offset) / self.shift) if time else np.zeros(())
            return float(timed.seconds_at(frame))

        return replace(
            timed,
            unspoken=tuple(replace(run, time=moved(run.time)) for run in self.unspoken),
            untranscribed=tuple((moved(start), moved(end)) for start, end in self.untranscribed),
        )

    def seconds_at(self, frames: Array) -> Array:
        """Return the time of the boundary before each of `frames`.

        The first and last boundaries are the utterance's ends.
        """
        times = np.clip(self.offset + frames * self.shift, 0.0, self.seconds)
        is_last = frames >= self.phone_segments[-1, END]
        return np.where(frames <= 0, 0.0, np.where(is_last, self.seconds, times))

    @property
    def seconds(self) -> float:
        """The utterance's length. Without its audio, that is where the last frame's window ends."""
        if self.duration is not None:
            return self.duration
        return float(self.phone_segments[-1, END] * self.shift + 2 * self.offset)

    @property
    def words(self) -> tuple[str, ...]:
        return self.nbest.words[0]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def word_times(self) -> Array:
        """The (W, 2) start and end of each word, in seconds from the start of the utterance."""
        labels, times = self.phone_segments[:, LABEL], self.phone_times
        return np.column_stack([times[starts_word(labels), 0], times[ends_word(labels), 1]])

    @cached_property
    def phone_times(self) -> Array:
        """The (N, 2) start and end of each of the `phone_segments`, likewise."""
        if self.exact_times is not None:
            return self.exact_times
        return self.seconds_at(self.phone_segments[:, START:])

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
        times = (start + self.phone_times).round(4).tolist()
        pairs = zip(times, self.phone_segments[:, LABEL].tolist(), strict=True)
        return [
            Interval(a, b, phones[n // WORD_POSITIONS])
            for (a, b), n in pairs
            if n != PAUSE or (pauses and a < b)
        ]

    def word_records(self) -> list[dict[str, Any]]:
        """Return each `word`, `start`, `end` and `confidence`, as rows for a DataFrame."""
        return list(registry.command("word-records")(self))

    def phone_records(self) -> list[dict[str, Any]]:
        """Return each `phone`, `start` and `end`, with its `word`, `word_index`, `confidence`."""
        return list(registry.command("phone-records")(self))

    @checked
    def plot(
        self,
        audio: Array | str | os.PathLike[str] | None = None,
        rate: int | None = None,
        *,
        start: float = 0.0,
        end: float | None = None,
        ax: Any = None,
    ) -> Any:
        """Draw the words and phones over a spectrogram, and return matplotlib's axes.

        Unless the transcript came from a file, give its `audio`: a path, or samples at `rate` Hz.
        The picture runs from `start` to `end` seconds, or for at most 30.
        """
        return registry.command("plot")(self, audio, rate, start, end, ax)

    @property
    def confidences(self) -> Array:
        """The probability that each word is right.

        It is the posterior of the hypotheses that have the same word over its middle. A search
        cannot keep every rival, so a little probability is kept back for those that it lost.
        """
        if self.posteriors is not None:
            return (1 - UNLISTED) * self.posteriors
        if len(self.nbest) == 1:
            return np.full(len(self.words), 1 - UNLISTED)
        spans = word_spans(self.nbest.segments)
        owners = np.repeat(np.arange(len(self.nbest)), self.nbest.lengths)
        words = np.array([word for words in self.nbest.words for word in words])
        middles = spans[: len(self.words)].mean(axis=1, keepdims=True)
        agree = (spans[:, 0] <= middles) & (middles < spans[:, 1])
        agree &= words == words[: len(self.words), None]
        return (1 - UNLISTED) * (agree @ self.nbest.posteriors(self.weights)[owners])


UNLISTED = 0.01
