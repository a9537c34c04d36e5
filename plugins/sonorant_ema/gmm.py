"""Regression by a Gaussian mixture of inputs and targets together (Toda et al., 2004)."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from sonorant.data import Array
from sonorant.interfaces.inversion import Estimate, Examples
from sonorant.options import option
from sonorant.runtime.workspace import Workspace

_EXAMPLES_EACH = 800  # A Gaussian with a full covariance needs about this many examples.
_FLOOR = 0.01  # This is added to variances that are about 1.


@dataclass(frozen=True)
class JointGmm:
    """G Gaussians over inputs after the (F, P) `projection`, and then C targets in `unit`s."""

    projection: Array
    unit: float
    weights: Array
    means: Array
    covariances: Array

    def predict(self, inputs: Array) -> Estimate:
        size = self.projection.shape[1]
        input_covariances = self.covariances[:, :size, :size]
        cross_covariances = self.covariances[:, :size, size:]
        precisions = np.linalg.inv(input_covariances)
        offsets = inputs @ self.projection - self.means[:, None, :size]
        log_determinants = np.linalg.slogdet(input_covariances)[1]
        distances = (offsets @ precisions * offsets).sum(axis=2) + log_determinants[:, None]
        posteriors = softmax(np.log(self.weights)[:, None] - distances / 2, axis=0)[..., None]
        # Given the inputs, each Gaussian is a linear regression with a residual variance.
        slopes = precisions @ cross_covariances
        means = self.means[:, None, size:] + offsets @ slopes
        target_variances = np.diagonal(self.covariances, 0, 1, 2)[:, size:]
        residual = target_variances - (slopes * cross_covariances).sum(axis=1)
        mean = (posteriors * means).sum(axis=0)
        variance = (posteriors * (residual[:, None] + (means - mean) ** 2)).sum(axis=0)
        return Estimate(mean * self.unit, variance * self.unit**2)


@dataclass(frozen=True)
class GmmMapping:
    """The expected targets under a joint GMM, from the inputs' principal components."""

    gaussians: int = option(32, "most Gaussians; fewer are used if examples are few", least=1)
    dimensions: int = option(40, "principal components of the inputs", least=1)
    iterations: int = option(25, "updates", least=1)

    def fit(self, examples: Examples, workspace: Workspace) -> JointGmm:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        inputs, targets = examples.inputs, examples.filled_targets()
        projection = np.linalg.eigh(np.cov(inputs.T))[1][:, ::-1][:, : self.dimensions]
        projection = projection / ((inputs @ projection).std() + 1e-9)
        unit = float(targets.std()) or 1.0
        count = len(inputs) // _EXAMPLES_EACH + 1
        mixture = GaussianMixture(
            min(self.gaussians, count), reg_covar=_FLOOR, max_iter=self.iterations, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture.fit(np.hstack([inputs @ projection, targets / unit]))
        return JointGmm(projection, unit, mixture.weights_, mixture.means_, mixture.covariances_)
