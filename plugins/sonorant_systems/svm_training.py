"""Trains the segment classifiers of a hybrid system (Ganapathiraju, 2002).

The examples are the phones of a forced alignment. Segments that only wrong hypotheses have are
added as examples of no phone, since most of the segments that rescoring meets are such.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import LABEL, START, BatchAlignment
from sonorant.data.features import Batch
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.rescoring import Calibrator, Classifier, SegmentFeatures
from sonorant.lattices.paths import pruned
from sonorant.runtime.workspace import Workspace
from sonorant_systems.aligner import TranscriptAligner
from sonorant_systems.examples import Examples, balanced_sample, labelled_spans
from sonorant_systems.recogniser import HmmRecogniser
from sonorant_systems.rescorer import SegmentRescorer
from sonorant_systems.resegmentation import moved_boundaries
from sonorant_systems.tuning import some_batches

# A model's frames and, for each utterance, its (N, 3) true segments and those that rivals propose.
Segmented = tuple[Batch, tuple[tuple[Array, Array], ...]]

_FRAMES_PER_EXAMPLE = 50  # leaves several segments to choose each example from
_SEARCHED_FRAMES = 150_000


@dataclass(frozen=True)
class SegmentLearner:
    """Those options of a hybrid system on which its classifiers depend."""

    segments: SegmentFeatures
    classifier: Classifier
    calibrator: Calibrator
    rivals: int
    most_examples: int
    resegment: int

    def fit(
        self,
        workspace: Workspace,
        model: AcousticModel,
        train: Sequence[Segmented],
        held_out: Sequence[Segmented],
    ) -> SegmentRescorer:
        count = len(model.topology.sizes)
        examples, class_counts = self.sample(workspace, model, train)
        trained = self.classifier.fit(examples.vectors, examples.classes, count, workspace)
        if self.calibrator.needs_held_out:
            examples = self.sample(workspace, model, held_out)[0]
        parts = np.array_split(examples.vectors, 16)
        scores = np.concatenate(list(workspace.map(trained.scores, parts)))
        calibration = self.calibrator.fit(scores, examples.classes)
        counts = np.pad(class_counts[1:], (0, count + 1 - len(class_counts))) + 1
        log_priors = np.log(counts / counts.sum())
        return SegmentRescorer(self.segments, model, trained, calibration, log_priors, "own")

    def sample(
        self, workspace: Workspace, model: AcousticModel, parts: Sequence[Segmented]
    ) -> tuple[Examples, Array]:
        describe = partial(self._examples, model)
        return balanced_sample(workspace.map(describe, parts), self.most_examples)

    def _examples(self, model: AcousticModel, part: Segmented) -> Examples:
        vectors, classes = [], []
        for (_, frames), segmentations in zip(*part, strict=True):
            spans, labels = labelled_spans(*segmentations)
            vectors.append(self.segments.describe(frames, spans, model))
            classes.append(labels)
        joined = np.concatenate(classes)
        random = np.random.default_rng(zlib.crc32(part[0].utterances[0].id.encode()))
        return Examples(np.concatenate(vectors), joined, random.random(len(joined)))


def train_rescorer(
    workspace: Workspace,
    learner: SegmentLearner,
    recogniser: HmmRecogniser,
    train: Sequence[Batch],
    held_out: Sequence[Batch],
) -> SegmentRescorer:
    wanted = [train, held_out] if learner.calibrator.needs_held_out else [train]
    enough = _FRAMES_PER_EXAMPLE * learner.most_examples
    samples = (some_batches(batches, enough) for batches in wanted)
    sets = [segmented(workspace, recogniser, batches, learner.rivals) for batches in samples]
    rescorer = learner.fit(workspace, recogniser.acoustics.model, sets[0], sets[-1])
    for _ in range(learner.resegment):
        sets = [workspace.map_to_disk(partial(_resegmented, rescorer), parts) for parts in sets]
        rescorer = learner.fit(workspace, recogniser.acoustics.model, sets[0], sets[-1])
    return rescorer


def segmented(
    workspace: Workspace, recogniser: HmmRecogniser, batches: Sequence[Batch], rivals: int
) -> Sequence[Segmented]:
    """Align the batches, and search them for `rivals` hypotheses. Leave out what cannot align.

    A lattice holds far more wrong segments than a list, so then only some utterances are searched.
    """
    frames = sum(len(batch.frames) for batch in batches) if recogniser.ranking.rescoring_beam else 0
    stride = max(1, round(frames / _SEARCHED_FRAMES))

    def segment(batch: Batch, alignment: BatchAlignment) -> Segmented:
        results = []
        for n, (_, frames) in enumerate(batch):
            truth = alignment.segments[slice(*alignment.first_segment[n : n + 2])].copy()
            truth[:, START:] -= batch.offsets[n]
            if len(truth):
                searched = rivals and not n % stride
                results.append(
                    (truth, _proposed(recogniser, frames, rivals) if searched else truth[:0])
                )
        return batch.select(np.diff(alignment.first_segment) > 0), tuple(results)

    with workspace.timed("find segments"):
        aligner = TranscriptAligner(recogniser.search.decoder, recogniser.lexicon, workspace)
        training = recogniser.acoustics.aligned(aligner, batches)
        parts = workspace.map(segment, training.batches, training.alignments)
        return workspace.keep(part for part in parts if part[1])


def _proposed(recogniser: HmmRecogniser, frames: Array, rivals: int) -> Array:
    lattice = recogniser.searcher.lattice(frames)
    if lattice is None:
        return np.zeros((0, 3), np.int32)
    if not recogniser.ranking.rescoring_beam:
        return recogniser.searcher.nbest(lattice, rivals).segments
    segments = pruned(
        lattice, recogniser.search.weights, recogniser.ranking.rescoring_beam
    ).segments
    return segments[segments[:, LABEL] >= 0]


def _resegmented(rescorer: SegmentRescorer, part: Segmented) -> Segmented:
    return part[0], tuple(
        (moved_boundaries(truth, partial(rescorer.segment_scores, frames)), proposed)
        for (_, frames), (truth, proposed) in zip(*part, strict=True)
    )
