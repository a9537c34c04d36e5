"""The members of `best`: what each sees, what learns from that, and how one is trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sonorant import registry
from sonorant.data import Array
from sonorant.data.features import Features, frames_in
from sonorant.data.track import EmaRecording
from sonorant.formats.storage import digest
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.inversion import Regressor
from sonorant.runtime.workspace import Workspace
from sonorant_ema.filters import NOISE_HZ, low_passed
from sonorant_ema.mapping import Analysis, Mapping, extract_features, fit_mapping, training_set
from sonorant_ema.preparation import without_trend
from sonorant_ema.trajectory import Trajectory
from sonorant_ema.window import Window

# These name the front ends. The third is one that was fitted to the tracks, such as `pretrained`,
# and the last has the tracks that other speakers' models predict.
CEPSTRA, PLP, LEARNT, DONORS = "cepstra", "plp", "learnt", "donors"

_WIDE = Window(((0.02, 3), (0.08, 4)), level=1.5)
_TAPERED = Window(((0.01, 4), (0.03, 4), (0.08, 4)), taper=0.5, level=0.5)
_PAPER = Window(((0.01, 8),))
_NARROW = Window(((0.01, 5),))
_LEVEL = Window(((0.02, 0),), level=8.0)
# A pretrained encoder has seen the context already, and its frames have many dimensions.
_NEAR = Window(((0.04, 1),), level=0.5)
_SPARSE = Window(((0.02, 0), (0.08, 3)), taper=0.7, level=1.5)
# The folds only have to show what each member is worth. These drafts take a third of the time, and
# their errors are within 2 % of the whole members'. A network's rate is raised as its updates are
# cut: without that, it errs more still, and loses much of its weight.
_DRAFT_NETWORK = {
    "layers": (192, 192),
    "dropout": 0.075,
    "minibatch": 256,
    "share": 0.33,
    "rate": 0.006,
}
_DRAFT_FOCUS = {"probes": 400}


@dataclass(frozen=True)
class Material:
    """Recordings with low-passed tracks, and their features, which all members and folds share.

    `keys` identifies, for the cache, what the members of each front end learn from.
    """

    recordings: list[EmaRecording]
    analyses: dict[str, Analysis]
    keys: dict[str, str]

    @classmethod
    def of(
        cls,
        recordings: Sequence[EmaRecording],
        front_ends: dict[str, FeatureExtractor],
        workspace: Workspace,
    ) -> "Material":
        contents = digest(list(recordings))
        keys = {name: digest([contents, extractor]) for name, extractor in front_ends.items()}

        def analyse(name: str) -> Analysis:
            def extract() -> list[tuple[Array, float, float]]:
                features = extract_features(front_ends[name], recordings, workspace).features
                return [(f.frames, f.shift, f.start) for f in features]

            parts = workspace.cached(["features", keys[name]], extract)
            return Analysis(front_ends[name], [Features(*fields) for fields in parts])

        with workspace.timed("features"):
            analyses = {name: analyse(name) for name in front_ends}
        filtered = [replace(r, track=low_passed(r.track, NOISE_HZ)) for r in recordings]
        return cls(filtered, analyses, keys)

    def select(self, numbers: Sequence[int]) -> "Material":
        return Material(
            [self.recordings[n] for n in numbers],
            {name: analysis.select(numbers) for name, analysis in self.analyses.items()},
            {name: digest([key, list(numbers)]) for name, key in self.keys.items()},
        )


class Learner(NamedTuple):
    """How to train one member. Most fields are arguments of `training_set` and `fit_mapping`.

    The member predicts every `spacing` seconds, starting `phase` frames in.
    """

    front_end: str
    window: Window
    regressor: Regressor
    every: int
    spacing: float
    phase: int = 0
    trim: bool = False
    detrend: bool = False
    phones: Regressor | None = None

    def fit(self, material: Material, workspace: Workspace) -> Mapping:
        recordings, analysis = material.recordings, material.analyses[self.front_end]
        if self.detrend:
            recordings = without_trend(recordings, recordings)
        data = training_set(
            recordings,
            analysis,
            self.window,
            workspace,
            every=self.every,
            trim=self.trim,
            low_pass_hz=np.inf,  # The material's tracks are filtered already.
        )
        mapping = fit_mapping(self.regressor, data, workspace, self.phones)
        stride = frames_in(self.spacing, analysis.features[0].shift)
        return replace(mapping, stride=stride, phase=self.phase % stride)

    def fit_once(self, material: Material, workspace: Workspace) -> Mapping:
        """Fit, unless an interrupted run has left the result in the cache."""
        key = self, material.keys[self.front_end]
        return workspace.cached(key, lambda: self.fit(material, workspace))


def all_learners(examples: int = 10_000, draft: bool = False) -> dict[str, Learner]:
    """Return every member. Kernel machines take at most `examples`. A `draft` is for a fold.

    Wide windows suit real recordings, and narrow ones make errors of another kind. Articulators
    are slow, so members need not predict every frame. Their phases differ, so that the errors
    of interpolation cancel in the blend.
    """
    create = partial(registry.create, "regressor", rounded=True)
    ridge = partial(create, "ridge", examples=examples)
    focused = partial(ridge, focus=1, **(_DRAFT_FOCUS if draft else {}))
    # Rounding would send a network's training down another path, so only drafts are rounded.
    mlp = partial(create, "mlp", members=1, rounded=draft, **(_DRAFT_NETWORK if draft else {}))
    svr = create("svr", C=0.25, examples=examples, tolerance=0.05 if draft else 0.02)
    near, wide = ridge(gamma=0.6, penalty=0.4), ridge(gamma=0.4, penalty=0.4)
    phones = ridge(gamma=1.0, examples=examples // 2 + 1)
    machine, network = (
        partial(Learner, every=3, spacing=0.03),
        partial(Learner, every=1, spacing=0.02),
    )
    return {
        "wide ridge": machine(CEPSTRA, _WIDE, Trajectory(wide)),
        "focused ridge": machine(CEPSTRA, _WIDE, focused(gamma=0.6, penalty=0.7), phase=1),
        "wide network": network(CEPSTRA, _WIDE, Trajectory(mlp(noise=0.7))),
        "tapered ridge": machine(PLP, _TAPERED, focused(gamma=1.0), phase=2),
        "tapered network": network(CEPSTRA, _TAPERED, mlp(noise=0.5), phase=1),
        "narrow network": network(PLP, _NARROW, mlp(noise=0.4, decay=1.0), detrend=True),
        "SVR": machine(PLP, _PAPER, svr, trim=True, detrend=True),
        "drift": machine(CEPSTRA, _LEVEL, ridge(gamma=0.02, penalty=3.0), every=40, spacing=0.01),
        "phones": machine(PLP, _PAPER, ridge(gamma=1.0), phase=1, phones=phones),
        "learnt near ridge": machine(LEARNT, _NEAR, Trajectory(near)),
        "learnt wide ridge": machine(LEARNT, _SPARSE, wide, phase=1),
        "learnt near network": network(LEARNT, _NEAR, Trajectory(mlp(noise=1.2))),
        "learnt wide network": network(LEARNT, _SPARSE, mlp(noise=1.0), phase=1),
        "donor ridge": machine(DONORS, _NEAR, ridge(gamma=0.05, penalty=0.5), phase=2),
        "donor wide ridge": machine(DONORS, _SPARSE, ridge(gamma=0.4, penalty=1.0)),
    }
