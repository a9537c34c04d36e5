"""Trains the segment classifiers of a hybrid system (Ganapathiraju, 2002).

The examples are the phones of a forced alignment. Segments that only wrong hypotheses have are
added as examples of no phone, since most of the segments that rescoring meets are such. The
SVMs of whole words learn in the same way, from the same alignments and hypotheses.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import LABEL, START, BatchAlignment
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.rescoring import Calibrator, Classifier, SegmentFeatures
from sonorant.lattices.paths import pruned
from sonorant.runtime.workspace import Workspace
from sonorant_systems.aligner import TranscriptAligner
from sonorant_systems.examples import (
    WRONG,
    Examples,
    balanced_sample,
    labelled_phones,
    labelled_words,
)
from sonorant_systems.recogniser import HmmRecogniser
from sonorant_systems.rescorer import SegmentRescorer
from sonorant_systems.resegmentation import moved_boundaries
from sonorant_systems.tuning import some_batches
from sonorant_systems.word_svms import WordSvms, common_words

# A model's frames and, for each utterance, its (N, 3) true segments and those that rivals propose.
Segmented = tuple[Batch, tuple[tuple[Array, Array], ...]]
# From an utterance and those two, the spans of its examples and their classes.
Labeller = Callable[[Utterance, Array, Array], tuple[Array, Array]]

_FRAMES_PER_EXAMPLE = 50  # leaves several segments to choose each example from
_SEARCHED_FRAMES = 150_000


@dataclass(frozen=True)
class WordLearner:
    """The options on which the SVMs of whole words depend."""

    segments: SegmentFeatures
    classifier: Classifier
    most_words: int
    most_examples: int

    def fit(
        self, workspace: Workspace, model: AcousticModel, train: Sequence[Segmented]
    ) -> WordSvms | None:
        spoken = (word for batch, _ in train for u in batch.utterances for word in u.words or ())
        words = common_words(spoken, self.most_words)
        if len(words) < 2:
            return None
        classes = {word: n for n, word in enumerate(words)}
        describe = partial(_examples, self.segments, model, partial(_word_labels, classes))
        examples, _ = balanced_sample(workspace.map(describe, train), self.most_examples)
        trained = self.classifier.fit(examples.vectors, examples.classes, len(words), workspace)
        return WordSvms(words, self.segments, trained)


@dataclass(frozen=True)
class SegmentLearner:
    """Those options of a hybrid system on which its classifiers depend."""

    segments: SegmentFeatures
    classifier: Classifier
    calibrator: Calibrator
    rivals: int
    most_examples: int
    resegment: int
    words: WordLearner | None = None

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
        describe = partial(_examples, self.segments, model, _phone_labels)
        return balanced_sample(workspace.map(describe, parts), self.most_examples)


def _examples(
    segments: SegmentFeatures, model: AcousticModel, label: Labeller, part: Segmented
) -> Examples:
    vectors, classes = [], []
    for (utterance, frames), segmentations in zip(*part, strict=True):
        spans, labels = label(utterance, *segmentations)
        vectors.append(segments.describe(frames, spans, model))
        classes.append(labels)
    joined = np.concatenate(classes)
    random = np.random.default_rng(zlib.crc32(part[0].utterances[0].id.encode()))
    return Examples(np.concatenate(vectors), joined, random.random(len(joined)))


def _phone_labels(_: Utterance, truth: Array, proposed: Array) -> tuple[Array, Array]:
    return labelled_phones(truth, proposed)


def _word_labels(
    classes: dict[str, int], utterance: Utterance, truth: Array, proposed: Array
) -> tuple[Array, Array]:
    """A word that gets no SVM is an example of none of those that do."""
    return labelled_words(truth, proposed, [classes.get(w, WRONG) for w in utterance.words or ()])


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
    model = recogniser.acoustics.model
    words = learner.words.fit(workspace, model, sets[0]) if learner.words else None
    rescorer = learner.fit(workspace, model, sets[0], sets[-1])
    for _ in range(learner.resegment):
        sets = [workspace.map_to_disk(partial(_resegmented, rescorer), parts) for parts in sets]
        rescorer = learner.fit(workspace, model, sets[0], sets[-1])
    return replace(rescorer, words=words)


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
