"""One regressor, with all that leads from audio to its inputs and from its outputs to tracks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.features import Features
from sonorant.data.track import EmaRecording, Track
from sonorant.ema.preparation import NOISE_HZ, without_trend
from sonorant.errors import SonorantError
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.inversion import Examples, Regressor, TrainedRegressor
from sonorant.runtime.workspace import Workspace
from sonorant_ema.posteriors import PhonePosteriors, learn_posteriors
from sonorant_ema.window import Window, vectors

_DEVIATIONS = 4.0  # to one unit of the targets
_BLOCK = 10_000  # frames predicted at a time
_MOST_EXAMPLES = 400_000


@dataclass(frozen=True)
class View:
    """Features at `rate` Hz, less their (D,) `mean` and times `scale`, seen through a window."""

    features: FeatureExtractor
    rate: int
    mean: Array
    scale: Array
    window: Window

    def tables(self, features: Features) -> list[tuple[Array, Array]]:
        return self.window.tables((features.frames - self.mean) * self.scale, features.shift)


@dataclass(frozen=True)
class Mapping:
    """Millimetres are `mean` + `unit` times the regressor's outputs."""

    view: View
    posteriors: PhonePosteriors | None
    regressor: TrainedRegressor
    channels: tuple[str, ...]
    mean: Array
    unit: Array

    def predict(self, samples: Array) -> Track:
        # Padding gives the shortest audio a frame.
        padded = np.pad(samples, (0, max(0, self.view.rate // 10 - len(samples))))
        features = self.view.features.extract(padded, self.view.rate)
        tables, count, outputs = self.view.tables(features), len(features.frames), []
        for rows in np.array_split(np.arange(count), count // _BLOCK + 1):
            inputs = vectors(tables, rows)
            inputs = self.posteriors.extended(inputs) if self.posteriors else inputs
            outputs.append(self.regressor.predict(inputs).means)
        values = self.mean + self.unit * np.vstack(outputs)
        return Track(values, self.channels, 1 / features.shift, features.start)


@dataclass(frozen=True)
class Learner:
    """Trains a mapping on one frame in `every`. With `phones`, their posteriors join the inputs."""

    features: FeatureExtractor
    window: Window
    regressor: Regressor
    every: int
    trim: bool = False
    detrend: bool = False
    phones: Regressor | None = None

    def fit(self, takes: Sequence[EmaRecording], workspace: Workspace) -> Mapping:
        takes, rate = without_trend(takes, takes) if self.detrend else takes, takes[0].rate
        analysed = list(workspace.map(lambda t: self.features.extract(t.samples, rate), takes))
        targets = [_targets(*pair) for pair in zip(takes, analysed, strict=True)]
        usable = list(map(self._usable, takes, analysed, targets))
        view = self._view(
            np.vstack([f.frames[r] for f, r in zip(analysed, usable, strict=True)]), rate
        )
        chosen = self._sampled(usable)
        parts = workspace.map(lambda *parts: _examples(view, *parts), analysed, targets, chosen)
        inputs, values, slopes = map(np.concatenate, zip(*parts, strict=True))
        known = np.ma.masked_invalid(values)
        mean, unit = known.mean(axis=0).filled(0), _DEVIATIONS * known.std(axis=0).filled(0) + 1e-6
        posteriors = None
        if self.phones:
            times = [features.times[rows] for features, rows in zip(analysed, chosen, strict=True)]
            posteriors, inputs = learn_posteriors(self.phones, inputs, takes, times, workspace)
        scaled = Examples(inputs, (values - mean) / unit, slopes / unit)
        trained = self.regressor.fit(scaled, workspace)
        return Mapping(view, posteriors, trained, takes[0].track.channels, mean, unit)

    def _usable(self, take: EmaRecording, features: Features, targets: Array) -> Array:
        wanted = take.in_speech(features.times) | (not self.trim)
        return np.flatnonzero(wanted & np.isfinite(targets).any(axis=1))

    def _view(self, frames: Array, rate: int) -> View:
        if len(frames) < 2 * self.every:
            raise SonorantError("Too little of the speech has tracks to learn from. Add more.")
        scale = 1 / np.maximum(frames.std(axis=0), 1e-6)
        return View(self.features, rate, frames.mean(axis=0), scale, self.window)

    def _sampled(self, usable: list[Array]) -> list[Array]:
        """Keep the first of every few frames, counting on from one take to the next."""
        starts = offsets_of(map(len, usable))
        every = max(self.every, starts[-1] // _MOST_EXAMPLES + 1)
        return [rows[-start % every :: every] for rows, start in zip(usable, starts, strict=False)]


def _targets(take: EmaRecording, features: Features) -> Array:
    return take.track.low_passed(NOISE_HZ).at(features.times)


def _examples(view: View, features: Features, targets: Array, rows: Array) -> Examples:
    after, before = (targets.take(rows + lag, axis=0, mode="clip") for lag in (1, -1))
    return Examples(vectors(view.tables(features), rows), targets[rows], (after - before) / 2)
