"""A spectrogram that is fine enough in time to show bursts and the onset of voicing.

Positions count steps of about 2.5 ms. Position p is the boundary between frames p - 1 and p.
"""

from dataclasses import dataclass

import numpy as np

from sonorant import registry
from sonorant.data import Array
from sonorant.data.phones import SILENCE
from sonorant.interfaces.refinement import AlignedSpeech

BANDS = 16
MARGIN = 64  # frames that are repeated before and after the audio
DECIBEL = np.log(10) / 10 / 3  # One unit of the frames is three of natural log energy.
_WINDOW_MS, _SHIFT_MS = 10.0, 2.5
_FLOOR = np.float32(np.exp(-4))  # Detail more than 17 dB under a band's usual level is noise.


@dataclass(frozen=True)
class Spectrogram:
    """Float32 (T, BANDS) log mel energies, relative to the mean of the speech in each band."""

    frames: Array
    shift: float
    origin: float  # the time of position 0, in seconds

    @classmethod
    def of(cls, speech: AlignedSpeech) -> "Spectrogram":
        extractor = registry.create(
            "features",
            "fbank",
            window_ms=_WINDOW_MS,
            shift_ms=_SHIFT_MS,
            bands=BANDS,
            window="hanning",
        )
        missing = max(0, speech.rate // 50 - len(speech.samples))
        features = extractor.extract(np.pad(speech.samples, (0, missing)), speech.rate)
        segments = np.searchsorted(speech.edges[1:-1], features.times)
        is_speech = speech.phones[segments] != SILENCE
        level = features.frames[is_speech if is_speech.any() else ~is_speech].mean(axis=0)
        frames = np.log(np.exp(features.frames - level) + _FLOOR) / np.float32(3)
        origin = features.start - (MARGIN + 0.5) * features.shift
        return cls(np.pad(frames, ((MARGIN, MARGIN), (0, 0)), mode="edge"), features.shift, origin)

    def positions(self, seconds: Array) -> Array:
        return (seconds - self.origin) / self.shift

    def seconds(self, positions: Array) -> Array:
        return self.origin + positions * self.shift
