"""An acoustic model together with the feature steps that lead up to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch
from sonorant.interfaces.acoustics import AcousticModel, SpeakerAdapter, Training
from sonorant.interfaces.features import FeatureTransform
from sonorant_systems.aligner import TranscriptAligner


@dataclass(frozen=True)
class Adaptation:
    """An adapter, the GMM that it adapts towards, and that GMM's twin for unadapted frames."""

    adapter: SpeakerAdapter
    target: AcousticModel
    unadapted: AcousticModel

    def adapt(self, batch: Batch, alignment: BatchAlignment, current: Batch | None = None) -> Batch:
        return self.adapter.adapt(self.target, batch, alignment, current or batch)


@dataclass(frozen=True)
class Acoustics:
    """`model` scores frames that have been through `transforms` and then any `adaptation`."""

    transforms: tuple[FeatureTransform, ...]
    model: AcousticModel
    adaptation: Adaptation | None = None

    @property
    def generative(self) -> AcousticModel:
        """The GMM for adapted frames, or else the model itself."""
        return self.adaptation.target if self.adaptation else self.model

    def transform(self, batch: Batch) -> Batch:
        return transformed(self.transforms, batch)

    def aligned(self, aligner: TranscriptAligner, batches: Sequence[Batch]) -> Training:
        """Return the model's view of transcribed batches, adapted by transcript, and aligned."""
        workspace = aligner.workspace
        plain = frames = workspace.shelve(self.transform, batches)
        if self.adaptation:
            alignments = aligner.align(self.adaptation.unadapted, plain)
            for _ in range(2):
                frames = workspace.shelve(self.adaptation.adapt, plain, alignments, frames)
        return Training(frames, aligner, workspace, self.model, aligner.align(self.model, frames))


def transformed(transforms: Sequence[FeatureTransform], batch: Batch) -> Batch:
    for transform in transforms:
        batch = transform.apply(batch)
    return batch
