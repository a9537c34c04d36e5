"""A regressor from speech to articulograph channels."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.inversion import Estimate, Examples
from sonorant.options import option
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    weights: Array
    means: Array

    def predict(self, inputs: Array) -> Estimate:
        """Estimate the targets of (T, F) inputs, which are consecutive frames."""
        return Estimate(inputs @ self.weights + self.means)


@dataclass(frozen=True)
class Example:
    """Linear regression by least squares."""

    cutoff: float = option(1e-3, "weaker directions of the inputs are ignored", least=0, most=1)

    def fit(self, examples: Examples, workspace: Workspace) -> Trained:
        inputs = examples.inputs
        targets = examples.filled_targets()  # The measured targets are NaN in gaps.
        weights = np.linalg.lstsq(inputs - inputs.mean(axis=0), targets, self.cutoff)[0]
        return Trained(weights, (targets - inputs @ weights).mean(axis=0))
