"""Measures how closely tracks move with their audio, at every lag between the two.

Cepstra and tracks are reduced to their movements at the pace of phones, and whitened. The squared
norm of their cross-covariance is then the sum of their squared canonical correlations (Hotelling,
1936), which peaks at the lag that synchronises them (Sargin et al., 2007). Only products between
different seconds of speech are counted, so the measure is zero on average for unrelated signals.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from sonorant import registry
from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track
from sonorant.runtime.workspace import Workspace
from sonorant_ema.filters import bridged

_RATE = 50  # frames in a second
_MOST_LAG = 5 * _RATE
LAGS = np.arange(-_MOST_LAG, _MOST_LAG + 1) / _RATE  # seconds by which the track is late
NO_LAG = _MOST_LAG  # the index of zero in LAGS
_TRACK_COMPONENTS = 6


@dataclass(frozen=True)
class Correspondence:
    """At each of LAGS, the sum of squared canonical correlations and its standard error."""

    strength: Array
    error: Array

    @classmethod
    def of(cls, sounds: Sequence[Array], motions: Sequence[Array]) -> "Correspondence":
        total = np.zeros((len(LAGS), sounds[0].shape[1], motions[0].shape[1]))
        squares = np.zeros(len(LAGS))
        frames = 1
        for sound, motion in zip(sounds, motions, strict=True):
            frames += (sound.any(axis=1) & _padded(motion, len(sound), 0).any(axis=1)).sum()
            for _, product in _products_by_second(sound, motion):
                total += product
                squares += (product**2).sum(axis=(1, 2))
        strength = (total**2).sum(axis=(1, 2)) - squares
        error = np.sqrt(2 / total[0].size) * squares
        return cls(strength / frames**2, error / frames**2 + 1e-9)

    @property
    def z_scores(self) -> Array:
        return self.strength / self.error


def sound_movements(recordings: Sequence[EmaRecording], workspace: Workspace) -> list[Array]:
    """Return each recording's whitened (T, D) cepstra, which are zero outside its speech."""
    mfcc = registry.create("features", "mfcc")

    def movements(recording: EmaRecording) -> Array:
        samples = np.pad(recording.samples, (0, recording.rate // 10))
        features = mfcc.extract(samples, recording.rate)
        cepstra = Track(features.frames, (), 1 / features.shift, features.start)
        times = np.arange(0, max(recording.seconds, 1 / _RATE), 1 / _RATE)
        # Every recording starts and ends in silence, so silence would match any track.
        return _band_passed(cepstra, times) * recording.in_speech(times)[:, None]

    return _whitened(list(workspace.map(movements, recordings)))


def track_movements(tracks: Sequence[Track]) -> list[Array]:
    """Return the whitened (T, K) main components of each track from time zero, zero in gaps."""
    movements = []
    for track in tracks:
        times = np.arange(0, max(track.times[-1], 0) + 1 / _RATE, 1 / _RATE)
        movements.append(_band_passed(track, times))
    return _whitened(movements, _TRACK_COMPONENTS)


def agreements(sounds: Sequence[Array], motions: Sequence[Array]) -> tuple[Array, Array]:
    """Return how well each track agrees with what all the other speech predicts from its audio.

    The first result holds (recordings, LAGS) correlations. The second holds the (recordings,)
    standard deviation that chance gives a correlation, which is infinite without any overlap.
    """
    aligned = [_padded(m, len(s), 0) for s, m in zip(sounds, motions, strict=True)]
    total = regression_of(sounds, motions)
    correlations = np.zeros((len(sounds), len(LAGS)))
    errors = np.full(len(sounds), np.inf)
    for n, sound in enumerate(sounds):
        predicted = np.zeros_like(aligned[n])
        for rows, product in _products_by_second(sound, motions[n]):
            regression = total - product[NO_LAG]
            predicted[rows] = sound[rows] @ regression
            correlations[n] += (product * regression).sum(axis=(1, 2))
        overlap = predicted.any(axis=1) & aligned[n].any(axis=1)
        if overlap.any():
            sizes = np.linalg.norm(predicted[overlap]), np.linalg.norm(aligned[n][overlap])
            correlations[n] /= sizes[0] * sizes[1]
            # Neighbouring frames are alike, so only about one in four is independent.
            errors[n] = (aligned[n][overlap].size / 4) ** -0.5
    return correlations, errors


def agreement(sound: Array, motion: Array, regression: Array) -> float:
    """Return the correlation of a motion with what a (D, K) regression predicts from a sound."""
    predicted, aligned = sound @ regression, _padded(motion, len(sound), 0)
    aligned = aligned * predicted.any(axis=1, keepdims=True)
    sizes = np.linalg.norm(predicted) * np.linalg.norm(aligned)
    return float(np.vdot(predicted, aligned) / (sizes + 1e-9))


def regression_of(sounds: Sequence[Array], motions: Sequence[Array]) -> Array:
    """Return the (D, K) map from whitened sounds to their motions, up to a factor."""
    pairs = zip(sounds, motions, strict=True)
    return np.asarray(sum(sound.T @ _padded(motion, len(sound), 0) for sound, motion in pairs))


def _products_by_second(sound: Array, motion: Array) -> Iterator[tuple[slice, Array]]:
    """Yield each second's rows of (T, D) sound, and their (LAGS, D, K) products with motion."""
    padded = _padded(motion, len(sound), _MOST_LAG)
    for start in range(0, len(sound), _RATE):
        rows = slice(start, min(start + _RATE, len(sound)))
        nearby = padded[start : rows.stop + 2 * _MOST_LAG]
        windows = sliding_window_view(nearby, rows.stop - start, axis=0)
        yield rows, (windows @ sound[rows]).transpose(0, 2, 1)


def _padded(motion: Array, frames: int, margin: int) -> Array:
    """Return the rows from -`margin` to `frames` + `margin`, with zeros where there are none."""
    motion = motion[: frames + margin]
    return np.pad(motion, ((margin, frames + margin - len(motion)), (0, 0)))


def _band_passed(track: Track, times: Array) -> Array:
    """Return the movements from about 1.5 to 10 Hz at the frames' times, and zero in gaps."""
    # The limit keeps a track whose rate is absurdly high from needing a huge filter.
    width = 0.015 * min(track.rate, 2000.0)
    smooth = gaussian_filter1d(np.nan_to_num(bridged(track).values), width, axis=0)
    frames = replace(track, values=smooth).at(times, None)
    movements = frames - gaussian_filter1d(frames, 0.12 * _RATE, axis=0)
    # Rounding leaves a trace of movement in a constant channel, which whitening would amplify.
    return np.where(np.isnan(track.at(times)), 0, movements.round(9))


def _whitened(signals: list[Array], components: int | None = None) -> list[Array]:
    """Project (T, D) signals on their main components, at unit variance and without outliers."""
    rows = np.vstack(signals)
    rows = rows[rows.any(axis=1)]
    scale = np.sqrt((rows**2).sum(axis=0) / max(len(rows), 1)) + 1e-9
    variances, directions = np.linalg.eigh((rows / scale).T @ (rows / scale) / max(len(rows), 1))
    main = np.argsort(-variances)[:components]
    projection = directions[:, main] / np.sqrt(variances[main] + 0.01)
    return [np.clip(signal / scale @ projection, -4, 4) for signal in signals]
