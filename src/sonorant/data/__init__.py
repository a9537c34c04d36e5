"""The data types that plugins hand to each other."""

from collections.abc import Iterable

import numpy as np

from sonorant.numerics import Array

__all__ = ["Array", "offsets_of"]


def offsets_of(sizes: Iterable[int] | Array) -> Array:
    """Return where each of several pieces starts when they are joined, then where the last ends."""
    counts = sizes if isinstance(sizes, np.ndarray) else np.fromiter(sizes, np.int64)
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets
