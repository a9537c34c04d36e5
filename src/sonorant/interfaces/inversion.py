"""Plugins that map speech to the movements of articulators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from sonorant.arguments import brief_repr
from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track, TrackedRecording
from sonorant.evaluation.results import Section, Table
from sonorant.runtime.workspace import Workspace

# One speaker's recordings are a folder, or arrays by id in the order of their session.
EmaSource = Path | Mapping[str, TrackedRecording]


class Examples(NamedTuple):
    """Float32 (N, F) `inputs` of about unit variance, and (N, C) `targets`, which are NaN in gaps.

    `slopes` is the change of the targets from one frame to the next.
    """

    inputs: Array
    targets: Array
    slopes: Array

    def at_most(self, count: int) -> "Examples":
        """Return evenly spaced examples."""
        rows = np.unique(np.linspace(0, len(self.inputs) - 1, count).astype(int))
        return self if count >= len(self.inputs) else Examples(*(array[rows] for array in self))

    def filled_targets(self) -> Array:
        """Return the targets, with gaps guessed from the other channels by linear regression."""
        gaps, filled = np.isnan(self.targets), np.nan_to_num(self.targets)
        for c in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)):
            others = np.column_stack([np.delete(filled, c, axis=1), np.ones(len(filled))])
            known = others[~gaps[:, c]]
            scatter = known.T @ known + np.eye(known.shape[1])
            weights = np.linalg.solve(scatter, known.T @ filled[~gaps[:, c], c])
            filled[gaps[:, c], c] = others[gaps[:, c]] @ weights
        return filled


class Estimate(NamedTuple):
    """(T, C) `means` and, from a regressor that knows them, `variances`."""

    means: Array
    variances: Array | None = None


class TrainedRegressor(Protocol):
    def predict(self, inputs: Array) -> Estimate:
        """Estimate the targets of (T, F) inputs, which are consecutive frames."""


class Regressor(Protocol):
    """Kind `regressor`."""

    def fit(self, examples: Examples, workspace: Workspace) -> TrainedRegressor: ...


class TrainedSmoother(Protocol):
    def apply(self, track: Track) -> Track: ...

    def setting(self, channel: int) -> float | None:
        """The number that was chosen for a channel, for reports."""


class Smoother(Protocol):
    """Kind `smoother`."""

    def fit(self, predicted: Sequence[Track], measured: Sequence[Array]) -> TrainedSmoother:
        """Learn from held-out predictions, and the (T, C) values measured at their times."""


class Inverter(Protocol):
    """A trained inversion method."""

    @property
    def smoother(self) -> TrainedSmoother: ...

    def unsmoothed(self, samples: Array) -> Track:
        """Return tracks for the whole of (N,) samples at the training rate, on the 16-bit scale."""

    def invert(self, samples: Array) -> Track:
        """Return those tracks after the smoother."""


class InversionMethod(Protocol):
    """Kind `inversion`."""

    def train(
        self, recordings: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        """Learn from `recordings`. `dev` may guide choices."""

    def refit(
        self, inverter: Inverter, recordings: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        """Learn from `recordings` afresh, keeping the choices that `inverter` was trained with."""


@dataclass(frozen=True)
class InversionScore:
    """RMSE in mm and Pearson's r: averaged over channels, and for each of the `channels`.

    The figures `without_trend` compare with processed tracks, and any figure is None where it is
    undefined. On these `seconds` of speech, unrelated audio passes `chance_r` once in 100 tests.
    `errors` is the table that the commands print, and `faults` says why any recording is left out.
    """

    rmse: float | None
    r: float | None
    rmse_without_trend: float | None
    r_without_trend: float | None
    channels: dict[str, dict[str, float | None]]
    seconds: float
    chance_r: float
    enough_speech: bool
    warnings: list[str]
    errors: Table
    faults: dict[str, str]

    __repr__ = brief_repr


class TrainedInversion(NamedTuple):
    """An inverter with the other fields of its `EmaModel`, and the reports of its training.

    `borrowed` is the share of its weights that rests on other speakers, if there were any.
    """

    speaker: str
    rate: int
    track_rate: float
    inverter: Inverter
    reading: dict[str, str]
    checksums: tuple[int, ...]
    quality: Table
    score: InversionScore
    report: list[Section]
    borrowed: float | None = None
