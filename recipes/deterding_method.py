"""Static classification: train on vectors, test on other speakers, and choose without them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.special import softmax

from sonorant.data import Array
from sonorant.data.vectors import LabelledVectors
from sonorant.interfaces.rescoring import Classifier
from sonorant.runtime.workspace import Workspace

_NEIGHBOURS = 4
_BALANCINGS = 50


@dataclass(frozen=True)
class Method:
    """A classifier, trained on `copies` further versions of the data in invented voices.

    If `adapted`, a test speaker's unlabelled vectors are classified together: their mean is
    removed, near neighbours share their scores, and each class is taken to be equally common.
    """

    classifier: Classifier
    copies: int = 0
    adapted: bool = False

    def error(self, train: LabelledVectors, test: LabelledVectors, workspace: Workspace) -> float:
        """Return the percentage of `test` that is classified wrongly."""
        return 100 * float(self.mistakes(train, test, workspace).mean())

    def mistakes(
        self, train: LabelledVectors, test: LabelledVectors, workspace: Workspace
    ) -> Array:
        """Return 1 for each test vector that is classified wrongly, and 0 for the others."""
        if self.adapted:
            train, test = train.centred_by_speaker(), test.centred_by_speaker()
        train, count = train.with_shifted_copies(self.copies), train.classes.max() + 1
        trained = self.classifier.fit(train.vectors, train.classes, count, workspace)
        scores = trained.scores(test.vectors)
        for own in test.speaker_masks() if self.adapted else ():
            scores[own] = _pooled(test.vectors[own], scores[own])
        return (scores.argmax(axis=1) != test.classes).astype(int)


def chosen_by_speakers(
    candidates: Sequence[Method], train: LabelledVectors, workspace: Workspace
) -> tuple[Method, float]:
    """Leave out each training speaker in turn. Return the best candidate and its mean error %."""
    folds = [(train.select(~own), train.select(own)) for own in train.speaker_masks()]

    def validate(method: Method) -> float:
        return float(np.mean([method.error(*fold, workspace) for fold in folds]))

    errors = list(workspace.map(validate, candidates))
    return candidates[int(np.argmin(errors))], min(errors)


def _pooled(vectors: Array, scores: Array) -> Array:
    """Return (N, C) shares that are smooth among neighbours, and add up alike for every class."""
    ranks = list(range(1, min(_NEIGHBOURS, len(vectors)) + 1))
    shares = softmax(scores, axis=1)[KDTree(vectors).query(vectors, ranks)[1]].mean(axis=1)
    for _ in range(_BALANCINGS):
        shares /= shares.sum(axis=0)
        shares /= shares.sum(axis=1, keepdims=True)
    return shares
