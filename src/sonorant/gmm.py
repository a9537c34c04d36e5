"""The stored parts of a GMM-HMM system, with what is needed to score frames.

They are in the core so that any plugin can build or read them. `sonorant_hmm` estimates them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Batch
from sonorant.data.hmm import ContextTree, Topology
from sonorant.gaussians import Gaussians


@dataclass(frozen=True, eq=False)
class Mixtures:
    """A mixture of diagonal Gaussians for each pdf.

    Pdf p has the Gaussians `first[p]` to `first[p + 1]`. `weights` is (G,), and `means` and
    `variances` are (G, D).
    """

    first: Array
    weights: Array
    means: Array
    variances: Array

    @cached_property
    def owners(self) -> Array:
        """The pdf of each Gaussian."""
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    @cached_property
    def gaussians(self) -> Gaussians:
        return Gaussians.of(self.first, self.weights, self.means, self.variances)

    def log_densities(self, frames: Array) -> Array:
        """Return the (T, G) weighted log density of (T, D) frames under each Gaussian."""
        one_each = np.arange(len(self.weights) + 1)
        return self.gaussians._replace(first=one_each).log_likelihoods(frames, one_each[:-1])


@dataclass(frozen=True)
class GmmHmm:
    """Phone HMMs whose pdfs are Gaussian mixtures."""

    topology: Topology
    tree: ContextTree
    mixtures: Mixtures
    context: ClassVar[int] = 0

    @property
    def gaussians(self) -> Gaussians:
        return self.mixtures.gaussians

    def log_scores(self, frames: Array, states: Array) -> Array:
        return self.gaussians.log_likelihoods(frames, states)


@dataclass(frozen=True)
class LinearTransform:
    """Multiplies each frame by an (outputs, inputs) matrix, such as that of LDA and MLLT."""

    matrix: Array
    context: ClassVar[int] = 0

    def apply(self, batch: Batch) -> Batch:
        return batch.with_frames(batch.frames @ self.matrix.T)
