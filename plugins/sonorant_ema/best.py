"""The paper's future work: unlike mappings, blended for each channel by cross-validation."""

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
from sonorant.interfaces.inversion import Inverter, Smoother
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_ema.blending import channel_mixing, member_weights
from sonorant_ema.ensemble import Ensemble, blended, on_one_grid
from sonorant_ema.mapping import Learner, Mapping
from sonorant_ema.paper import PLP
from sonorant_ema.trajectory import Trajectory
from sonorant_ema.window import Window

_WIDE = Window(((0.02, 3), (0.08, 4)), level=1.5)
_TAPERED = Window(((0.01, 4), (0.03, 4), (0.08, 4)), taper=0.5, level=0.5)
_PAPER, _NARROW = Window(((0.01, 8),)), Window(((0.01, 5),))
_LEVEL = Window(((0.02, 0),), level=8.0)
# A pretrained model has heard the context already, and its frames are wide.
_NEAR, _SPARSE = Window(((0.04, 1),), level=0.5), Window(((0.02, 0), (0.08, 3)), 0.7, 1.5)
_LEARNT = "learnt"
_JUDGED_HZ = 8.0
_SILENCE = 0.15  # weight of errors in the silences, which are large and favour the widest windows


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

    def learners(
        self, takes: Sequence[EmaRecording], learnt: FeatureExtractor | None
    ) -> dict[str, Learner]:
        """Wide windows suit real recordings, and narrow ones make errors of another kind.

        `learnt` is what features that learn became. They join the cepstra, which follow drift.
        """
        make, own = partial(registry.create, "regressor"), self._cepstra
        ridge, mlp = partial(make, "ridge", examples=self.examples), partial(make, "mlp", members=1)
        svr = make("svr", C=0.25, examples=self.examples, tolerance=0.02)
        plp = registry.create("features", "htk", **{**PLP, "targetrate": 100_000.0})
        learners = {
            "wide ridge": Learner(own, _WIDE, Trajectory(ridge(gamma=0.4, penalty=0.4)), 3),
            "focused ridge": Learner(own, _WIDE, ridge(gamma=0.6, penalty=0.7, focus=1), 3),
            "wide network": Learner(own, _WIDE, Trajectory(mlp(noise=0.7)), 1),
            "tapered ridge": Learner(plp, _TAPERED, ridge(gamma=1.0, focus=1), 3),
            "tapered network": Learner(own, _TAPERED, mlp(noise=0.5), 1),
            "narrow network": Learner(plp, _NARROW, mlp(noise=0.4, decay=1.0), 1, detrend=True),
            "SVR": Learner(plp, _PAPER, svr, 3, trim=True, detrend=True),
            "drift": Learner(own, _LEVEL, ridge(gamma=0.02, penalty=3.0), 40),
        }
        if np.mean([bool(take.phones) for take in takes]) > 0.9:
            phones = ridge(gamma=1.0, examples=self.examples // 2 + 1)
            learners["phones"] = Learner(plp, _PAPER, ridge(gamma=1.0), 3, phones=phones)
        if learnt:
            near, wide = ridge(gamma=0.6, penalty=0.4), ridge(gamma=0.4, penalty=0.4)
            learners |= {
                f"{_LEARNT} near ridge": Learner(learnt, _NEAR, Trajectory(near), 3),
                f"{_LEARNT} wide ridge": Learner(learnt, _SPARSE, wide, 3),
                f"{_LEARNT} near network": Learner(learnt, _NEAR, Trajectory(mlp(noise=1.2)), 1),
                f"{_LEARNT} wide network": Learner(learnt, _SPARSE, mlp(noise=1.0), 1),
            }
        return learners

    @property
    def _cepstra(self) -> FeatureExtractor:
        return Best().features if learns(self.features) else self.features

    def train(
        self, takes: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        fitted = fitted_to_tracks(self.features, [*takes, *dev], workspace)
        learners = self.learners(takes, fitted if learns(self.features) else None)
        held, folds, tracks = self._validate(list(learners.values()), [*takes, *dev], workspace)
        grids, values = zip(*map(on_one_grid, tracks), strict=True)
        measured = [take.track.at(grid.times) for take, grid in zip(held, grids, strict=True)]
        sizes, centre = list(map(len, measured)), _mean([*takes, *dev])
        # Each member is judged as it will be heard: after smoothing.
        guesses = np.concatenate(list(map(_smoothed, grids, values)), axis=1) - centre
        spoken = np.concatenate([t.in_speech(g.times) for t, g in zip(held, grids, strict=True)])
        stress = np.sqrt(np.where(spoken, 1, _SILENCE))[:, None]
        guesses, truth = stress * guesses, stress * (np.vstack(measured) - centre)
        weights = member_weights(guesses, truth, len(held))
        mixing = channel_mixing((guesses * weights[:, None]).sum(0), truth, np.repeat(folds, sizes))
        pairs = zip(grids, values, strict=True)
        blends = [blended(grid, members, centre, weights, mixing) for grid, members in pairs]
        smoother = self.smoother.fit(blends, measured)
        used = np.flatnonzero(weights.any(axis=1)).tolist() or [0]
        names = tuple(list(learners)[n] for n in used)
        members = _fitted([learners[name] for name in names], takes, workspace)
        return Ensemble(names, members, centre, weights[used], mixing, smoother)

    def refit(
        self, inverter: Inverter, takes: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        ensemble = cast(Ensemble, inverter)
        pairs = zip(ensemble.names, ensemble.members, strict=True)
        learnt = next((m.view.features for name, m in pairs if name.startswith(_LEARNT)), None)
        learners = self.learners(takes, learnt)
        members = _fitted([learners[name] for name in ensemble.names], takes, workspace)
        return replace(ensemble, members=members)

    def _validate(
        self, learners: list[Learner], takes: list[EmaRecording], workspace: Workspace
    ) -> tuple[list[EmaRecording], list[int], list[tuple[Track, ...]]]:
        """Return held-out takes, the fold of each, and each learner's track for it."""
        count, seconds = min(self.folds, len(takes)), sum(take.seconds for take in takes)
        takes = sorted(takes, key=lambda take: take.position)
        folds = range(min(count, int(np.ceil(count * self.validated / seconds))))

        def predict(task: tuple[Learner, int]) -> list[Track]:
            learner, fold = task
            mapping = learner.fit([t for n, t in enumerate(takes) if n % count != fold], workspace)
            return [mapping.predict(take.samples) for take in takes[fold::count]]

        found = [t for part in workspace.map(predict, list(product(learners, folds))) for t in part]
        held = [(take, fold) for fold in folds for take in takes[fold::count]]
        tracks = [tuple(found[n :: len(held)]) for n in range(len(held))]
        return [take for take, _ in held], [fold for _, fold in held], tracks


def _fitted(
    learners: list[Learner], takes: Sequence[EmaRecording], workspace: Workspace
) -> tuple[Mapping, ...]:
    return tuple(workspace.map(lambda learner: learner.fit(takes, workspace), learners))


def _mean(takes: Sequence[EmaRecording]) -> Array:
    return np.ma.masked_invalid(np.vstack([t.track.values for t in takes])).mean(axis=0).filled(0)


def _smoothed(grid: Track, values: Array) -> Array:
    return np.array(
        [replace(grid, values=member).low_passed(_JUDGED_HZ).values for member in values]
    )
