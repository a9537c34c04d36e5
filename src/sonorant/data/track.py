"""Articulograph tracks, and speech that was recorded with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sonorant.data import Array

_SKIPPED = 1.75  # a step of this many usual ones means that rows were dropped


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
        own = self.times
        return np.column_stack([np.interp(times, own, v, outside, outside) for v in self.values.T])

    def with_channels(self, channels: Sequence[str]) -> "Track":
        """Return the named channels. One that is absent is all gap."""
        columns, gap = dict(zip(self.channels, self.values.T, strict=True)), self.times * np.nan
        values = np.column_stack([columns.get(name, gap) for name in channels])
        return replace(self, values=values, channels=tuple(channels))

    def bridged(self, longest: float = np.inf) -> "Track":
        """Interpolate across the gaps that last at most `longest` seconds."""
        values, rows = self.values.copy(), np.arange(len(self.values))
        for column in values.T:
            if len(known := np.flatnonzero(~np.isnan(column))):
                lengths = np.diff([-1, *known, len(rows)])[np.searchsorted(known, rows)] - 1
                short = np.isnan(column) & (lengths <= longest * self.rate)
                column[short] = np.interp(rows[short], known, column[known])
        return replace(self, values=values)

    def low_passed(self, hz: float) -> "Track":
        """Filter forwards and backwards with a second-order Butterworth filter. Gaps stay."""
        from scipy import signal

        if hz >= 0.49 * self.rate:
            return self
        padding = min(len(self.values) - 1, round(2 * self.rate / hz))
        whole = self.bridged().values if np.isnan(self.values).any() else self.values
        smooth = signal.filtfilt(*signal.butter(2, hz, fs=self.rate), whole, 0, "even", padding)
        return replace(self, values=np.where(np.isnan(self.values), np.nan, smooth))


class Phone(NamedTuple):
    name: str
    start: float
    end: float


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
    """One speaker's takes, divided."""

    train: list[EmaRecording]
    dev: list[EmaRecording]
    test: list[EmaRecording]


@dataclass(frozen=True)
class EmaCorpus:
    """An inversion task: each speaker's session, and the reason for each take that is left out."""

    label: str
    sessions: dict[str, Session]
    faults: dict[str, str]
