"""An acoustic model together with the feature steps that lead up to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from sonorant.data import Array
from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.graph import SearchGraph
from sonorant.data.hmm import ContextTree, Topology
from sonorant.interfaces.acoustics import (
    AcousticModel,
    ScoresUnadapted,
    SpeakerAdapter,
    Training,
    base_of,
)
from sonorant.interfaces.features import FeatureTransform
from sonorant.interfaces.search import Decoder
from sonorant_systems.aligner import TranscriptAligner, align_batch


@dataclass(frozen=True)
class GivenScores:
    """An acoustic model whose frames are the log scores of its tied states."""

    topology: Topology
    tree: ContextTree
    context: ClassVar[int] = 0

    def log_scores(self, frames: Array, states: Array) -> Array:
        return frames.take(states, axis=1)


@dataclass(frozen=True)
class Adaptation:
    """An adapter such as fMLLR, and the SAT model that it moves frames towards.

    `unadapted` has the same tree, and is trained on unadapted frames, as Kaldi's `final.alimdl` is.
    """

    adapter: SpeakerAdapter
    target: AcousticModel
    unadapted: AcousticModel

    def adapt(self, batch: Batch, alignment: BatchAlignment, current: Batch | None = None) -> Batch:
        return self.adapter.adapt(self.target, batch, alignment, current or batch)

    def to_words(
        self, decoder: Decoder, unadapted: Batch, graphs: Sequence[SearchGraph]
    ) -> tuple[Batch, Array]:
        """Return the batch adapted to the words of `graphs`, and for each utterance whether
        its speaker says enough for that to be trusted.
        """
        adapted = self.adapt(unadapted, align_batch(decoder, self.unadapted, unadapted, graphs))
        alignment = align_batch(decoder, self.target, adapted, graphs)
        return self.adapt(unadapted, alignment, adapted), self.adapter.has_enough(
            unadapted, alignment
        )


@dataclass(frozen=True)
class Acoustics:
    """`model` scores frames that have been through `transforms` and then any `adaptation`."""

    transforms: tuple[FeatureTransform, ...]
    model: AcousticModel
    adaptation: Adaptation | None = None

    @property
    def generative(self) -> AcousticModel:
        """The GMM for adapted frames, or the one that a network joins, or else the model itself."""
        return self.adaptation.target if self.adaptation else base_of(self.model)

    @property
    def unadapted(self) -> AcousticModel:
        """The GMM for frames without adaptation."""
        return self.adaptation.unadapted if self.adaptation else self.generative

    @property
    def before_adaptation(self) -> AcousticModel:
        """The best model for frames without adaptation."""
        if self.adaptation and isinstance(self.model, ScoresUnadapted):
            return self.model.with_base(self.adaptation.unadapted)
        return self.adaptation.unadapted if self.adaptation else self.model

    def transform(self, batch: Batch) -> Batch:
        return transformed(self.transforms, batch)

    def aligned(self, aligner: TranscriptAligner, batches: Sequence[Batch]) -> Training:
        """Return the model's view of transcribed batches, adapted by transcript, and aligned."""
        workspace = aligner.workspace
        unadapted = frames = workspace.map_to_disk(self.transform, batches)
        if self.adaptation:
            alignments = aligner.align(self.adaptation.unadapted, unadapted)
            for _ in range(2):
                frames = workspace.map_to_disk(self.adaptation.adapt, unadapted, alignments, frames)
        return Training(frames, aligner, workspace, self.model, aligner.align(self.model, frames))


def transformed(transforms: Sequence[FeatureTransform], batch: Batch) -> Batch:
    for transform in transforms:
        batch = transform.apply(batch)
    return batch
