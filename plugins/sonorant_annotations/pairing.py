"""Pairs the labels of two segmentations by weighted edit distance, in which times play no part.

Only every so many rows of the table are kept, and the rows between are computed again on the way
back, so that an hour of phones needs megabytes and not gigabytes.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sonorant.data import Array

_GAP, _NEAR, _FAR = 4, 4, 7  # the cost of a label without a partner, and of two substitutions
# These are ARPAbet's vowels, stops, nasals and approximants. All other labels form one more class.
_CLASSES = (
    "iy ih eh ae aa ao ah uh uw er ey ay oy ow aw",
    "b d g p t k jh ch",
    "m n ng",
    "w y l r",
)
_CLASS_OF = {phone: n for n, phones in enumerate(_CLASSES, 1) for phone in phones.split()}


def paired(reference: Sequence[str], hypothesis: Sequence[str]) -> list[tuple[int, int]]:
    """Return the index in each of every pair. Ties go to a pair, and then to a deletion."""
    names = np.array(hypothesis, str)
    classes = np.array([_CLASS_OF.get(label, 0) for label in hypothesis])
    ramp = _GAP * np.arange(len(hypothesis) + 1, dtype=np.int32)
    distinct, columns = np.unique(names, return_inverse=True)
    column_of = {label: n for n, label in enumerate(distinct.tolist())}

    @lru_cache(maxsize=128)  # This holds every phone, and only the commonest words.
    def costs(label: str) -> Array:
        unequal = np.where(classes == _CLASS_OF.get(label, 0), _NEAR, _FAR).astype(np.int32)
        return np.where(columns == column_of.get(label, -1), 0, unequal)

    def rows_after(row: Array, labels: Sequence[str]) -> list[Array]:
        rows = [row]
        for label in labels:
            best = rows[-1] + _GAP
            best[1:] = np.minimum(best[1:], rows[-1][:-1] + costs(label))
            rows.append(np.minimum.accumulate(best - ramp) + ramp)  # This adds the insertions.
        return rows

    step = math.isqrt(len(reference)) + 1
    checkpoints = {0: ramp}
    for first in range(step, len(reference), step):
        checkpoints[first] = rows_after(checkpoints[first - step], reference[first - step : first])[
            -1
        ]
    pairs, j = [], len(hypothesis)
    for first, checkpoint in reversed(checkpoints.items()):
        labels = reference[first : first + step]
        rows = rows_after(checkpoint, labels)
        for i in reversed(range(len(labels))):
            above, row, substitutions = rows[i], rows[i + 1], costs(labels[i])
            while j and row[j] not in (above[j - 1] + substitutions[j - 1], above[j] + _GAP):
                j -= 1
            if j and row[j] == above[j - 1] + substitutions[j - 1]:
                j -= 1
                pairs.append((first + i, j))
    return pairs[::-1]
