"""Filterbank, MFCC and MF-PLP features, all computed from the same mel band energies.

MFCCs are the cosine transform of the log energies (Davis and Mermelstein, IEEE TASSP 1980). PLP
weights the energies for equal loudness, compresses them, fits an all-pole model by the
Levinson-Durbin recursion, and gives that model's cepstrum (Hermansky, JASA 1990).
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.errors import SonorantError
from sonorant.numerics import kernel
from sonorant.options import option
from sonorant_features.mel import MelAnalysis


@dataclass(frozen=True)
class Filterbank(MelAnalysis):
    """Log mel band energies."""

    energy: bool = option(False, "put log frame energy first; in cepstra it replaces c0")
    energy_floor: float = option(0.0, "least frame energy, if that is above `floor`", least=0)

    def extract(self, samples: Array, rate: int) -> Features:
        bands, energies = self.analyse(samples, rate)
        frames = self.coefficients(bands, rate)
        if self.energy:
            floor = max(self.floor, self.energy_floor)
            frames = self._with_energy(frames, np.log(np.maximum(energies, floor)))
        return self.timed(frames, rate)

    def coefficients(self, bands: Array, rate: int) -> Array:
        return np.log(bands)

    def timed(self, frames: Array, rate: int) -> Features:
        """Return the (T, D) frames with their times, which are the centres of their windows."""
        length, shift, _ = self.sizes(rate)
        start = (self.first_sample(rate) + length / 2) / rate
        return Features(np.ascontiguousarray(frames, np.float32), shift / rate, start)

    def _with_energy(self, frames: Array, energy: Array) -> Array:
        return np.column_stack([energy, frames])


@dataclass(frozen=True)
class Mfcc(Filterbank):
    """Mel-frequency cepstral coefficients, with c0 first."""

    cepstra: int = option(13, "number of coefficients, counting c0", least=1, most=1000)
    lifter: float = option(22.0, "sine lifter that evens out their scales; 0 is none", least=0)

    def coefficients(self, bands: Array, rate: int) -> Array:
        if self.cepstra > self.bands + self.htk_edges:
            raise SonorantError(f"{self.bands} bands are too few for the cepstra asked. Add bands.")
        return np.log(bands) @ _liftered_dct(self.bands, self.cepstra, self.lifter)

    def _with_energy(self, frames: Array, energy: Array) -> Array:
        return np.column_stack([energy, frames[:, 1:]])


@dataclass(frozen=True)
class Plp(Mfcc):
    """Perceptual linear prediction from mel bands. c0 is the log prediction error."""

    order: int = option(12, "poles of the linear predictor", least=1, most=1000)
    compression: float = option(0.33333, "power from intensity to loudness", above=0, most=1)

    def coefficients(self, bands: Array, rate: int) -> Array:
        if self.order > self.bands:
            raise SonorantError(
                f"{self.bands} bands are too few for order {self.order}. Add bands."
            )
        loudness = (bands * _equal_loudness(self, rate)) ** np.float32(self.compression)
        predictor, error = _levinson(_inverse_dft(self.bands, self.order) @ loudness.T)
        cepstra = _predictor_cepstra(predictor, self.cepstra)
        cepstra[0] = np.log(error)
        cepstra *= _lifter(self.cepstra, self.lifter)[:, None]
        return cepstra.T.astype(np.float32, order="C")


@lru_cache(64)
def _equal_loudness(analysis: MelAnalysis, rate: int) -> Array:
    """Return Hermansky's equal-loudness curve, at the centre of each band."""
    squared = analysis.edges_hz(rate)[1:-1] ** 2
    weights = (squared / (squared + 1.6e5)) ** 2 * (squared + 1.44e6) / (squared + 9.61e6)
    return weights.astype(np.float32)


def _lifter(count: int, lifter: float) -> Array:
    return 1 + lifter / 2 * np.sin(np.pi * np.arange(count) / (lifter or 1))


@lru_cache(64)
def _liftered_dct(bands: int, count: int, lifter: float) -> Array:
    """Return the (bands, count) orthonormal cosine transform, times the lifter."""
    angles = np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count))
    basis = np.sqrt(2 / bands) * np.cos(angles)
    basis[:, 0] /= np.sqrt(2)
    return (basis * _lifter(count, lifter)).astype(np.float32)


@lru_cache(64)
def _inverse_dft(bands: int, order: int) -> Array:
    """Return the (order + 1, bands) map to autocorrelations. The edge bands are repeated."""
    padded = np.pad(np.eye(bands), ((1, 1), (0, 0)), mode="edge")
    return np.fft.irfft(padded, axis=0)[: order + 1]


@kernel
def _levinson(correlations: Array) -> tuple[Array, Array]:
    """Return (order, T) predictors and (T,) errors for (order + 1, T) autocorrelations."""
    order, frames = len(correlations) - 1, correlations.shape[1]
    predictor, earlier = np.empty((order, frames)), np.empty((order, frames))
    error = correlations[0].copy()
    for n in range(order):
        predictor, earlier = earlier, predictor
        reflection = predictor[n]
        for t in range(frames):
            reflection[t] = correlations[n + 1, t]
        for k in range(n):
            for t in range(frames):
                reflection[t] -= earlier[k, t] * correlations[n - k, t]
        for t in range(frames):
            reflection[t] /= error[t]
            error[t] *= max(1 - reflection[t] ** 2, 1e-5)
        for k in range(n):
            for t in range(frames):
                predictor[k, t] = earlier[k, t] - reflection[t] * earlier[n - 1 - k, t]
    return predictor, error


@kernel
def _predictor_cepstra(predictor: Array, count: int) -> Array:
    """Return the (count, T) cepstra of the all-pole models. c0 is left at 0."""
    order, frames = predictor.shape
    cepstra = np.zeros((count, frames))
    for n in range(1, count):
        for t in range(frames if n <= order else 0):
            cepstra[n, t] = predictor[n - 1, t]
        for k in range(max(1, n - order), n):
            for t in range(frames):
                cepstra[n, t] += k / n * cepstra[k, t] * predictor[n - k - 1, t]
    return cepstra
