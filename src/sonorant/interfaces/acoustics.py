"""Plugins that model and adapt the sound of phones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, cast, runtime_checkable

if TYPE_CHECKING:
    from numpy.random import Generator

    from sonorant.data import Array
    from sonorant.data.alignment import BatchAlignment
    from sonorant.data.features import Batch
    from sonorant.data.hmm import ContextTree, Topology
    from sonorant.gaussians import Gaussians
    from sonorant.interfaces.features import FeatureTransform
    from sonorant.runtime.workspace import Workspace


class AcousticModel(Protocol):
    """All that a decoder must know of a trained model.

    A model may also be `HasContext`, `HasGaussians` or `HasBase`.
    """

    @property
    def topology(self) -> Topology: ...

    @property
    def tree(self) -> ContextTree: ...

    def log_scores(self, frames: Array, states: Array) -> Array:
        """Return float32 (T, S) log likelihoods of (T, D) `frames` in S distinct pdfs, `states`."""


@runtime_checkable
class HasContext(Protocol):
    """A model or transform that can be asked for a few frames at a time."""

    @property
    def context(self) -> int | None:
        """How many frames on each side a frame's scores depend on. None means all of them."""


@runtime_checkable
class HasGaussians(Protocol):
    """A model whose scores are those of Gaussians, so alignment scores only the pdfs in reach."""

    @property
    def gaussians(self) -> Gaussians | None: ...


@runtime_checkable
class HasBase(Protocol):
    """A model, such as a network, that joins the GMM-HMM whose alignments it learnt."""

    @property
    def base(self) -> AcousticModel: ...


@runtime_checkable
class ScoresUnadapted(Protocol):
    """A model that joins a speaker-adapted GMM-HMM, and has also learnt unadapted frames."""

    def with_base(self, base: AcousticModel) -> AcousticModel:
        """Return the same model, joined to another GMM-HMM with the same tree."""


def context_of(model: AcousticModel) -> int | None:
    """Return the frames on each side that a frame's scores depend on, or None for all of them."""
    return cast(HasContext, model).context if _offers(model, HasContext) else None


def gaussians_of(model: AcousticModel) -> Gaussians | None:
    """Return the Gaussians that give the model's scores, if any do."""
    return cast(HasGaussians, model).gaussians if _offers(model, HasGaussians) else None


def base_of(model: AcousticModel) -> AcousticModel:
    """Return the GMM-HMM that the model joins, or else the model itself."""
    return cast(HasBase, model).base if _offers(model, HasBase) else model


_OFFERED: dict[tuple[type, type], bool] = {}


def _offers(model: AcousticModel, ability: type) -> bool:
    """Ask once for each class, since `isinstance` on a Protocol is slow and runs its properties."""
    key = type(model), ability
    if key not in _OFFERED:
        _OFFERED[key] = isinstance(model, ability)
    return _OFFERED[key]


def scores_between(
    model: AcousticModel, frames: Array, start: int, end: int, states: Array
) -> Array:
    """Return the log scores of `frames[start:end]`, showing the model what it needs around them."""
    context = context_of(model)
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
        """Return paths that share time evenly between HMM states, for a flat start."""


@dataclass(frozen=True)
class Training:
    """What a trainer starts from. `previous` is the model that made `alignments`, if any."""

    batches: Sequence[Batch]
    aligner: Aligner
    workspace: Workspace
    previous: AcousticModel | None = None
    alignments: Sequence[BatchAlignment] = ()
    phones_are_letters: bool = False  # as they are where words are spelled out

    def random_groups(
        self, frames: int, random: Generator
    ) -> Iterator[list[tuple[Batch, BatchAlignment]]]:
        """Yield groups of batches with about this many aligned frames, for ever.

        A network shuffles its examples within a group, so its memory does not grow with the corpus.
        """
        while True:
            parts, size = [], 0
            for done, n in enumerate(random.permutation(len(self.batches)), 1):
                parts.append((self.batches[n], self.alignments[n]))
                size += len(parts[-1][1].rows)
                if size >= frames or (size and done == len(self.batches)):
                    yield parts
                    parts, size = [], 0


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
