"""Interpolation and low-pass filtering of tracks that may have gaps."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy import signal

from sonorant.data import Array
from sonorant.data.track import Track

# Articulators move more slowly than this, so higher frequencies are the coils' noise.
NOISE_HZ = 20.0


def bridged(track: Track, longest: float = np.inf) -> Track:
    """Interpolate linearly across the gaps that last at most `longest` seconds."""
    values = track.values.copy()
    rows = np.arange(len(values))
    for column in values.T:
        if 0 < len(measured := np.flatnonzero(~np.isnan(column))) < len(rows):
            gap_lengths = np.diff([-1, *measured, len(rows)])[np.searchsorted(measured, rows)] - 1
            short = np.isnan(column) & (gap_lengths <= longest * track.rate)
            column[short] = np.interp(rows[short], measured, column[measured])
    return replace(track, values=values)


def low_passed(track: Track, hz: float) -> Track:
    """Filter forwards and backwards with a second-order Butterworth filter. Gaps stay gaps."""
    if hz >= 0.49 * track.rate:
        return track
    gaps = np.isnan(track.values)
    whole = bridged(track).values if gaps.any() else track.values
    padding = min(len(whole) - 1, round(2 * track.rate / hz))
    smooth = signal.filtfilt(*_butterworth(hz, track.rate), whole, 0, "even", padding)
    return replace(track, values=np.where(gaps, np.nan, smooth))


@lru_cache(maxsize=1024)
def _butterworth(hz: float, rate: float) -> tuple[Array, Array]:
    """Designing the filter takes longer than running it over a sentence."""
    return signal.butter(2, hz, fs=rate)
