"""A trained model of one speaker's articulators."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sonorant.arguments import brief_repr, checked
from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.formats import audio
from sonorant.interfaces.inversion import Inverter
from sonorant.runtime.saving import load_model, save_model


@dataclass(frozen=True)
class EmaModel:
    """Audio is analysed at `rate` Hz. Tracks come at `track_rate`, as they were measured.

    `reading` has the options that its tracks were read with, and `checksums` those of the audio
    that it learnt, by which scoring knows that audio again.
    """

    method: str
    speaker: str
    rate: int
    track_rate: float
    inverter: Inverter
    reading: dict[str, str] = field(default_factory=dict)
    checksums: tuple[int, ...] = ()

    __repr__ = brief_repr

    @property
    def channels(self) -> tuple[str, ...]:
        """The names of the tracks' columns, which any inverter shows by inverting a silence."""
        return self.inverter.invert(np.zeros(self.rate // 10, np.float32)).channels

    @classmethod
    @checked
    def load(cls, folder: str | os.PathLike[str]) -> "EmaModel":
        return load_model(Path(folder), cls)

    @checked
    def save(self, folder: str | os.PathLike[str]) -> None:
        save_model(Path(folder), self)

    @checked
    def predict(self, samples: Array, rate: int, name: str = "The audio") -> Track:
        """Return millimetres for all of (N,) samples: floats within ±1, or 16-bit integers."""
        samples = audio.scaled(samples, rate)
        track = self.inverter.invert(audio.resample(samples, rate, self.rate, name))
        times = np.arange(int(len(samples) / rate * self.track_rate + 1e-6) + 1) / self.track_rate
        return Track(track.at(times, None), track.channels, self.track_rate)
