"""An acoustic model."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sonorant import SonorantError
from sonorant.data import Array
from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.hmm import ContextTree, Topology
from sonorant.interfaces.acoustics import AcousticModel, Training
from sonorant.numerics import sum_rows
from sonorant.options import option


@dataclass(frozen=True)
class Trained:
    """A Gaussian for each pdf, with (S, D) `means`. All share the (D,) `variances`."""

    topology: Topology
    tree: ContextTree
    means: Array
    variances: Array
    context: ClassVar[int] = 0  # A frame's scores depend on no other frame.

    def log_scores(self, frames: Array, states: Array) -> Array:
        """Return float32 (T, S) log likelihoods, less a term that all states share."""
        scaled = self.means[states] / self.variances
        return (frames @ scaled.T - (scaled * self.means[states]).sum(axis=1) / 2).astype("f4")


@dataclass(frozen=True)
class Example:
    """One Gaussian for each pdf of the previous model."""

    floor: float = option(1e-3, "least variance", above=0)

    def train(self, training: Training) -> Trained:
        if training.previous is None:
            raise SonorantError("This model needs alignments. Use it after mono, as tri.")
        return self.refit(training.previous, training)

    def refit(self, model: AcousticModel, training: Training) -> Trained:
        def sums(batch: Batch, alignment: BatchAlignment) -> Array:
            frames = batch.frames[alignment.rows]
            powers = np.hstack([frames**0, frames, frames**2])
            return sum_rows(powers, alignment.states(model.tree), model.tree.state_count)

        totals = training.workspace.total(sums, training.batches, training.alignments)
        counts, frame_sums, square_sums = np.split(totals, 3, axis=1)
        means = frame_sums / np.maximum(counts, 1)
        variances = (square_sums - frame_sums * means).sum(axis=0) / counts.sum(axis=0)
        return Trained(model.topology, model.tree, means, np.maximum(variances, self.floor))
