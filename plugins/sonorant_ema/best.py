"""Several unlike mappings, blended for each channel by cross-validation.

Each member is trained on all folds but one, and predicts the remaining fold. Those held-out
predictions choose the members' weights (`blending.py`) and the smoother. Toutios and Margaritis
(2008) name several of the ingredients as future work.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import cast

import numpy as np

from sonorant import registry
from sonorant.asr.fitting import fitted_to_tracks, learns
from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.inversion import Inverter, Regressor, Smoother
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_ema.blending import channel_mixing, member_weights
from sonorant_ema.ensemble import Ensemble, blended, on_one_grid
from sonorant_ema.filters import low_passed
from sonorant_ema.mapping import Analysis, Mapping, extract_features, fit_mapping, training_set
from sonorant_ema.paper import PLP
from sonorant_ema.preparation import without_trend
from sonorant_ema.trajectory import Trajectory
from sonorant_ema.window import Window

_WIDE = Window(((0.02, 3), (0.08, 4)), level=1.5)
_TAPERED = Window(((0.01, 4), (0.03, 4), (0.08, 4)), taper=0.5, level=0.5)
_PAPER = Window(((0.01, 8),))
_NARROW = Window(((0.01, 5),))
_LEVEL = Window(((0.02, 0),), level=8.0)
# A pretrained encoder has seen the context already, and its frames have many dimensions.
_NEAR = Window(((0.04, 1),), level=0.5)
_SPARSE = Window(((0.02, 0), (0.08, 3)), taper=0.7, level=1.5)
# These name the front ends. The last is one that was fitted to the tracks, such as `pretrained`.
_CEPSTRA, _PLP, _LEARNT = "cepstra", "plp", "learnt"
_JUDGED_HZ = 8.0
# Errors in the silences get this weight, since they are large and favour the widest windows.
_SILENCE = 0.15


@dataclass(frozen=True)
class Learner:
    """How to train one member. The fields are the arguments of `training_set` and `fit_mapping`."""

    front_end: str
    window: Window
    regressor: Regressor
    every: int
    trim: bool = False
    detrend: bool = False
    phones: Regressor | None = None

    def fit(
        self, recordings: Sequence[EmaRecording], analysis: Analysis, workspace: Workspace
    ) -> Mapping:
        if self.detrend:
            recordings = without_trend(recordings, recordings)
        data = training_set(
            recordings, analysis, self.window, workspace, every=self.every, trim=self.trim
        )
        return fit_mapping(self.regressor, data, workspace, self.phones)


@dataclass(frozen=True)
class HeldOut:
    """A recording, its fold, and the (M, T, C) values that M members predicted on `grid`."""

    recording: EmaRecording
    fold: int
    grid: Track
    values: Array


@dataclass(frozen=True)
class Best:
    """Kernel machines and networks on near and wide windows, weighed by their held-out errors."""

    features: FeatureExtractor = part(
        "features",
        "mfcc",
        "most members' front end; one that learns adds members",
        cepstra=20,
        bands=40,
    )
    examples: int = option(
        10_000, "most frames in a kernel machine; time grows as the cube", least=10, most=30_000
    )
    folds: int = option(5, "parts of the cross-validation", least=2, most=100)
    validated: float = option(200.0, "seconds of speech after which it skips other folds", above=0)
    smoother: Smoother = part("smoother", "low-pass", "chosen by the cross-validation")

    def train(
        self, recordings: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        everything = [*recordings, *dev]
        extractor = fitted_to_tracks(self.features, everything, workspace)
        front_ends = self._front_ends(extractor if learns(self.features) else None)
        learners = {name: x for name, x in self._learners().items() if x.front_end in front_ends}
        if np.mean([bool(recording.phones) for recording in recordings]) <= 0.9:
            del learners["phones"]
        analyses = _analyses(front_ends, everything, workspace)
        held_out = self._cross_validate(list(learners.values()), everything, analyses, workspace)

        centre = _mean_position(everything)
        measured = [part.recording.track.at(part.grid.times) for part in held_out]
        weights, mixing = _choose_blend(held_out, measured, centre)
        blends = [blended(part.grid, part.values, centre, weights, mixing) for part in held_out]
        smoother = self.smoother.fit(blends, measured)

        used = np.flatnonzero(weights.any(axis=1)).tolist() or [0]
        names = tuple(list(learners)[n] for n in used)
        analyses = {name: x.select(range(len(recordings))) for name, x in analyses.items()}
        members = _fit_all([learners[name] for name in names], recordings, analyses, workspace)
        return Ensemble(names, members, centre, weights[used], mixing, smoother)

    def refit(
        self, inverter: Inverter, recordings: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        ensemble = cast(Ensemble, inverter)
        learners = [self._learners()[name] for name in ensemble.names]
        pairs = zip(learners, ensemble.members, strict=True)
        front_ends = {learner.front_end: member.view.features for learner, member in pairs}
        analyses = _analyses(front_ends, recordings, workspace)
        return replace(ensemble, members=_fit_all(learners, recordings, analyses, workspace))

    def _front_ends(self, learnt: FeatureExtractor | None) -> dict[str, FeatureExtractor]:
        """Features that learn join the usual cepstra, which are better at following drift."""
        plp = registry.create("features", "htk", **{**PLP, "targetrate": 100_000.0})
        if learnt:
            return {_CEPSTRA: Best().features, _PLP: plp, _LEARNT: learnt}
        return {_CEPSTRA: self.features, _PLP: plp}

    def _learners(self) -> dict[str, Learner]:
        """Wide windows suit real recordings, and narrow ones make errors of another kind."""
        ridge = partial(registry.create, "regressor", "ridge", examples=self.examples)
        mlp = partial(registry.create, "regressor", "mlp", members=1)
        svr = registry.create("regressor", "svr", C=0.25, examples=self.examples, tolerance=0.02)
        near, wide = ridge(gamma=0.6, penalty=0.4), ridge(gamma=0.4, penalty=0.4)
        phones = ridge(gamma=1.0, examples=self.examples // 2 + 1)
        return {
            "wide ridge": Learner(_CEPSTRA, _WIDE, Trajectory(wide), 3),
            "focused ridge": Learner(_CEPSTRA, _WIDE, ridge(gamma=0.6, penalty=0.7, focus=1), 3),
            "wide network": Learner(_CEPSTRA, _WIDE, Trajectory(mlp(noise=0.7)), 1),
            "tapered ridge": Learner(_PLP, _TAPERED, ridge(gamma=1.0, focus=1), 3),
            "tapered network": Learner(_CEPSTRA, _TAPERED, mlp(noise=0.5), 1),
            "narrow network": Learner(_PLP, _NARROW, mlp(noise=0.4, decay=1.0), 1, detrend=True),
            "SVR": Learner(_PLP, _PAPER, svr, 3, trim=True, detrend=True),
            "drift": Learner(_CEPSTRA, _LEVEL, ridge(gamma=0.02, penalty=3.0), 40),
            "phones": Learner(_PLP, _PAPER, ridge(gamma=1.0), 3, phones=phones),
            "learnt near ridge": Learner(_LEARNT, _NEAR, Trajectory(near), 3),
            "learnt wide ridge": Learner(_LEARNT, _SPARSE, wide, 3),
            "learnt near network": Learner(_LEARNT, _NEAR, Trajectory(mlp(noise=1.2)), 1),
            "learnt wide network": Learner(_LEARNT, _SPARSE, mlp(noise=1.0), 1),
        }

    def _cross_validate(
        self,
        learners: list[Learner],
        recordings: list[EmaRecording],
        analyses: dict[str, Analysis],
        workspace: Workspace,
    ) -> list[HeldOut]:
        """Hold out each fold in turn, until `validated` seconds have been predicted."""
        count = min(self.folds, len(recordings))
        seconds = sum(recording.seconds for recording in recordings)
        folds = range(min(count, int(np.ceil(count * self.validated / seconds))))
        order = sorted(range(len(recordings)), key=lambda n: recordings[n].position)

        def predict(task: tuple[Learner, int]) -> list[Track]:
            learner, fold = task
            analysis = analyses[learner.front_end]
            rest = [n for place, n in enumerate(order) if place % count != fold]
            mapping = learner.fit([recordings[n] for n in rest], analysis.select(rest), workspace)
            return [mapping.predict_from(analysis.features[n]) for n in order[fold::count]]

        predictions = list(workspace.map(predict, list(product(learners, folds))))
        held_out = []
        for fold in folds:
            by_learner = predictions[fold :: len(folds)]
            for n, *tracks in zip(order[fold::count], *by_learner, strict=True):
                held_out.append(HeldOut(recordings[n], fold, *on_one_grid(tracks)))
        return held_out


def _analyses(
    front_ends: dict[str, FeatureExtractor],
    recordings: Sequence[EmaRecording],
    workspace: Workspace,
) -> dict[str, Analysis]:
    return {name: extract_features(x, recordings, workspace) for name, x in front_ends.items()}


def _fit_all(
    learners: list[Learner],
    recordings: Sequence[EmaRecording],
    analyses: dict[str, Analysis],
    workspace: Workspace,
) -> tuple[Mapping, ...]:
    def fit(learner: Learner) -> Mapping:
        return learner.fit(recordings, analyses[learner.front_end], workspace)

    return tuple(workspace.map(fit, learners))


def _choose_blend(
    held_out: list[HeldOut], measured: list[Array], centre: Array
) -> tuple[Array, Array]:
    """Return the (M, C) weights of the members, and the (C, C) mixing of the channels."""
    # Members are judged after smoothing, since that is how their predictions will be used.
    guesses = np.concatenate([_smoothed(part) for part in held_out], axis=1) - centre
    in_speech = np.concatenate([part.recording.in_speech(part.grid.times) for part in held_out])
    frame_weights = np.sqrt(np.where(in_speech, 1, _SILENCE))[:, None]
    guesses = frame_weights * guesses
    truth = frame_weights * (np.vstack(measured) - centre)
    weights = member_weights(guesses, truth, len(held_out))
    folds = np.repeat([part.fold for part in held_out], list(map(len, measured)))
    return weights, channel_mixing((guesses * weights[:, None]).sum(axis=0), truth, folds)


def _mean_position(recordings: Sequence[EmaRecording]) -> Array:
    values = np.vstack([recording.track.values for recording in recordings])
    return np.ma.masked_invalid(values).mean(axis=0).filled(0)


def _smoothed(part: HeldOut) -> Array:
    tracks = (replace(part.grid, values=member) for member in part.values)
    return np.array([low_passed(track, _JUDGED_HZ).values for track in tracks])
