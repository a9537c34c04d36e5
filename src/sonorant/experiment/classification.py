"""Static classification: train on vectors, test on other speakers, and choose without them."""

from collections.abc import Sequence

import numpy as np

from sonorant.data import Array
from sonorant.data.vectors import LabelledVectors
from sonorant.experiment.workspace import Workspace
from sonorant.interfaces.rescoring import Classifier


def predictions(
    classifier: Classifier, train: LabelledVectors, test: LabelledVectors, workspace: Workspace
) -> Array:
    trained = classifier.fit(train.vectors, train.classes, train.classes.max() + 1, workspace)
    return trained.scores(test.vectors).argmax(axis=1)


def error_percent(
    classifier: Classifier, train: LabelledVectors, test: LabelledVectors, workspace: Workspace
) -> float:
    return 100 * float(np.mean(predictions(classifier, train, test, workspace) != test.classes))


def chosen_by_speakers(
    candidates: Sequence[Classifier], train: LabelledVectors, workspace: Workspace
) -> tuple[Classifier, float]:
    """Leave out each training speaker in turn. Return the best candidate and its mean error %."""
    masks = [train.speakers == speaker for speaker in np.unique(train.speakers)]
    folds = [(train.select(~mask), train.select(mask)) for mask in masks]

    def validate(classifier: Classifier) -> float:
        return float(np.mean([error_percent(classifier, *fold, workspace) for fold in folds]))

    errors = list(workspace.map(validate, candidates))
    return candidates[int(np.argmin(errors))], min(errors)
