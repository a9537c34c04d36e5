"""Phone posteriors as further inputs, learnt from the labels of the training recordings.

Least squares on labels of 0 and 1 estimates posterior probabilities (Richard and Lippmann, 1991).
As in stacked generalisation (Wolpert, 1992), the posteriors of a training frame come from a
regressor that did not see it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording
from sonorant.interfaces.inversion import Examples, Regressor, TrainedRegressor
from sonorant.runtime.workspace import Workspace

# With this weight, two phones are about half as far apart as two vectors of the other inputs.
_WEIGHT = 0.7
_MOST_PHONES = 100


@dataclass(frozen=True)
class PhonePosteriors:
    """Two regressors, each trained on half of the recordings, whose outputs are averaged."""

    halves: tuple[TrainedRegressor, ...]

    def extended(self, inputs: Array) -> Array:
        posteriors = np.mean([half.predict(inputs).means for half in self.halves], axis=0)
        weighted = _WEIGHT * np.sqrt(inputs.shape[1]) * posteriors.clip(0, 1)
        return np.hstack([inputs, weighted], dtype=np.float32)


def learn_posteriors(
    regressor: Regressor,
    inputs: Array,
    recordings: Sequence[EmaRecording],
    times: Sequence[Array],
    workspace: Workspace,
) -> tuple[PhonePosteriors, Array]:
    """Also return the inputs, extended by the half that did not see them, as new speech will be."""
    labels = np.concatenate(list(map(_labels, recordings, times)))
    names, counts = np.unique(labels, return_counts=True)
    targets = (labels[:, None] == names[np.argsort(-counts)[:_MOST_PHONES]]).astype(float)
    odd = np.repeat(np.arange(len(recordings)) % 2 == 1, list(map(len, times)))
    sides = (Examples(inputs[side], targets[side], targets[side]) for side in (odd, ~odd))
    halves = tuple(regressor.fit(examples, workspace) for examples in sides)
    extended = np.empty((len(inputs), inputs.shape[1] + targets.shape[1]), np.float32)
    for half, unseen in zip(halves, (~odd, odd), strict=True):
        extended[unseen] = PhonePosteriors((half,)).extended(inputs[unseen])
    return PhonePosteriors(halves), extended


def _labels(recording: EmaRecording, times: Array) -> Array:
    names = np.array(["", *(phone.name for phone in recording.phones)])
    return names[np.searchsorted([phone.start for phone in recording.phones], times, "right")]
