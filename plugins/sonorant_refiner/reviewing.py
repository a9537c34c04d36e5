"""Tells the parts of a TextGrid that a person corrected from those still as `align` wrote them.

The untouched parts would teach a refiner to stay as it is. Arrays of shape (2, N) have a row for
the phone tier and one for the word tier, and a column for each aligned edge of a recording.
"""

import numpy as np

from sonorant.data import Array

WRITTEN_DECIMALS = 4  # of the times that `align` writes
_EXACT_SECONDS, _NEAR_SECONDS, _FAR_SECONDS = 0.0001, 0.001, 0.005
_LEAST_NEAR_SHARE = 0.3  # A person is this near to the aligner about one time in eight.
_LEAST_EXACT_SHARE = 0.8  # of the near times, when the alignment has been made again exactly
_MOST_STRAY_SHARE = 0.2  # of the times in a stretch, that are far only because it was not
_NEIGHBOURS = 10  # edges on each side of a moved one that were surely looked at


def reviewed_times(times: Array, ours: Array) -> Array:
    """Merge the tiers' (2, N) times, leaving NaN where nobody checked `ours`, which is (N,).

    Where the two tiers disagree, the boundary that the person moved counts.
    """
    is_moved = np.array([_moved(row, ours, np.any(_is_dragged(times))) for row in times])
    is_reviewed = np.array([_nearby_count(row, _NEIGHBOURS) > 0 for row in is_moved])
    phone_times, word_times = np.where(is_reviewed, times, np.nan)
    return np.where(np.isnan(phone_times) | (is_moved[1] & ~is_moved[0]), word_times, phone_times)


def _moved(times: Array, ours: Array, any_dragged: np.bool_) -> Array:
    """Return which of one tier's (N,) times a person placed."""
    is_known, distances = np.isfinite(times), np.abs(times - ours)
    is_rounded = is_known & ~_is_dragged(times)
    is_near = is_rounded & (distances < _NEAR_SECONDS)
    if is_near.sum() <= _LEAST_NEAR_SHARE * is_rounded.sum():
        return is_known  # The tier did not come from this model.
    if any_dragged:
        return _is_dragged(times)
    if np.mean(distances[is_near] < _EXACT_SECONDS) > _LEAST_EXACT_SHARE:
        return is_known & ~is_near
    # The alignment is not quite the one that was corrected, so a few differences mean nothing.
    is_far = is_known & (distances > _FAR_SECONDS)
    far, known = (_nearby_count(marks, 2 * _NEIGHBOURS) for marks in (is_far, is_known))
    return is_far & (far > _MOST_STRAY_SHARE * known)


def _is_dragged(times: Array) -> Array:
    """Praat does not round a boundary that was dragged, which tells it from ours."""
    return np.abs(times - times.round(WRITTEN_DECIMALS)) > 1e-8


def _nearby_count(marks: Array, reach: int) -> Array:
    return np.convolve(np.pad(marks, reach), np.ones(2 * reach + 1), "valid")
