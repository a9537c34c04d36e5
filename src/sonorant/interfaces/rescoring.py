"""Plugins that score phone segments and combine scores."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from sonorant.data import Array
from sonorant.data.lattice import NBest, Weights
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.runtime.workspace import Workspace


class SegmentFeatures(Protocol):
    """Kind `segments`."""

    def describe(self, frames: Array, spans: Array, model: AcousticModel) -> Array:
        """Return float32 (N, F) vectors for the (N, 2) start and end rows in one utterance."""


class TrainedClassifier(Protocol):
    def scores(self, vectors: Array) -> Array:
        """Return (N, C) scores that grow with the likelihood of each class."""


@runtime_checkable
class CleanedClassifier(TrainedClassifier, Protocol):
    """A classifier whose training dropped the examples that seemed mislabelled."""

    @property
    def doubts(self) -> Array:
        """The (N,) mismatch scores: how far each dropped example was misclassified, or else 0."""


class Classifier(Protocol):
    """Kind `classifier`."""

    def fit(
        self, vectors: Array, classes: Array, count: int, workspace: Workspace
    ) -> TrainedClassifier:
        """Learn `count` classes from (N, F) vectors. Class -1 marks an example of none of them."""


class Calibration(Protocol):
    def log_posteriors(self, scores: Array) -> Array:
        """Return the (N, C) log probability of each class, given a classifier's scores."""


class Calibrator(Protocol):
    """Kind `calibrator`."""

    @property
    def needs_held_out(self) -> bool:
        """Whether `fit` needs examples that the classifier has not seen."""

    def fit(self, scores: Array, classes: Array) -> Calibration:
        """Learn from the (N, C) scores of examples whose classes are known."""


class Combiner(Protocol):
    """Kind `combiner`."""

    def tune(self, lists: Sequence[NBest], errors: Sequence[Array], start: Weights) -> Weights:
        """Choose the weights that `start` has, given the word errors of each hypothesis."""

    def rank(self, nbest: NBest, weights: Weights) -> NBest:
        """Return the list with the hypothesis to report first."""
