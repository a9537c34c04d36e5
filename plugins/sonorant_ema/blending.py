"""Chooses how much of each member, and of the other channels, goes into each channel.

This is stacked regression (Breiman, 1996): non-negative least squares on held-out predictions.
Each channel's weights are drawn towards weights that all channels share.
"""

import numpy as np
from scipy.optimize import nnls

from sonorant.data import Array

# With this many recordings, a channel's own weights count as much as the shared weights.
_PRIOR_RECORDINGS = 30
# A member with less of the shared weight than this is not worth its time.
_SLIGHT = 0.04
_RIDGES = (np.inf, 3.0, 1.0, 0.3, 0.1)


def member_weights(guesses: Array, truth: Array, recordings: int) -> Array:
    """Return (M, C) weights, none negative, for centred (M, T, C) guesses of (T, C) values.

    Weights may add up to less than one, which draws doubtful predictions towards the mean.
    """
    known = np.isfinite(truth)
    members = len(guesses)
    guesses, truth = guesses * known, np.nan_to_num(truth)
    scatters = np.einsum("mtc,ntc->cmn", guesses, guesses)
    products = np.einsum("mtc,tc->cm", guesses, truth)
    # Members are nearly collinear, so a slight ridge spreads the weight among equals.
    scatters += (
        np.eye(members) * (0.005 * np.einsum("cmm->c", scatters) / members + 1e-9)[:, None, None]
    )
    shared = _nonnegative(scatters.sum(axis=0), products.sum(axis=0))
    kept = np.flatnonzero(shared >= min(_SLIGHT, shared.max()))
    scatters, products = scatters[:, kept][:, :, kept], products[:, kept]
    shared = _nonnegative(scatters.sum(axis=0), products.sum(axis=0))
    by_channel = np.array(list(map(_nonnegative, scatters, products))).T
    trust = recordings / (recordings + _PRIOR_RECORDINGS) * known.any(axis=0)
    weights = np.zeros((members, truth.shape[1]))
    weights[kept] = trust * by_channel + (1 - trust) * shared[:, None]
    return weights


def channel_mixing(guess: Array, truth: Array, folds: Array) -> Array:
    """Return a (C, C) matrix that corrects each channel from all, as far as other folds confirm."""
    misses = np.nan_to_num(truth - guess)
    spread = guess.std(axis=0) + 1e-9
    inputs = guess / spread
    size = guess.shape[1]

    def correction(rows: Array, ridge: float) -> Array:
        if ridge == np.inf:
            return np.zeros((size, size))
        scatter = inputs[rows].T @ inputs[rows] + ridge * (rows.sum() + 1) * np.eye(size)
        return np.linalg.solve(scatter, inputs[rows].T @ misses[rows])

    def error(ridge: float) -> float:
        held = (folds == fold for fold in np.unique(folds))
        return sum(((misses[h] - inputs[h] @ correction(~h, ridge)) ** 2).sum() for h in held)

    return np.eye(size) + correction(folds >= 0, min(_RIDGES, key=error)) / spread[:, None]


def _nonnegative(scatter: Array, product: Array) -> Array:
    root = np.linalg.cholesky(scatter)
    return nnls(root.T, np.linalg.solve(root, product))[0]
