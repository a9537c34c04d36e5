"""The few directions of a wide layer that are worth keeping.

With classes, these are linear discriminants (LDA; Fisher, 1936), which maximise the between-class
variance over the within-class variance. Without, they are principal components (PCA).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from sonorant.data import Array
from sonorant.numerics import sum_rows

_SHRINKAGE = 0.05  # of the covariance towards its diagonal
_WHITENING = 0.25  # Principal components are divided by this power of their variance.


class Moments(NamedTuple):
    """The (K,) count and (K, D) sum of the frames of each class, and their (D, D) scatter."""

    counts: Array
    sums: Array
    scatter: Array

    @classmethod
    def of(cls, frames: Array, classes: Array, count: int) -> "Moments":
        frames = frames.astype(np.float32)
        sizes = np.bincount(classes, minlength=count)
        return cls(sizes, sum_rows(frames, classes, count), (frames.T @ frames).astype(float))

    @property
    def mean(self) -> Array:
        return self.sums.sum(axis=0) / self.counts.sum()

    def directions(self, size: int) -> Array:
        """Return (D, size) discriminants of the classes or, of one class, principal components."""
        total = self.scatter / self.counts.sum() - np.outer(self.mean, self.mean)
        spreads = np.diag(total) + 1e-6 * np.trace(total) / len(total) + 1e-12
        last = [len(total) - min(size, len(total)), len(total) - 1]
        if len(self.counts) == 1:
            variances, axes = eigh(total, np.diag(spreads), subset_by_index=last)
            return (axes / np.maximum(variances, 1e-3) ** _WHITENING)[:, ::-1]
        means = self.sums / np.maximum(self.counts, 1)[:, None] - self.mean
        between = (means.T * self.counts / self.counts.sum()) @ means
        within = total - between + _SHRINKAGE * np.diag(spreads)
        return eigh(between, within, subset_by_index=last)[1][:, ::-1]
