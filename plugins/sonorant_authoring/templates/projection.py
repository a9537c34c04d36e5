"""A learnt transform of features."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Batch
from sonorant.interfaces.acoustics import Training
from sonorant.options import option


@dataclass(frozen=True)
class Trained:
    matrix: Array

    def apply(self, batch: Batch) -> Batch:
        return batch.with_frames(batch.frames @ self.matrix)


@dataclass(frozen=True)
class Example:
    """Keeps the principal components."""

    dimensions: int = option(40, "size of the projected frames", least=1)

    def fit(self, training: Training) -> Trained:
        scatter = training.workspace.total(_scatter, training.batches)
        return Trained(np.linalg.eigh(scatter)[1][:, -self.dimensions :])


def _scatter(batch: Batch) -> Array:
    centred = batch.frames - batch.frames.mean(axis=0, dtype=float)
    return centred.T @ centred
