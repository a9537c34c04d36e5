"""Plugins that model and adapt the sound of phones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from sonorant.data import Array
    from sonorant.data.alignment import BatchAlignment
    from sonorant.data.features import Batch
    from sonorant.data.hmm import ContextTree, Topology
    from sonorant.interfaces.features import FeatureTransform
    from sonorant.runtime.workspace import Workspace


class AcousticModel(Protocol):
    """All that a decoder knows of a trained model.

    A model may also have `context`: how many frames on each side a frame's scores depend on. It is
    then asked for a few frames at a time, which takes less memory. If its scores are those of
    `gaussians`, a `sonorant.gaussians.Gaussians`, then alignment scores only the states in reach.
    """

    @property
    def topology(self) -> Topology: ...

    @property
    def tree(self) -> ContextTree: ...

    def log_scores(self, frames: Array, states: Array) -> Array:
        """Return float32 (T, S) log likelihoods of (T, D) `frames` in S distinct tied `states`."""


def scores_between(
    model: AcousticModel, frames: Array, start: int, end: int, states: Array
) -> Array:
    """Return the log scores of `frames[start:end]`, showing the model what it needs around them."""
    context = getattr(model, "context", None)
    margin = len(frames) if context is None else context
    first = max(start - margin, 0)
    return model.log_scores(frames[first : end + margin], states)[start - first : end - first]


class Aligner(Protocol):
    """Aligns batches to their transcripts. A system hands one to a trainer."""

    @property
    def phone_count(self) -> int: ...

    def align(self, model: AcousticModel, batches: Sequence[Batch]) -> Sequence[BatchAlignment]:
        """Return the best path through each transcript."""

    def spread(self, topology: Topology, batches: Sequence[Batch]) -> Sequence[BatchAlignment]:
        """Return paths that share time evenly between HMM steps, for a flat start."""


@dataclass(frozen=True)
class Training:
    """What a trainer starts from. `previous` is the model that made `alignments`, if any."""

    batches: Sequence[Batch]
    aligner: Aligner
    workspace: Workspace
    previous: AcousticModel | None = None
    alignments: Sequence[BatchAlignment] = ()


class AcousticTrainer(Protocol):
    """Kind `acoustic-model`."""

    def train(self, training: Training) -> AcousticModel:
        """Return a new model of `training.batches`."""

    def refit(self, model: AcousticModel, training: Training) -> AcousticModel:
        """Return `model` with the same structure, re-estimated from `training.alignments`."""


class Projection(Protocol):
    """Kind `projection`."""

    def fit(self, training: Training) -> FeatureTransform:
        """Learn a transform of `training.batches` from their alignments."""


class SpeakerAdapter(Protocol):
    """Kind `adapter`."""

    def adapt(
        self, model: AcousticModel, batch: Batch, alignment: BatchAlignment, current: Batch
    ) -> Batch:
        """Return `batch` with each speaker's frames moved towards `model`.

        `current` is the batch as the last call adapted it, or else `batch` itself.
        """

    def has_enough(self, batch: Batch, alignment: BatchAlignment) -> Array:
        """Return, for each utterance, whether its speaker says enough to be adapted."""
