"""Trains the segment classifiers of a hybrid system."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import START, BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.lattice import NBest
from sonorant.experiment.workspace import Workspace
from sonorant.interfaces.rescoring import Calibrator, Classifier, SegmentFeatures
from sonorant_systems.aligner import TranscriptAligner
from sonorant_systems.examples import Examples, balanced_sample, labelled_spans, wrong_spans
from sonorant_systems.recogniser import HmmRecogniser
from sonorant_systems.rescorer import SegmentRescorer

Segmented = tuple[Batch, tuple[tuple[Array, Array], ...]]  # frames; true and wrong per utterance


def segmented(
    workspace: Workspace, recogniser: HmmRecogniser, batches: Sequence[Batch], rivals: int
) -> Sequence[Segmented]:
    """Return the model's frames, with each utterance's true segments and its rivals' wrong spans."""
    aligner = TranscriptAligner(recogniser.decoder, recogniser.lexicon, workspace)
    training = recogniser.acoustics.aligned(aligner, batches)

    def segment(batch: Batch, alignment: BatchAlignment) -> Segmented:
        results = []
        for n, (_, frames) in enumerate(batch):
            truth = alignment.segments[alignment.first_segment[n] : alignment.first_segment[n + 1]]
            truth = truth - np.array([0, 1, 1], np.int32) * int(batch.offsets[n])
            nbest = None
            if rivals and len(truth):
                nbest = recogniser.search(recogniser.acoustics.model, frames, rivals)
            results.append(
                (truth, wrong_spans(truth, nbest.segments) if nbest else truth[:0, START:])
            )
        return batch, tuple(results)

    return workspace.shelve(segment, training.batches, training.alignments)


@dataclass(frozen=True)
class SegmentLearner:
    segments: SegmentFeatures
    classifier: Classifier
    calibrator: Calibrator
    rivals: int
    most_examples: int


def train_rescorer(
    workspace: Workspace,
    recogniser: HmmRecogniser,
    train: Sequence[Batch],
    held_out: Sequence[Batch],
    segments: SegmentFeatures,
    classifier: Classifier,
    calibrator: Calibrator,
    rivals: int,
    most: int,
) -> SegmentRescorer:
    model, count = recogniser.acoustics.model, len(recogniser.lexicon.phones)

    def describe(part: Segmented) -> Examples:
        vectors, classes = [], []
        for (_, frames), found in zip(part[0], part[1], strict=True):
            spans, labels = labelled_spans(*found)
            vectors.append(segments.describe(frames, spans, model))
            classes.append(labels)
        joined = np.concatenate(classes)
        random = np.random.default_rng(zlib.crc32(part[0].utterances[0].id.encode()))
        return Examples(np.concatenate(vectors), joined, random.random(len(joined)))

    def sample(batches: Sequence[Batch]) -> tuple[Examples, Array]:
        with workspace.timed("segments"):
            return balanced_sample(
                workspace.map(describe, segmented(workspace, recogniser, batches, rivals)), most
            )

    examples, seen = sample(train)
    trained = classifier.fit(examples.vectors, examples.classes, count, workspace)
    counts = np.bincount(examples.classes + 1, minlength=count + 1)[1:] + 1
    examples = sample(held_out)[0]
    calibration = calibrator.fit(trained.scores(examples.vectors), examples.classes)
    return SegmentRescorer(
        segments, model, trained, calibration, np.log(counts / counts.sum()), "own"
    )
