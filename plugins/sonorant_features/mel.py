"""The front end that all extractors share: samples to frames to mel band energies."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import scipy.fft

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.htk_features import TICKS
from sonorant.numerics import kernel
from sonorant.options import option

_BLOCK = 256  # frames at a time: their spectra stay in the processor's cache


@dataclass(frozen=True)
class MelAnalysis:
    """Short-time analysis into triangular bands that are evenly spaced in mels."""

    window_ms: float = option(
        25.0, "frame length; longer resolves pitch, not bursts", above=0, most=1000
    )
    shift_ms: float = option(10.0, "time between frames", above=0, most=1000)
    window: Literal["povey", "hamming", "rectangular"] = option("povey", "taper of each frame")
    preemphasis: float = option(0.97, "high-frequency boost; 0 is none", least=0, most=1)
    remove_dc: bool = option(True, "subtract each frame's mean")
    bands: int = option(23, "number of mel filters", least=2, most=1000)
    low_hz: float = option(20.0, "lower edge of the first filter", least=0)
    high_hz: float | None = option(None, "upper edge; auto is half the sample rate", above=0)
    power: bool = option(True, "sum the power spectrum, rather than the magnitude")
    floor: float = option(1.0, "least band energy, so that digital silence is finite", above=0)
    raw_energy: bool = option(True, "measure frame energy before pre-emphasis and taper")
    double_fft: bool = option(False, "pad frames to twice the usual FFT size")
    warp: float = option(1.0, "vocal tract length factor, applied as in HTK", least=0.5, most=2)
    warp_hz: tuple[float, float] = option((100.0, 3500.0), "range of linear warping", least=0)
    htk_edges: bool = option(False, "round the sample period and the pass band as HTK does")

    def sizes(self, rate: int) -> tuple[int, int, int]:
        """Return the window, the shift and the FFT size, in samples."""
        length, shift = (int(rate * ms / 1000 + 1e-6) for ms in (self.window_ms, self.shift_ms))
        if length < 2 or shift < 1:
            raise SonorantError(f"The window or shift is too short for {rate} Hz. Raise it.")
        return length, shift, (1 << (length - 1).bit_length()) * (2 if self.double_fft else 1)

    def analyse(self, samples: Array, rate: int) -> tuple[Array, Array]:
        """Return (T, bands) band energies and (T,) frame energies. Only whole frames count."""
        length, shift, size = self.sizes(rate)
        count = max(0, (len(samples) - length) // shift + 1)
        samples = np.ascontiguousarray(samples, np.float32)
        taper, filters = _taper(self.window, length), _filters(self, rate)
        bands, energies = np.empty((count, self.bands), np.float32), np.empty(count, np.float32)
        padded = np.zeros((min(count, _BLOCK), size), np.float32)
        for first in range(0, count, _BLOCK):
            rows, frames = slice(first, first + _BLOCK), padded[: count - first]
            shaping = np.float32(self.preemphasis), self.remove_dc, self.raw_energy
            _cut_frames(samples[first * shift :], shift, taper, *shaping, frames, energies[rows])
            power = _squared_magnitudes(scipy.fft.rfft(frames).view(np.float32))
            np.matmul(power if self.power else np.sqrt(power), filters, out=bands[rows])
        return np.maximum(bands, np.float32(self.floor), out=bands), energies

    def filter_rate(self, rate: int) -> float:
        return TICKS / (TICKS // rate) if self.htk_edges else rate

    def edges_hz(self, rate: int) -> Array:
        """Return the lower edge, the centre of each band, and the upper edge."""
        low, high = self.low_hz, self.high_hz or self.filter_rate(rate) / 2
        if not low < high <= self.filter_rate(rate) / 2:
            raise SonorantError(
                f"Filters from {low:g} to {high:g} Hz do not fit audio sampled at {rate} Hz. "
                "Keep them under half the sample rate."
            )
        edges = 700 * np.expm1(np.linspace(_mel(low), _mel(high), self.bands + 2) / 1127)
        if self.warp == 1:
            return edges
        knees = np.array(self.warp_hz) * 2 / (1 + 1 / self.warp)
        if not 0 < knees[0] < knees[1] < high * min(1, self.warp):
            raise SonorantError(f"The warping cut-offs must rise, and lie inside 0 to {high:g} Hz.")
        return np.interp(edges, [low, *knees, high], [low, *knees / self.warp, high])


def _mel(hz: Array | float) -> Array:
    return 1127 * np.log1p(np.asarray(hz) / 700)


@lru_cache(64)
def _taper(window: str, length: int) -> Array:
    shapes = {
        "povey": np.hanning(length).clip(0) ** 0.85,
        "hamming": np.hamming(length),
        "rectangular": np.ones(length),
    }
    return shapes[window].astype(np.float32)


@lru_cache(64)
def _filters(analysis: MelAnalysis, rate: int) -> Array:
    """Return the (FFT bins, bands) weights."""
    size = analysis.sizes(rate)[2]
    step = analysis.filter_rate(rate) / size
    hz, edges_hz = step * np.arange(size // 2 + 1), analysis.edges_hz(rate)
    mels, edges = _mel(hz)[:, None], _mel(edges_hz)
    rising = (mels - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - mels) / (edges[2:] - edges[1:-1])
    weights = np.minimum(rising, falling).clip(0)
    if analysis.htk_edges:  # HTK drops the bins within half a step of either edge
        weights[(hz <= edges_hz[0] + step / 2) | (hz > edges_hz[-1] - step / 2)] = 0
    return weights.astype(np.float32)


@kernel
def _cut_frames(
    samples: Array,
    shift: int,
    taper: Array,
    preemphasis: np.float32,
    remove_dc: bool,
    raw_energy: bool,
    frames: Array,
    energies: Array,
) -> None:
    """Put a shaped frame at the start of each row of `frames`, and its energy in `energies`."""
    length = len(taper)
    for t in range(len(frames)):
        source, frame = samples[t * shift : t * shift + length], frames[t]
        mean, raw, shaped = np.float32(0), np.float32(0), np.float32(0)
        if remove_dc:
            for n in range(length):
                mean += source[n]
            mean /= np.float32(length)
        frame[0] = (source[0] - mean) * (1 - preemphasis) * taper[0]
        for n in range(length - 1):
            emphasised = (source[n + 1] - mean) - preemphasis * (source[n] - mean)
            frame[n + 1] = emphasised * taper[n + 1]
        for n in range(length):
            raw += (source[n] - mean) * (source[n] - mean)
            shaped += frame[n] * frame[n]
        energies[t] = raw if raw_energy else shaped


@kernel
def _squared_magnitudes(pairs: Array) -> Array:
    power = np.empty((len(pairs), pairs.shape[1] // 2), np.float32)
    for t in range(len(power)):
        for k in range(power.shape[1]):
            power[t, k] = pairs[t, 2 * k] ** 2 + pairs[t, 2 * k + 1] ** 2
    return power
