"""Cross-validation of the members of `best`: each predicts folds that it has not learnt."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track
from sonorant.runtime.workspace import Workspace
from sonorant_ema.ensemble import on_one_grid
from sonorant_ema.members import Learner, Material


@dataclass(frozen=True)
class HeldOut:
    """A recording, its fold, and the (M, T, C) values that M members predicted on `grid`."""

    recording: EmaRecording
    fold: int
    grid: Track
    values: Array


def cross_validate(
    learners: Sequence[Learner],
    material: Material,
    recordings: Sequence[EmaRecording],
    folds: Sequence[Sequence[int]],
    first_test: int,
    workspace: Workspace,
) -> tuple[list[HeldOut], list[HeldOut]]:
    """Return the predictions of the folds' recordings, and then those of the test recordings.

    Folds hold numbers of `recordings`, whose `material` is given. No member learns a recording
    from `first_test` on, and those are predicted by the mean of the members of all folds.
    """
    test = range(first_test, len(recordings))

    def predict(task: tuple[Learner, Sequence[int]]) -> Sequence[Track]:
        learner, fold = task
        unseen = [*fold, *test]
        features = material.analyses[learner.front_end].features

        def compute() -> list[Track]:
            rest = [n for n in in_session_order(recordings) if n not in unseen]
            mapping = learner.fit(material.select(rest), workspace)
            return [mapping.predict_from(features[n]) for n in unseen]

        return workspace.cached([learner, material.keys[learner.front_end], unseen], compute)

    predictions = list(workspace.map(predict, list(product(learners, folds))))
    held_out: list[HeldOut] = []
    tested: dict[int, list[HeldOut]] = {n: [] for n in test}
    for number, fold in enumerate(folds):
        by_learner = predictions[number :: len(folds)]
        for n, *tracks in zip([*fold, *test], *by_learner, strict=True):
            part = HeldOut(recordings[n], number, *on_one_grid(tracks))
            tested.get(n, held_out).append(part)
    return held_out, [_averaged(parts) for parts in tested.values()]


def in_session_order(recordings: Sequence[EmaRecording]) -> list[int]:
    return sorted(range(len(recordings)), key=lambda n: recordings[n].position)


def _averaged(parts: list[HeldOut]) -> HeldOut:
    values = np.mean([part.values for part in parts], axis=0)
    return HeldOut(parts[0].recording, -1, parts[0].grid, values)
