"""One regressor, with all that leads from audio to its inputs and from its outputs to tracks.

Training is `extract_features`, `training_set` and `fit_mapping`, in that order. They follow
section 3 of Toutios and Margaritis (2008).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.features import Features
from sonorant.data.track import EmaRecording, Track
from sonorant.errors import SonorantError
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.inversion import Estimate, Examples, Regressor, TrainedRegressor
from sonorant.runtime.workspace import Workspace
from sonorant_ema.filters import NOISE_HZ, low_passed
from sonorant_ema.interpolation import interpolated
from sonorant_ema.posteriors import PhonePosteriors, learn_posteriors
from sonorant_ema.trajectory import Generator
from sonorant_ema.window import Window, vectors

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

    @classmethod
    def of(cls, features: FeatureExtractor, rate: int, frames: Array, window: Window) -> "View":
        """Return the view in which these (T, D) frames have zero mean and unit variance."""
        scale = 1 / np.maximum(frames.std(axis=0), 1e-6)
        return cls(features, rate, frames.mean(axis=0), scale, window)

    def extract(self, samples: Array) -> Features:
        # Padding gives the shortest audio a frame.
        padded = np.pad(samples, (0, max(0, self.rate // 10 - len(samples))))
        return self.features.extract(padded, self.rate)

    def tables(self, features: Features) -> list[tuple[Array, Array]]:
        return self.window.tables((features.frames - self.mean) * self.scale, features.shift)


@dataclass(frozen=True)
class Mapping:
    """Millimetres are `mean` + `unit` times the regressor's outputs.

    The regressor sees one frame in `stride`, from frame `phase`, and the rest are interpolated.
    """

    view: View
    posteriors: PhonePosteriors | None
    regressor: TrainedRegressor
    channels: tuple[str, ...]
    mean: Array
    unit: Array
    stride: int = 1
    phase: int = 0

    def predict(self, samples: Array) -> Track:
        return self.predict_from(self.view.extract(samples))

    def predict_from(self, features: Features) -> Track:
        tables = self.view.tables(features)
        count = len(features.frames)
        blocks = np.array_split(np.arange(count), count // _BLOCK + 1)
        values = self.mean + self.unit * np.vstack([self._outputs(tables, x) for x in blocks])
        return Track(values, self.channels, 1 / features.shift, features.start)

    def _outputs(self, tables: list[tuple[Array, Array]], rows: Array) -> Array:
        """Return the (T, C) outputs at consecutive frames."""
        if self.stride == 1 or len(rows) <= self.phase:
            return self.regressor.predict(self._inputs(tables, rows)).means
        inputs = self._inputs(tables, rows[self.phase :: self.stride])
        fill = partial(interpolated, stride=self.stride, phase=self.phase, count=len(rows))
        if isinstance(self.regressor, Generator):  # Its slopes lead from one frame to the next.
            return self.regressor.generate(
                Estimate(fill(self.regressor.base.predict(inputs).means))
            ).means
        return fill(self.regressor.predict(inputs).means)

    def _inputs(self, tables: list[tuple[Array, Array]], rows: Array) -> Array:
        inputs = vectors(tables, rows)
        return self.posteriors.extended(inputs) if self.posteriors else inputs


@dataclass(frozen=True)
class Analysis:
    """A front end, and the features that it extracted from each of some recordings."""

    extractor: FeatureExtractor
    features: list[Features]

    def select(self, numbers: Sequence[int]) -> "Analysis":
        return Analysis(self.extractor, [self.features[n] for n in numbers])


@dataclass(frozen=True)
class TrainingSet:
    """Examples whose targets in millimetres are `mean` + `unit` times what they hold.

    They were taken from each of the `recordings` at its `times`.
    """

    view: View
    examples: Examples
    mean: Array
    unit: Array
    recordings: Sequence[EmaRecording]
    times: list[Array]


def extract_features(
    extractor: FeatureExtractor, recordings: Sequence[EmaRecording], workspace: Workspace
) -> Analysis:
    features = workspace.map(lambda r: extractor.extract(r.samples, r.rate), recordings)
    return Analysis(extractor, list(features))


def training_set(
    recordings: Sequence[EmaRecording],
    analysis: Analysis,
    window: Window,
    workspace: Workspace,
    *,
    every: int,
    trim: bool,
    low_pass_hz: float = NOISE_HZ,
    deviations: float = 4.0,
) -> TrainingSet:
    """Pair the window around one frame in `every` with the coils' positions at that frame.

    With `trim`, the silences at the recordings' ends are left out. Features get zero mean and unit
    variance. Tracks are low-passed, centred, and divided by this many standard `deviations`.
    """
    features = analysis.features
    targets, usable = [], []
    for recording, frames in zip(recordings, features, strict=True):
        targets.append(low_passed(recording.track, low_pass_hz).at(frames.times))
        wanted = np.isfinite(targets[-1]).any(axis=1)
        if trim:
            wanted &= recording.in_speech(frames.times)
        usable.append(np.flatnonzero(wanted))
    if sum(map(len, usable)) < 2 * every:
        raise SonorantError("Too little of the speech has tracks to learn from. Add more.")
    view = _normalising_view(analysis, usable, recordings[0].rate, window)
    chosen = _sampled(usable, every)
    parts = workspace.map(lambda *parts: _examples(view, *parts), features, targets, chosen)
    inputs, positions, slopes = _joined(parts, sum(map(len, chosen)))
    measured = np.ma.masked_invalid(positions)
    mean = measured.mean(axis=0).filled(0)
    unit = deviations * measured.std(axis=0).filled(0) + 1e-6
    examples = Examples(inputs, (positions - mean) / unit, slopes / unit)
    times = [frames.times[rows] for frames, rows in zip(features, chosen, strict=True)]
    return TrainingSet(view, examples, mean, unit, recordings, times)


def fit_mapping(
    regressor: Regressor, data: TrainingSet, workspace: Workspace, phones: Regressor | None = None
) -> Mapping:
    """Train the regressor. With `phones`, which learns phone posteriors, these join its inputs."""
    examples = data.examples
    posteriors = None
    if phones:
        posteriors, inputs = learn_posteriors(
            phones, examples.inputs, data.recordings, data.times, workspace
        )
        examples = Examples(inputs, examples.targets, examples.slopes)
    trained = regressor.fit(examples, workspace)
    channels = data.recordings[0].track.channels
    return Mapping(data.view, posteriors, trained, channels, data.mean, data.unit)


def _normalising_view(analysis: Analysis, usable: list[Array], rate: int, window: Window) -> View:
    frames = np.vstack([f.frames[rows] for f, rows in zip(analysis.features, usable, strict=True)])
    return View.of(analysis.extractor, rate, frames, window)


def _sampled(usable: list[Array], every: int) -> list[Array]:
    """Keep the first of every few frames, counting on from one recording to the next."""
    starts = offsets_of(map(len, usable))
    every = max(every, starts[-1] // _MOST_EXAMPLES + 1)
    return [rows[-start % every :: every] for rows, start in zip(usable, starts, strict=False)]


def _joined(parts: Iterator[Examples], count: int) -> Examples:
    """Join `count` examples as they come, so that they are never in memory twice."""
    first = next(parts)
    whole = Examples(*(np.empty((count, array.shape[1]), array.dtype) for array in first))
    start = 0
    for part in chain([first], parts):
        rows = slice(start, start + len(part.inputs))
        whole.inputs[rows], whole.targets[rows], whole.slopes[rows] = part
        start = rows.stop
    return whole


def _examples(view: View, features: Features, targets: Array, rows: Array) -> Examples:
    after, before = (targets.take(rows + lag, axis=0, mode="clip") for lag in (1, -1))
    return Examples(vectors(view.tables(features), rows), targets[rows], (after - before) / 2)
