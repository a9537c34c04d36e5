"""Trains each acoustic model from the alignments of the one before, as Kaldi's recipes do.

`flat_start`, `retrain`, `project` and `adapt` match `train_mono.sh`, `train_deltas.sh`,
`train_lda_mllt.sh` and `train_sat.sh`. The estimation itself belongs to the trainer plugins.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sonorant.data.features import Batch
from sonorant.interfaces.acoustics import (
    AcousticModel,
    AcousticTrainer,
    Projection,
    SpeakerAdapter,
    Training,
)
from sonorant.interfaces.features import FeatureTransform
from sonorant.runtime.disk_list import Mapped
from sonorant_systems.acoustics import Acoustics, Adaptation, transformed
from sonorant_systems.aligner import TranscriptAligner

_FLAT_START_FRAMES = 150_000
_ADAPTATION_ROUNDS = 2


def flat_start(
    aligner: TranscriptAligner,
    batches: Sequence[Batch],
    trainer: AcousticTrainer,
    transforms: tuple[FeatureTransform, ...],
) -> Acoustics:
    """Train on the shortest utterances, for which an even first alignment is least wrong."""
    lengths = np.sort(np.concatenate([np.diff(batch.offsets) for batch in batches]))
    longest = lengths[np.cumsum(lengths) - lengths < _FLAT_START_FRAMES].max()

    def shortest(batch: Batch) -> Batch:
        return transformed(transforms, batch).select(np.diff(batch.offsets) <= longest)

    workspace = aligner.workspace
    subset = workspace.keep(b for b in workspace.map(shortest, batches) if b.utterances)
    training = Training(subset, aligner, workspace, phones_are_letters=aligner.lexicon.is_graphemic)
    return Acoustics(transforms, trainer.train(training))


def retrain(
    aligner: TranscriptAligner,
    batches: Sequence[Batch],
    trainer: AcousticTrainer,
    previous: Acoustics,
) -> Acoustics:
    """Train a new model on the same features as the last, from its alignments."""
    training = previous.aligned(aligner, batches)
    return replace(previous, model=trainer.train(training))


def project(
    aligner: TranscriptAligner,
    batches: Sequence[Batch],
    trainer: AcousticTrainer,
    previous: Acoustics,
    splicing: tuple[FeatureTransform, ...],
    projection: Projection,
) -> Acoustics:
    """Learn a projection of the frames that `splicing` gives, and train a model on the result."""
    training = previous.aligned(aligner, batches)
    spliced = Mapped(partial(transformed, splicing), batches)
    transform = projection.fit(replace(training, batches=spliced))
    model = trainer.train(
        replace(training, batches=aligner.workspace.map_to_disk(transform.apply, spliced))
    )
    return Acoustics((*splicing, transform), model)


def adapt(
    aligner: TranscriptAligner,
    batches: Sequence[Batch],
    trainer: AcousticTrainer,
    previous: Acoustics,
    adapter: SpeakerAdapter,
) -> Acoustics:
    """Speaker-adaptive training: fit the speakers to the model, and the model to them, in turn."""
    original = training = previous.aligned(aligner, batches)
    model = previous.model
    for iteration in range(1 + _ADAPTATION_ROUNDS):
        adapt_batch = partial(adapter.adapt, model)
        frames = aligner.workspace.map_to_disk(
            adapt_batch, original.batches, training.alignments, training.batches
        )
        training = replace(training, batches=frames)
        if iteration == 1:  # the first only sharpens the old model
            model = trainer.train(training)
            training = replace(training, alignments=aligner.align(model, frames))
        else:
            model = trainer.refit(trainer.refit(model, training), training)
    original = replace(training, batches=original.batches)
    unadapted = trainer.refit(trainer.refit(model, original), original)
    return Acoustics(previous.transforms, model, Adaptation(adapter, model, unadapted))


def refit(
    aligner: TranscriptAligner,
    batches: Sequence[Batch],
    trainer: AcousticTrainer,
    previous: Acoustics,
) -> Acoustics:
    """Re-estimate a model on more data, keeping its tree so that its graphs still serve."""
    training = previous.aligned(aligner, batches)
    model = trainer.refit(trainer.refit(previous.model, training), training)
    adaptation = previous.adaptation and replace(previous.adaptation, target=model)
    return Acoustics(previous.transforms, model, adaptation)


def train_beside(
    aligner: TranscriptAligner,
    batches: Sequence[Batch],
    trainer: AcousticTrainer,
    gmms: Acoustics,
    unadapted_share: float,
    start: AcousticModel | None,
) -> Acoustics:
    """Train a model that joins the GMMs on their alignments, or refit `start` if there is one.

    A share of the batches is left unadapted, so that the model can also hear a new speaker.
    """
    training = gmms.aligned(aligner, batches)
    is_unadapted = np.diff(np.floor(np.arange(len(batches) + 1) * unadapted_share)) > 0

    def mixed(n: int) -> Batch:
        return gmms.transform(batches[n]) if is_unadapted[n] else training.batches[n]

    if gmms.adaptation and is_unadapted.any():
        frames = aligner.workspace.map_to_disk(mixed, range(len(batches)))
        training = replace(training, batches=frames)
    model = trainer.refit(start, training) if start else trainer.train(training)
    return replace(gmms, model=model)
