"""Gammatone cepstra: the filters of the ear and a power law, in place of mels and logs."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.options import option


@dataclass(frozen=True)
class Gammatone:
    """Cepstra of fourth-order gammatone filters, evenly spaced in equivalent bandwidths."""

    bands: int = option(32, "number of filters", least=13, most=200)
    power: float = option(1 / 15, "compression; 1/3 is loudness, and less nears a log", above=0)

    def extract(self, samples: Array, rate: int) -> Features:
        """Analyse float32 (N,) samples on the 16-bit scale. Too few samples give no frames."""
        length, shift, size = rate // 40, rate // 100, rate // 25
        rows = np.arange(0, len(samples) - length + 1, shift)[:, None] + np.arange(length)
        windows = np.diff(samples, prepend=0)[rows] * np.hamming(length)
        spectra = np.abs(np.fft.rfft(windows, size)) ** 2
        energies = spectra @ self.filters(np.fft.rfftfreq(size, 1 / rate))
        cepstra = dct((1 + energies) ** self.power / self.power, norm="ortho")[:, :13]
        return Features(cepstra.astype(np.float32), shift / rate, length / rate / 2)

    def filters(self, hz: Array) -> Array:
        """Return the (frequencies, bands) power response."""
        centres = np.geomspace(100 + 228.8, 0.95 * hz[-1] + 228.8, self.bands) - 228.8
        widths = 1.019 * 24.7 * (1 + centres / 228.8)
        return (1 + ((hz[:, None] - centres) / widths) ** 2) ** -4
