"""Trajectories that agree with predicted positions and slopes (Tokuda et al., 2000).

This is maximum-likelihood parameter generation (MLPG). Its normal equations are tridiagonal, so
the time that it takes grows linearly with the number of frames.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from sonorant.data import Array
from sonorant.interfaces.inversion import Estimate, Examples, Regressor, TrainedRegressor
from sonorant.options import part
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Generator:
    """`base` predicts C positions, and then C slopes in (C,) `units` that make them as large."""

    base: TrainedRegressor
    units: Array

    def predict(self, inputs: Array) -> Estimate:
        return self.generate(self.base.predict(inputs))

    def generate(self, estimate: Estimate) -> Estimate:
        """Return the (T, C) trajectories that agree best with the base's (T, 2 C) estimate."""
        means, variances = estimate
        scale = np.append(np.ones_like(self.units), self.units)
        precisions = 1 / (scale**2 * (np.ones_like(means) if variances is None else variances))
        parts = *np.split((means * scale).T, 2), *np.split(precisions.T, 2)
        return Estimate(most_likely_path(*parts).T)


def most_likely_path(
    positions: Array, slopes: Array, precisions: Array, slope_precisions: Array
) -> Array:
    """Return the (T,) path x of least weighted squared error in both positions and slopes.

    The slope of x is its step between two frames, whose target and precision are the means of
    those at the two frames. Given (C, T) arrays, it returns C paths from one system of equations.
    """
    if positions.shape[-1] == 1:
        return positions
    weights = _between_frames(slope_precisions)
    before, after = weights[..., :-1], weights[..., 1:]
    bands = np.array([-before, precisions + before + after]).reshape(2, -1)
    goals = precisions * positions - np.diff(weights * _between_frames(slopes))
    return solveh_banded(bands, goals.ravel()).reshape(positions.shape)


def _between_frames(values: Array) -> Array:
    """Return the (..., T + 1) means of neighbours among (..., T) values, with zeros at the ends."""
    means = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    means[..., 1:-1] = (values[..., 1:] + values[..., :-1]) / 2
    return means


@dataclass(frozen=True)
class Trajectory:
    """Another regressor learns slopes too, and the most likely path follows both."""

    base: Regressor = part("regressor", "mlp", "predicts positions and slopes")

    def fit(self, examples: Examples, workspace: Workspace) -> Generator:
        sizes = [
            np.sqrt(np.nansum(x**2, axis=0)) + 1e-9 for x in (examples.slopes, examples.targets)
        ]
        units = sizes[0] / sizes[1]
        both = np.hstack([examples.targets, examples.slopes / units])
        return Generator(
            self.base.fit(Examples(examples.inputs, both, both * np.nan), workspace), units
        )


@dataclass(frozen=True)
class MdnTrajectory(Trajectory):
    """The trajectory mixture density network (Richmond, 2006), on each mixture's two moments."""

    base: Regressor = part("regressor", "mdn", "predicts positions and slopes")


@dataclass(frozen=True)
class GmmTrajectory(Trajectory):
    """GMM mapping with maximum-likelihood parameter generation (Toda et al., 2004)."""

    base: Regressor = part("regressor", "gmm", "predicts positions and slopes")
