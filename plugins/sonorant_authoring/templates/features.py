"""A front end."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.options import option


@dataclass(frozen=True)
class Example:
    """Log energies of bands of equal width."""

    bands: int = option(
        16, "more resolve the spectrum better, and need more data", least=1, most=64
    )

    def extract(self, samples: Array, rate: int) -> Features:
        """Analyse float32 (N,) samples on the 16-bit scale. Too few samples give no frames."""
        length, shift = rate // 40, rate // 100
        starts = np.arange(0, len(samples) - length + 1, shift)
        windows = samples[starts[:, None] + np.arange(length)] * np.hamming(length)
        power = np.abs(np.fft.rfft(windows)) ** 2
        edges = np.arange(self.bands) * power.shape[1] // self.bands
        frames = np.log(1 + np.add.reduceat(power, edges, axis=1))
        return Features(frames.astype(np.float32), shift / rate, length / rate / 2)
