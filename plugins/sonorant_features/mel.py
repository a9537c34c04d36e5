"""The front end that all extractors share: samples to frames to mel band energies.

Each frame loses its mean, is pre-emphasised and tapered, and goes through an FFT. Triangular
filters, evenly spaced in mels, then sum its spectrum. See chapter 5 of the HTK Book (Young et
al., 2006). The defaults and the handling of edges are those of Kaldi (Povey et al., 2011).
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.htk.features import TICKS
from sonorant.numerics import aligned_zeros, inner_kernel
from sonorant.options import option
from sonorant_features.fourier import LANES, power_spectra, twiddles

Window = Literal["povey", "hamming", "hanning", "sine", "blackman", "rectangular"]


@dataclass(frozen=True)
class MelAnalysis:
    """Short-time analysis into triangular bands that are evenly spaced in mels."""

    window_ms: float = option(
        25.0, "frame length; longer resolves pitch, not bursts", above=0, most=1000
    )
    shift_ms: float = option(10.0, "time between frames", above=0, most=1000)
    window: Window = option("povey", "taper of each frame")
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
    snip_edges: bool = option(True, "use whole frames only; false mirrors the audio at its ends")
    blackman_coefficient: float = option(0.42, "constant term of that window", least=0, most=1)

    @property
    def reach_ms(self) -> float:
        return self.window_ms / 2

    def sizes(self, rate: int) -> tuple[int, int, int]:
        """Return the window, the shift and the FFT size, in samples."""
        length, shift = (int(rate * ms / 1000 + 1e-6) for ms in (self.window_ms, self.shift_ms))
        if length < 2 or shift < 1:
            raise SonorantError(f"The window or shift is too short for {rate} Hz. Raise it.")
        return length, shift, (1 << (length - 1).bit_length()) * (2 if self.double_fft else 1)

    def first_sample(self, rate: int) -> int:
        """Return the sample at which the first frame starts, which may lie before the audio."""
        length, shift, _ = self.sizes(rate)
        return 0 if self.snip_edges else shift // 2 - length // 2

    def analyse(self, samples: Array, rate: int) -> tuple[Array, Array]:
        """Return (T, bands) band energies and (T,) frame energies."""
        length, shift, size = self.sizes(rate)
        samples, count = self._framed_samples(samples, rate)
        windowing = _Windowing(
            shift,
            _taper(self.window, length, self.blackman_coefficient),
            np.float32(self.preemphasis),
            self.remove_dc,
            self.raw_energy,
        )
        bands, energies = np.empty((count, self.bands), np.float32), np.empty(count, np.float32)
        weighting = twiddles(size), self.power, *_filters(self, rate)
        space = aligned_zeros(3 * (size + 1) * LANES).reshape(3, -1)
        _analyse(samples, windowing, *weighting, space, bands, energies)
        return np.maximum(bands, np.float32(self.floor), out=bands), energies

    def _framed_samples(self, samples: Array, rate: int) -> tuple[Array, int]:
        """Return float32 samples that start with the first frame, and the number of frames."""
        length, shift, _ = self.sizes(rate)
        samples = np.ascontiguousarray(samples, np.float32)
        if self.snip_edges:
            return samples, max(0, (len(samples) - length) // shift + 1)
        count = (len(samples) + shift // 2) // shift
        if not count:
            return samples, 0
        mirrored = np.pad(samples, length, mode="symmetric")
        return mirrored[length + self.first_sample(rate) :], count

    def filter_rate(self, rate: int) -> float:
        """Return the rate that places the filters. HTK rounds the sample period down to 100 ns."""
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
def _taper(window: Window, length: int, blackman: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, length)
    shapes = {
        "povey": np.hanning(length).clip(0) ** 0.85,
        "hamming": np.hamming(length),
        "hanning": np.hanning(length),
        "sine": np.sin(angles / 2),
        "blackman": blackman - 0.5 * np.cos(angles) + (0.5 - blackman) * np.cos(2 * angles),
        "rectangular": np.ones(length),
    }
    return shapes[window].astype(np.float32)


@lru_cache(64)
def _filters(analysis: MelAnalysis, rate: int) -> tuple[Array, Array]:
    """Return the (bands, FFT bins) weights, and the (bands, 2) bins where each starts and ends."""
    size = analysis.sizes(rate)[2]
    step = analysis.filter_rate(rate) / size
    hz, edges_hz = step * np.arange(size // 2 + 1), analysis.edges_hz(rate)
    mels, edges = _mel(hz)[:, None], _mel(edges_hz)
    rising = (mels - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - mels) / (edges[2:] - edges[1:-1])
    weights = np.minimum(rising, falling).clip(0)
    if analysis.htk_edges:  # HTK drops the bins within half a step of either edge.
        weights[(hz <= edges_hz[0] + step / 2) | (hz > edges_hz[-1] - step / 2)] = 0
    used = weights > 0
    spans = np.column_stack([used.argmax(axis=0), len(used) - used[::-1].argmax(axis=0)])
    return np.ascontiguousarray(weights.T, np.float32), spans


class _Windowing(NamedTuple):
    shift: int
    taper: Array
    preemphasis: np.float32
    remove_dc: bool
    raw_energy: bool


@inner_kernel
def _analyse(
    samples: Array,
    windowing: _Windowing,
    twiddle_factors: Array,
    squared: bool,
    weights: Array,
    spans: Array,
    space: Array,
    bands: Array,
    energies: Array,
) -> None:
    """Fill `bands` and `energies`, LANES frames at a time."""
    frames, spare, power, half = space[0], space[1], space[2], len(twiddle_factors) - 1
    for first in range(0, len(bands), LANES):
        count, length = min(LANES, len(bands) - first), len(windowing.taper)
        for t in range(count):
            source = samples[(first + t) * windowing.shift :]
            energies[first + t] = _window_frame(source, windowing, spare[t * length :])
        # Each frame becomes a column, padded with zeros, with its even samples before its odd ones.
        for n in range(2 * half):
            row = frames[(n // 2 + n % 2 * half) * LANES :]
            for t in range(LANES):
                row[t] = 0
            for t in range(count if n < length else 0):
                row[t] = spare[np.uint64(t * length + n)]
        power_spectra(frames, spare, twiddle_factors, power)
        for n in range(0 if squared else (half + 1) * LANES):
            power[n] = np.sqrt(power[n])
        for band in range(len(weights)):
            _apply_filter(power, weights[band], spans[band], spare)
            for t in range(count):
                bands[first + t, band] = spare[t]


@inner_kernel
def _window_frame(source: Array, windowing: _Windowing, frame: Array) -> np.float32:
    """Put the windowed frame that `source` starts with in `frame`, and return its energy."""
    taper, preemphasis, length = windowing.taper, windowing.preemphasis, len(windowing.taper)
    mean, energy = np.float32(0), np.float32(0)
    for n in range(length if windowing.remove_dc else 0):
        mean += source[n]
    mean /= np.float32(length)
    frame[0] = (source[0] - mean) * (1 - preemphasis) * taper[0]
    for n in range(length - 1):
        emphasised = (source[n + 1] - mean) - preemphasis * (source[n] - mean)
        frame[n + 1] = emphasised * taper[n + 1]
    values, mean = (source, mean) if windowing.raw_energy else (frame, np.float32(0))
    for n in range(length):
        energy += (values[n] - mean) * (values[n] - mean)
    return energy


@inner_kernel
def _apply_filter(power: Array, weights: Array, span: Array, out: Array) -> None:
    """Put one filter's output for each of LANES frames in `out`."""
    for t in range(LANES):
        out[t] = 0
    for k in range(span[0], span[1]):
        row, weight = power[k * LANES :], weights[k]
        for t in range(LANES):
            out[t] += weight * row[t]
