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
from sonorant_systems.examples import distinct_spans
from sonorant_systems.word_svms import WordSvms

Segmentation = Literal["first", "own"]
SCORE, WORD_SCORE = "svm", "word_svm"


@dataclass(frozen=True)
class SegmentRescorer:
    """The score of a hypothesis is the sum over its segments of log posterior - `log_priors`.

    With the segmentation "own", each hypothesis brings its segments, pauses included. With "first",
    the k-th phone of each hypothesis is scored on the first one's k-th segment, pauses aside. A
    hypothesis with another number of phones cannot be scored on those, and is dropped.

    `words` gives lists a second score. A lattice's links are phones, so there that score is zero.
    """

    segments: SegmentFeatures
    model: AcousticModel
    classifier: TrainedClassifier
    calibration: Calibration
    log_priors: Array
    segmentation: Segmentation
    words: WordSvms | None = None

    @property
    def start_weights(self) -> dict[str, float]:
        """The weights from which tuning starts. A margin varies far less than a log posterior."""
        return {SCORE: 0.5, WORD_SCORE: 4.0} if self.words else {SCORE: 1.0}

    def rescore(self, frames: Array, nbest: NBest) -> NBest:
        if self.segmentation == "first":
            return self.rescore_on(frames, nbest, nbest.segments_of(0))
        scores = self.segment_scores(frames, nbest.segments)
        nbest = nbest.with_score(SCORE, np.add.reduceat(scores, nbest.first_segment[:-1]))
        return self._with_word_scores(frames, nbest)

    def rescore_lattice(self, frames: Array, lattice: Lattice) -> Lattice:
        scores, has_phone = np.zeros(len(lattice.links), np.float32), lattice.links["label"] >= 0
        scores[has_phone] = self.segment_scores(frames, lattice.segments[has_phone])
        lattice = lattice.with_score(SCORE, scores)
        return lattice.with_score(WORD_SCORE, np.zeros_like(scores)) if self.words else lattice

    def rescore_on(self, frames: Array, nbest: NBest, segmentation: Array) -> NBest:
        """Score the hypotheses that fit one (N, 3) segmentation. If none does, keep the first."""
        slots = segmentation[segmentation[:, LABEL] != PAUSE]
        phone_counts = np.add.reduceat(nbest.segments[:, LABEL] != PAUSE, nbest.first_segment[:-1])
        if not len(slots) or not (phone_counts == len(slots)).any():
            return self._with_word_scores(frames, nbest.take([0]).with_score(SCORE, np.zeros(1)))
        kept = nbest.take(np.flatnonzero(phone_counts == len(slots)))
        labels = kept.segments[kept.segments[:, LABEL] != PAUSE, LABEL]
        on_slots = np.column_stack([labels, np.tile(slots[:, START:], (len(kept), 1))])
        scores = self.segment_scores(frames, on_slots).reshape(len(kept), -1)
        return self._with_word_scores(frames, kept.with_score(SCORE, scores.sum(axis=1)))

    def segment_scores(self, frames: Array, segments: Array) -> Array:
        """Return the score of each of (N, 3) segments. Each distinct span is classified once."""
        spans, span_numbers = distinct_spans(segments[:, START:])
        vectors = self.segments.describe(frames, spans, self.model)
        scores = self.calibration.log_posteriors(self.classifier.scores(vectors)) - self.log_priors
        return scores[span_numbers, segments[:, LABEL] // WORD_POSITIONS]

    def _with_word_scores(self, frames: Array, nbest: NBest) -> NBest:
        if not self.words:
            return nbest
        return nbest.with_score(WORD_SCORE, self.words.scores(frames, nbest, self.model))
