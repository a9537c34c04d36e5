"""Phone posteriors as further inputs, learnt from the labels of the training takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording
from sonorant.interfaces.inversion import Examples, Regressor, TrainedRegressor
from sonorant.runtime.workspace import Workspace

_WEIGHT = 0.7  # two phones then differ by about half as much as two sets of other inputs
_MOST_PHONES = 100


@dataclass(frozen=True)
class PhonePosteriors:
    """Least squares on labels of 0 and 1 estimates posteriors. Each half learnt half the takes."""

    halves: tuple[TrainedRegressor, ...]

    def extended(self, inputs: Array) -> Array:
        posteriors = np.mean([half.predict(inputs).means for half in self.halves], axis=0)
        weighted = _WEIGHT * np.sqrt(inputs.shape[1]) * posteriors.clip(0, 1)
        return np.hstack([inputs, weighted], dtype=np.float32)


def learn_posteriors(
    regressor: Regressor,
    inputs: Array,
    takes: Sequence[EmaRecording],
    times: Sequence[Array],
    workspace: Workspace,
) -> tuple[PhonePosteriors, Array]:
    """Also return the inputs, extended by the half that did not see them, as new speech will be."""
    labels = np.concatenate(list(map(_labels, takes, times)))
    names, counts = np.unique(labels, return_counts=True)
    targets = (labels[:, None] == names[np.argsort(-counts)[:_MOST_PHONES]]).astype(float)
    odd = np.repeat(np.arange(len(takes)) % 2 == 1, list(map(len, times)))
    sides = (Examples(inputs[side], targets[side], targets[side]) for side in (odd, ~odd))
    halves = tuple(regressor.fit(examples, workspace) for examples in sides)
    extended = np.empty((len(inputs), inputs.shape[1] + targets.shape[1]), np.float32)
    for half, unseen in zip(halves, (~odd, odd), strict=True):
        extended[unseen] = PhonePosteriors((half,)).extended(inputs[unseen])
    return PhonePosteriors(halves), extended


def _labels(take: EmaRecording, times: Array) -> Array:
    names = np.array(["", *(phone.name for phone in take.phones)])
    return names[np.searchsorted([phone.start for phone in take.phones], times, "right")]
