"""A classifier of segments."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.options import option
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    weights: Array

    def scores(self, vectors: Array) -> Array:
        """Return (N, C) scores that grow with the likelihood of each class."""
        return vectors @ self.weights[:-1] + self.weights[-1]


@dataclass(frozen=True)
class Example:
    """Least squares: each class's own examples should score 1, and all others -1."""

    penalty: float = option(1.0, "more keeps the weights smaller", above=0)

    def fit(self, vectors: Array, classes: Array, count: int, workspace: Workspace) -> Trained:
        """Class -1 marks an example of none of the `count` classes."""
        inputs = np.column_stack([vectors, np.ones(len(vectors))])
        targets = np.where(classes[:, None] == np.arange(count), 1, -1)
        scatter = inputs.T @ inputs + self.penalty * np.eye(inputs.shape[1])
        return Trained(np.linalg.solve(scatter, inputs.T @ targets))
