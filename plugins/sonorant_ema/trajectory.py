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
        means, variances = self.base.predict(inputs)
        scale = np.append(np.ones_like(self.units), self.units)
        precisions = 1 / (scale**2 * (np.ones_like(means) if variances is None else variances))
        columns = zip(*np.split((means * scale).T, 2), *np.split(precisions.T, 2), strict=True)
        return Estimate(np.column_stack([most_likely_path(*column) for column in columns]))


def most_likely_path(
    positions: Array, slopes: Array, precisions: Array, slope_precisions: Array
) -> Array:
    """Return the (T,) path x of least weighted squared error in both positions and slopes.

    The slope of x is its step between two frames, whose target and precision are the means of
    those at the two frames.
    """
    weights = np.pad((slope_precisions[1:] + slope_precisions[:-1]) / 2, 1)
    pulls = weights * np.pad((slopes[1:] + slopes[:-1]) / 2, 1)
    bands = np.array([-weights[:-1], precisions + weights[:-1] + weights[1:]])
    if len(positions) == 1:
        return positions
    return solveh_banded(bands, precisions * positions - np.diff(pulls))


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
