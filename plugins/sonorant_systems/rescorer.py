"""Scores hypotheses by classifying their phone segments (Ganapathiraju, 2002)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import LABEL, START
from sonorant.data.lattice import Lattice, NBest
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.rescoring import Calibration, SegmentFeatures, TrainedClassifier

Segmentation = Literal["first", "own"]
SCORE = "svm"


@dataclass(frozen=True)
class SegmentRescorer:
    """The score of a hypothesis is the sum over its segments of log posterior - `log_priors`.

    With the segmentation "own", each hypothesis brings its segments, pauses included. With "first",
    the k-th phone of each hypothesis is scored on the first one's k-th segment, pauses aside. A
    hypothesis with another number of phones cannot be on_slots on those, and is dropped.
    """

    segments: SegmentFeatures
    model: AcousticModel
    classifier: TrainedClassifier
    calibration: Calibration
    log_priors: Array
    segmentation: Segmentation

    def rescore(self, frames: Array, nbest: NBest) -> NBest:
        if self.segmentation == "first":
            return self.rescore_on(frames, nbest, nbest.segments_of(0))
        scores = self.segment_scores(frames, nbest.segments)
        return nbest.with_score(SCORE, np.add.reduceat(scores, nbest.first_segment[:-1]))

    def rescore_lattice(self, frames: Array, lattice: Lattice) -> Lattice:
        scores, has_phone = np.zeros(len(lattice.links), np.float32), lattice.links["label"] >= 0
        scores[has_phone] = self.segment_scores(frames, lattice.segments[has_phone])
        return lattice.with_score(SCORE, scores)

    def rescore_on(self, frames: Array, nbest: NBest, segmentation: Array) -> NBest:
        """Score the hypotheses that fit one (N, 3) segmentation. If none does, keep the first."""
        slots = segmentation[segmentation[:, LABEL] != PAUSE]
        phone_counts = np.add.reduceat(nbest.segments[:, LABEL] != PAUSE, nbest.first_segment[:-1])
        if not len(slots) or not (phone_counts == len(slots)).any():
            return nbest.take([0]).with_score(SCORE, np.zeros(1))
        kept = nbest.take(np.flatnonzero(phone_counts == len(slots)))
        labels = kept.segments[kept.segments[:, LABEL] != PAUSE, LABEL]
        on_slots = np.column_stack([labels, np.tile(slots[:, START:], (len(kept), 1))])
        scores = self.segment_scores(frames, on_slots).reshape(len(kept), -1)
        return kept.with_score(SCORE, scores.sum(axis=1))

    def segment_scores(self, frames: Array, segments: Array) -> Array:
        """Return the score of each of (N, 3) segments. Each distinct span is classified once."""
        keys = segments[:, START:] @ np.array([len(frames) + 1, 1])
        _, first, span_numbers = np.unique(keys, return_index=True, return_inverse=True)
        vectors = self.segments.describe(frames, segments[first, START:], self.model)
        scores = self.calibration.log_posteriors(self.classifier.scores(vectors)) - self.log_priors
        return scores[span_numbers, segments[:, LABEL] // WORD_POSITIONS]
