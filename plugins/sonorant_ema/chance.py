"""How well predictions that have nothing to do with the measured tracks can seem to follow them.

Articulators move slowly and together, so a second of speech holds only a few independent values,
and a short test can show a fair correlation by luck.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track

_RATE = 100  # Hz
_ONE_IN_A_HUNDRED = 2.33  # standard deviations


def measured_seconds(recordings: Sequence[EmaRecording]) -> float:
    """Return how much of the speech has a measured value in some channel."""
    return float(sum(np.isfinite(r.spoken_values).any(1).sum() / r.track.rate for r in recordings))


def chance_correlation(recordings: Sequence[EmaRecording], predicted: Sequence[Track]) -> float:
    """Return the r, averaged over channels, that unrelated predictions pass once in 100 tests.

    The predictions played backwards are as smooth as they were, and their channels as alike, but
    they are unrelated to the tracks. Each circular shift of them is one such test.
    """
    measured, estimates = [], []
    for recording, track in zip(recordings, predicted, strict=True):
        times = np.arange(0, recording.seconds, 1 / _RATE)
        times = times[recording.in_speech(times)]
        measured.append(recording.track.at(times))
        estimates.append(track.at(times, None))
    truth = np.ma.masked_invalid(np.vstack(measured))
    guess = np.ma.array(np.vstack(estimates), mask=np.ma.getmaskarray(truth))
    counts = truth.count(axis=0)
    if not counts.any():
        return 1.0
    # A circular convolution correlates one signal with every shift of the other's reverse.
    products = fft.irfft(_spectra(truth) * _spectra(guess), len(truth), axis=0)
    # Shifted gaps do not meet, so fewer pairs are summed, and the spread is scaled back for that.
    correlations = (products * np.sqrt(len(truth) / np.maximum(counts, 1) ** 3))[:, counts > 0]
    return min(_ONE_IN_A_HUNDRED * float(correlations.mean(axis=1).std()), 1.0)


def _spectra(values: np.ma.MaskedArray) -> Array:
    """Return the spectra of (T, C) values at zero mean and unit variance, with zeros in gaps."""
    standard = (values - values.mean(axis=0)) / np.ma.masked_less(values.std(axis=0), 1e-9)
    return fft.rfft(standard.filled(0), axis=0)
