"""A way from a classifier's scores to posteriors."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sonorant.data import Array
from sonorant.options import option


@dataclass(frozen=True)
class Trained:
    """At each of the rising scores `knots`, the probability in `chances` that a class is right."""

    knots: Array
    chances: Array

    def log_posteriors(self, scores: Array) -> Array:
        return np.log(np.interp(scores, self.knots, self.chances))


@dataclass(frozen=True)
class Example:
    """Counts how often scores of each size belong to the true class."""

    needs_held_out: ClassVar[bool] = True
    bins: int = option(30, "more follow the data closer", least=2)

    def fit(self, scores: Array, classes: Array) -> Trained:
        totals, edges = np.histogram(scores, self.bins)
        true_counts = np.histogram(scores[classes[:, None] == np.arange(scores.shape[1])], edges)[0]
        return Trained((edges[:-1] + edges[1:]) / 2, (true_counts + 0.5) / (totals + 1))
