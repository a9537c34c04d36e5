"""Static classification: train on vectors, test on other speakers, and choose without them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import softmax

from sonorant import registry
from sonorant.data import Array
from sonorant.interfaces.rescoring import Classifier
from sonorant.options import Settings, apply_settings
from sonorant.runtime.workspace import Workspace
from sonorant_corpora.vectors import LabelledVectors, VectorCorpus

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
            train, test = _centred_by_speaker(train), _centred_by_speaker(test)
        train = _with_shifted_copies(train, self.copies)
        count = train.classes.max() + 1
        trained = self.classifier.fit(train.vectors, train.classes, count, workspace)
        scores = trained.scores(test.vectors)
        if self.adapted:
            for speaker in _speaker_masks(test):
                scores[speaker] = _pooled(test.vectors[speaker], scores[speaker])
        return (scores.argmax(axis=1) != test.classes).astype(int)


@dataclass(frozen=True)
class Tuned:
    """A tuned system's `mistakes` on the test vectors, and the settings that it chose."""

    mistakes: Array
    settings: str


def configured_classifier(name: str, options: Settings) -> Classifier:
    """The vowels' coefficients already share a scale, so they are not standardised."""
    usual = {"standardise": False, "tolerance": 1e-3}
    return apply_settings(registry.create("classifier", name), {**usual, **options})


def tune(
    candidates: dict[Classifier, str],
    data: VectorCorpus,
    workspace: Workspace,
    copies: int = 0,
    adapted: bool = False,
) -> Tuned:
    """Choose a classifier by leaving out each training speaker in turn, and then test it."""
    folds = [(data.train.select(~s), data.train.select(s)) for s in _speaker_masks(data.train)]

    def validate(method: Method) -> float:
        return float(np.mean([method.error(*fold, workspace) for fold in folds]))

    methods = [Method(classifier, copies, adapted) for classifier in candidates]
    errors = list(workspace.map(validate, methods))
    best = methods[int(np.argmin(errors))]
    settings = f"{candidates[best.classifier]}; {min(errors):.1f} % on the folds"
    return Tuned(best.mistakes(data.train, data.test, workspace), settings)


def _speaker_masks(data: LabelledVectors) -> list[Array]:
    return [data.speakers == speaker for speaker in np.unique(data.speakers)]


def _centred_by_speaker(data: LabelledVectors) -> LabelledVectors:
    """Subtract each speaker's mean vector, as CMVN does. This needs no labels."""
    vectors = data.vectors.copy()
    for speaker in _speaker_masks(data):
        vectors[speaker] -= vectors[speaker].mean(axis=0)
    return replace(data, vectors=vectors)


def _with_shifted_copies(data: LabelledVectors, copies: int) -> LabelledVectors:
    """Add copies of each vector, moved at random as much as the speakers' means differ."""
    means = np.array([data.vectors[speaker].mean(axis=0) for speaker in _speaker_masks(data)])
    mixes = np.random.default_rng(0).normal(size=(copies * len(data.classes), len(means)))
    shifts = mixes @ (means - means.mean(axis=0)) / np.sqrt(len(means))
    longer = data.select(np.tile(np.arange(len(data.classes)), 1 + copies))
    longer.vectors[len(data.classes) :] += shifts
    return longer


def _pooled(vectors: Array, scores: Array) -> Array:
    """Return (N, C) shares that are smooth among neighbours, and add up alike for every class."""
    ranks = list(range(1, min(_NEIGHBOURS, len(vectors)) + 1))
    shares = softmax(scores, axis=1)[KDTree(vectors).query(vectors, ranks)[1]].mean(axis=1)
    # Scaling columns and rows in turn evens out both (Sinkhorn and Knopp, 1967).
    for _ in range(_BALANCINGS):
        shares /= shares.sum(axis=0)
        shares /= shares.sum(axis=1, keepdims=True)
    return shares
