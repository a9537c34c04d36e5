"""Trains any classifier to pick the right candidate for each boundary."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.refinement import RankingClassifier
from sonorant.interfaces.rescoring import Classifier, TrainedClassifier
from sonorant.runtime.workspace import Workspace
from sonorant_refiner.boundaries import CANDIDATES, Boundaries, softmax

_TARGET_DEVIATION = 1.5  # steps by which a training boundary may be off
_CLASSIFIED_BOUNDARIES, _WRONG_CANDIDATES = 4000, 4  # for a classifier that cannot rank


@dataclass(frozen=True)
class LabelledBoundaries:
    """The candidates of boundaries that belong at (B,) `offsets`.

    Given some boundaries and K candidates, `vectors` returns the (B, K, F) inputs of the scorer,
    and `log_priors` the (B, K) values that its scores will be added to.
    """

    boundaries: Boundaries
    offsets: Array
    vectors: Callable[[Boundaries, Array], Array]
    log_priors: Callable[[Boundaries, Array], Array]
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def __len__(self) -> int:
        return len(self.boundaries)

    def train_scorer(
        self, classifier: Classifier, start: TrainedClassifier | None, workspace: Workspace
    ) -> TrainedClassifier:
        """Return a scorer, which goes on from `start` if the classifier is able to."""
        if isinstance(classifier, RankingClassifier):
            return classifier.fit_ranking(self, start, workspace)
        return classifier.fit(*self._classified(), 1, workspace)

    def draw(self, rows: Array) -> tuple[Array, Array, Array]:
        # Every other candidate teaches as much as all of them, in half the time.
        candidates = CANDIDATES[self.random.integers(2) :: 2]
        drawn = self.boundaries.take(rows)
        targets = softmax(-0.5 * ((candidates - self.offsets[rows, None]) / _TARGET_DEVIATION) ** 2)
        return self.vectors(drawn, candidates), self.log_priors(drawn, candidates), targets

    def _classified(self) -> tuple[Array, Array]:
        """Return vectors of the right candidates, in class 0, and of a few wrong ones, in -1."""
        vectors = []
        for row in self.random.permutation(len(self))[:_CLASSIFIED_BOUNDARIES]:
            distances = np.abs(CANDIDATES - self.offsets[row])
            wrong = self.random.choice(
                CANDIDATES[distances > 2 * _TARGET_DEVIATION], _WRONG_CANDIDATES
            )
            candidates = np.append(CANDIDATES[distances.argmin()], wrong)
            vectors.append(self.vectors(self.boundaries.take(row[None]), candidates)[0])
        return np.vstack(vectors), np.tile([0] + [-1] * _WRONG_CANDIDATES, len(vectors))


def scores_of(scorer: TrainedClassifier, vectors: Array) -> Array:
    """Return the (B, K) scores of candidates with (B, K, F) vectors."""
    return scorer.scores(vectors.reshape(-1, vectors.shape[2])).reshape(vectors.shape[:2])
