"""Articulograph tracks, and speech that was recorded with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sonorant.data import Array

# A time step of this many usual steps means that rows were dropped.
_SKIPPED = 1.75


@dataclass(frozen=True)
class Track:
    """(T, C) `values` in millimetres, NaN in gaps. Row t is at `start + t / rate` seconds."""

    values: Array
    channels: tuple[str, ...]
    rate: float
    start: float = 0.0

    @classmethod
    def from_times(cls, times: Array, values: Array, channels: Sequence[str]) -> "Track":
        """Space rows evenly, given at least two rising times. Dropped rows become gaps."""
        steps = np.diff(times)
        step = steps[steps < _SKIPPED * np.median(steps)].mean()
        rows = np.append(0, np.cumsum(np.where(steps < _SKIPPED * step, 1, np.rint(steps / step))))
        even = np.full((int(rows[-1]) + 1, len(channels)), np.nan)
        even[rows.astype(int)] = values
        return cls(even, tuple(channels), float(rows[-1] / (times[-1] - times[0])), float(times[0]))

    @property
    def times(self) -> Array:
        return self.start + np.arange(len(self.values)) / self.rate

    def at(self, times: Array, outside: float | None = np.nan) -> Array:
        """Return (N, C) values at any times. With `outside=None`, the ends are held."""
        row_times = self.times
        columns = [np.interp(times, row_times, v, outside, outside) for v in self.values.T]
        return np.column_stack(columns)

    def with_channels(self, channels: Sequence[str]) -> "Track":
        """Return the named channels. One that is absent is all gap."""
        columns = dict(zip(self.channels, self.values.T, strict=True))
        gap = np.full(len(self.values), np.nan)
        values = np.column_stack([columns.get(name, gap) for name in channels])
        return replace(self, values=values, channels=tuple(channels))


class Phone(NamedTuple):
    name: str
    start: float
    end: float


class TrackedRecording(NamedTuple):
    """Samples at `rate` Hz, as a `Recording` has them, with the track that was measured meanwhile.

    Each of any `phones` is a name, a start and an end in seconds.
    """

    samples: Array
    rate: int
    track: Track
    phones: Sequence[tuple[str, float, float]] = ()


@dataclass(frozen=True)
class EmaRecording:
    """Audio on the 16-bit scale at `rate` Hz, with its track and any phone labels.

    All share time zero. `position` is its place in the session, and `speech` the seconds between
    the silences at its ends.
    """

    id: str
    samples: Array
    rate: int
    track: Track
    phones: tuple[Phone, ...] = ()
    position: int = 0
    speech: tuple[float, float] = (0.0, np.inf)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def in_speech(self, times: Array) -> Array:
        return (self.speech[0] <= times) & (times <= self.speech[1])

    @property
    def spoken_values(self) -> Array:
        return self.track.values[self.in_speech(self.track.times)]


class Session(NamedTuple):
    """One speaker's training, development and test recordings."""

    train: list[EmaRecording]
    dev: list[EmaRecording]
    test: list[EmaRecording]


@dataclass(frozen=True)
class EmaCorpus:
    """An inversion task: each speaker's session, and why any recording is left out."""

    label: str
    sessions: dict[str, Session]
    faults: dict[str, str]
