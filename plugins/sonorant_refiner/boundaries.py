"""Boundaries with the sound around them, and the candidates for each one's true position.

Offsets and lengths count the spectrogram's steps of 2.5 ms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from sonorant.data import Array
from sonorant.data.phones import SILENCE
from sonorant.interfaces.refinement import AlignedSpeech
from sonorant_refiner.pauses import trimmed
from sonorant_refiner.spectrogram import BANDS, Spectrogram

REACH = 28
CANDIDATES = np.arange(-REACH, REACH + 1)
_SPANS = (0, 3, 8, 16)  # A candidate is described by the mean spectra between these distances.
_CENTRE = REACH + _SPANS[-1]  # frames on each side of a boundary
_LONGEST_PHONE = 60  # The far part of a longer phone says nothing about this boundary.
_PRIOR_DEVIATION = 12.0
_IMPOSSIBLE = -30.0


@dataclass(frozen=True)
class Boundaries:
    """B boundaries, each at `times` seconds, with positions that are `shifts` seconds apart.

    `sums` (B, W, BANDS) are running sums of the frames around each, so that any mean is one
    subtraction. `phones` and `lengths` (B, 2) are those of the segments on its left and right.
    """

    times: Array
    shifts: Array
    sums: Array
    phones: Array
    lengths: Array

    @classmethod
    def of(cls, speech: AlignedSpeech) -> "Boundaries":
        """Return the inner edges of the speech, with those beside pauses already trimmed."""
        spectrogram = Spectrogram.of(speech)
        edges = trimmed(spectrogram.frames, speech.phones, spectrogram.positions(speech.edges))
        centres = edges[1:-1].round().astype(int)
        running = np.pad(spectrogram.frames, ((1, 0), (0, 0))).cumsum(axis=0)
        return cls(
            spectrogram.seconds(centres),
            np.full(len(centres), spectrogram.shift),
            running[centres[:, None] + np.arange(-_CENTRE, _CENTRE + 1)],
            np.column_stack([speech.phones[:-1], speech.phones[1:]]),
            np.column_stack([centres - edges[:-2], edges[2:] - centres]).clip(min=1),
        )

    @classmethod
    def join(cls, parts: Sequence["Boundaries"]) -> "Boundaries":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def take(self, rows: Array | slice) -> "Boundaries":
        return Boundaries(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.times)

    @property
    def is_beside_pause(self) -> Array:
        return np.asarray((self.phones == SILENCE).any(axis=1))

    @property
    def near_lengths(self) -> Array:
        return np.minimum(self.lengths, _LONGEST_PHONE)

    def phone_spectra(self, near: float, far: float) -> Array:
        """Return the (B, 2, BANDS) means of both phones between two shares of their lengths."""
        first = (near * self.near_lengths).round().astype(int)
        last = np.maximum((far * self.near_lengths).round().astype(int), first + 1)
        rows, sides = np.arange(len(self))[:, None], np.array([-1, 1])
        total = self.sums[rows, _CENTRE + sides * last] - self.sums[rows, _CENTRE + sides * first]
        return total / (sides * (last - first))[:, :, None].astype(np.float32)

    def means(self, offsets: Array, first: int, last: int) -> Array:
        """Return the (B, K, BANDS) mean spectrum from `first` to `last` after each of K offsets."""
        starts, ends = (self.sums.take(_CENTRE + offsets + n, axis=1) for n in (first, last))
        return (ends - starts) / np.float32(last - first)

    def vectors(self, offsets: Array, embeddings: Array) -> Array:
        """Return float32 (B, K, F) descriptions of the candidates at K `offsets`.

        They do not show how far a candidate is from the aligner's boundary, since a scorer that
        learns from the aligner would then only copy it.
        """
        around = self.sums.take(_CENTRE + offsets[:, None] + _POINTS, axis=1)
        spectra = _LEVELS_AND_STEPS @ (around - self.sums[:, None, None, _CENTRE])
        steps = spectra[:, :, len(_SPANS) - 1 :]
        step_sizes = 1.5 * np.sqrt(np.einsum("bksd,bksd->bks", steps, steps) / BANDS)
        parts = (
            spectra.reshape(len(self), len(offsets), -1),
            step_sizes,
            self.contexts(len(offsets), embeddings),
        )
        return np.concatenate(parts, axis=2, dtype=np.float32)

    def contexts(self, count: int, embeddings: Array) -> Array:
        """Return both phones' embeddings and lengths, repeated as (B, `count`, F)."""
        log_lengths = np.log(self.lengths.clip(4, 100) / 32, dtype=np.float32)
        context = np.hstack([embeddings[self.phones].reshape(len(self), -1), log_lengths])
        return np.broadcast_to(context[:, None], (len(self), count, context.shape[1]))

    def log_priors(self, offsets: Array) -> Array:
        """Return (B, K) log priors, which favour candidates near the aligner's boundary."""
        is_outside = (offsets < 2 - self.lengths[:, :1]) | (offsets > self.lengths[:, 1:] - 2)
        return -0.5 * (offsets / _PRIOR_DEVIATION) ** 2 + _IMPOSSIBLE * is_outside

    def best_offsets(self, log_odds: Array) -> Array:
        """Return the (B,) posterior medians, given the (B, K) log odds of all the CANDIDATES.

        The median has the least expected absolute error. It is interpolated between candidates.
        """
        posteriors = softmax(log_odds)
        totals = posteriors.cumsum(axis=1)
        rows, columns = np.arange(len(self)), (totals < 0.5).sum(axis=1)
        return CANDIDATES[columns] + 0.5 - (totals[rows, columns] - 0.5) / posteriors[rows, columns]


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _levels_and_steps(points: Array) -> Array:
    """Return the matrix from running sums at `points` to each span's mean level, and its step.

    The step is the spectrum on the right less that on the left, doubled since it is the smaller.
    """
    means = np.diff(np.eye(len(points)), axis=0) / np.diff(points)[:, None]
    left, right = means[len(means) // 2 - 1 :: -1], means[len(means) // 2 :]
    return np.vstack([(left + right) / 2, 2 * (right - left)]).astype(np.float32)


_POINTS = np.union1d(np.negative(_SPANS), _SPANS)
_LEVELS_AND_STEPS = _levels_and_steps(_POINTS)
