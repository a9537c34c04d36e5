"""Chooses how much of each member, and of the other channels, goes into each channel."""

import numpy as np
from scipy.optimize import nnls

from sonorant.data import Array

_PRIOR_TAKES = 30  # a channel's own weights count as much as the shared ones with this many takes
_SLIGHT = 0.04  # a member with less of the shared weight is not worth its time
_RIDGES = (np.inf, 3.0, 1.0, 0.3, 0.1)


def member_weights(guesses: Array, truth: Array, takes: int) -> Array:
    """Return (M, C) weights, none negative, for centred (M, T, C) guesses of (T, C) values.

    Weights may add up to less than one, which draws doubtful predictions towards the mean.
    """
    known, members = np.isfinite(truth), len(guesses)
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
    own = np.array(list(map(_nonnegative, scatters, products))).T
    weights, trust = (
        np.zeros((members, truth.shape[1])),
        takes / (takes + _PRIOR_TAKES) * known.any(axis=0),
    )
    weights[kept] = trust * own + (1 - trust) * shared[:, None]
    return weights


def channel_mixing(guess: Array, truth: Array, folds: Array) -> Array:
    """Return a (C, C) matrix that corrects each channel from all, as far as other folds confirm."""
    misses, spread = np.nan_to_num(truth - guess), guess.std(axis=0) + 1e-9
    inputs, size = guess / spread, guess.shape[1]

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
