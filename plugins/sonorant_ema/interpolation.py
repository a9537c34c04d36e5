"""Fills in the frames between those that were predicted, with a windowed sinc."""

from functools import cache

import numpy as np

from sonorant.data import Array

_REACH = 4  # known frames on each side


def interpolated(known: Array, stride: int, phase: int, count: int) -> Array:
    """Return (count, C) values, given those at frames `phase`, `phase + stride` and so on.

    The first and the last known frame are held beyond the ends.
    """
    before, remainders = np.divmod(np.arange(count) - phase, stride)
    neighbours = known.take(before[:, None] + np.arange(1 - _REACH, 1 + _REACH), 0, mode="clip")
    return (_weights(stride)[remainders, None] @ neighbours)[:, 0]


@cache
def _weights(stride: int) -> Array:
    """Return the neighbours' weights for each of the `stride` places between two known frames."""
    distances = np.arange(1 - _REACH, 1 + _REACH) - np.arange(stride)[:, None] / stride
    weights = np.sinc(distances) * np.sinc(distances / _REACH) ** 2
    return weights / weights.sum(axis=1, keepdims=True)
