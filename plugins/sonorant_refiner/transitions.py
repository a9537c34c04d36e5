"""Finds the middle of the transition between two phones, with nothing learnt.

Phoneticians put a boundary at an abrupt change of the spectrum or, failing one, halfway through
the glide from one sound to the next (Turk, Nakai and Sugahara, 2006). So each frame votes for the
phone that it is more like, as that phone sounds in this very token, and abrupt changes get a bonus.
Unlike an HMM's boundaries, these cannot drift in training.
"""

import numpy as np

from sonorant.data import Array
from sonorant_refiner.boundaries import CANDIDATES, Boundaries

# A phone is heard from just past the transition to its middle, in shares of its length. That
# takes the release of a stop for what precedes a vowel, and its closure for what follows one.
_NEAR, _FAR = 0.15, 0.5
_DEEPEST = 0.6  # Beyond this share of a phone, its other neighbour is heard.
_CHANGE_FRAMES, _CHANGE_WEIGHT, _LEAST_CHANGE = 6, 2.0, 0.02


def transition_offsets(boundaries: Boundaries) -> Array:
    """Return the (B,) offset of each transition. An edge beside a pause stays where it is."""
    scores = likeness(boundaries) + _CHANGE_WEIGHT * log_change(boundaries)
    offsets = boundaries.best_offsets(scores + boundaries.log_priors(CANDIDATES))
    return np.where(boundaries.is_beside_pause, 0.0, offsets)


def likeness(boundaries: Boundaries) -> Array:
    """Return the (B, K) sum of the votes for the left phone before each candidate.

    It is flat beside a pause, where a fading sound is more like the pause than like the phone.
    """
    frames, spectra = boundaries.means(CANDIDATES, 0, 1), boundaries.phone_spectra(_NEAR, _FAR)
    from_left, from_right = (_mean_square(frames - spectra[:, None, side]) for side in (0, 1))
    votes = (from_right - from_left) / (from_right + from_left + 1e-3)
    depths = _DEEPEST * boundaries.near_lengths
    votes[-depths[:, :1] > CANDIDATES] = 1
    votes[depths[:, 1:] < CANDIDATES] = -1
    votes[boundaries.is_beside_pause] = 0
    return votes.cumsum(axis=1) - votes


def log_change(boundaries: Boundaries) -> Array:
    """Return the (B, K) log size of the step in the spectrum at each candidate."""
    before = boundaries.means(CANDIDATES, -_CHANGE_FRAMES, 0)
    after = boundaries.means(CANDIDATES, 0, _CHANGE_FRAMES)
    return np.log(np.sqrt(_mean_square(after - before)) + _LEAST_CHANGE)


def _mean_square(differences: Array) -> Array:
    return np.einsum("bkd,bkd->bk", differences, differences) / differences.shape[2]
