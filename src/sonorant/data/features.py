"""Feature frames, for one utterance and for a batch of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.corpus import Utterance
from sonorant.numerics import kernel


@dataclass(frozen=True)
class Features:
    """Float32 `frames` of shape (T, D). Frame t is centred at `start + t * shift` seconds."""

    frames: Array
    shift: float
    start: float

    @property
    def times(self) -> Array:
        return self.start + self.shift * np.arange(len(self.frames))


@dataclass(frozen=True)
class Batch:
    """The frames of a few minutes of utterances, joined: the unit of parallel work.

    Utterance n has the rows `offsets[n]` to `offsets[n + 1]` of `frames`, which is float32 (T, D).
    A speaker's utterances are adjacent. `shift` is the seconds between frames.
    """

    utterances: tuple[Utterance, ...]
    frames: Array
    offsets: Array
    shift: float

    @classmethod
    def join(
        cls, utterances: Sequence[Utterance], frames: Sequence[Array], shift: float
    ) -> "Batch":
        joined = np.concatenate(frames) if frames else np.zeros((0, 0), np.float32)
        return cls(tuple(utterances), joined, offsets_of(map(len, frames)), shift)

    def __iter__(self) -> Iterator[tuple[Utterance, Array]]:
        for utterance, (start, end) in zip(self.utterances, pairwise(self.offsets), strict=True):
            yield utterance, self.frames[start:end]

    def with_frames(self, frames: Array) -> "Batch":
        return replace(self, frames=np.ascontiguousarray(frames, np.float32))

    def select(self, chosen: Sequence[bool] | Array) -> "Batch":
        """Return the utterances for which `chosen` is true."""
        mask, lengths = np.asarray(chosen, bool), np.diff(self.offsets)
        kept = tuple(u for u, keep in zip(self.utterances, mask, strict=True) if keep)
        frames = self.frames[np.repeat(mask, lengths)]
        return Batch(kept, frames, offsets_of(lengths[mask]), self.shift)

    def speaker_rows(self) -> list[slice]:
        """Return the rows of `frames` that belong to each speaker."""
        sizes = (len(list(group)) for _, group in groupby(u.voice for u in self.utterances))
        return [slice(start, end) for start, end in pairwise(self.offsets[offsets_of(sizes)])]


def neighbours(offsets: Array, lags: Array) -> Array:
    """Return the (T, L) rows at `lags` from each frame, repeating the edges of its utterance."""
    return _neighbours(np.asarray(offsets, np.int64), np.asarray(lags, np.int64))


@kernel
def _neighbours(offsets: Array, lags: Array) -> Array:
    rows = np.empty((offsets[-1], len(lags)), np.int64)
    for n in range(len(offsets) - 1):
        first, last = offsets[n], offsets[n + 1] - 1
        for t in range(first, last + 1):
            for k in range(len(lags)):
                rows[t, k] = min(max(t + lags[k], first), last)
    return rows


def frames_in(seconds: float, shift: float) -> int:
    """Return how many frames, `shift` seconds apart, last this long. There is at least one."""
    return max(1, round(seconds / shift))
