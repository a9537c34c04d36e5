"""Back-off n-gram language models."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sonorant.data import Array


@dataclass(frozen=True)
class NGramModel:
    """One table for each order k, at index k - 1, with natural logarithms.

    `grams` are int32 (N, k) indices into `words`; `log_probabilities` and `backoffs` are (N,).
    """

    words: tuple[str, ...]
    grams: tuple[Array, ...]
    log_probabilities: tuple[Array, ...]
    backoffs: tuple[Array, ...]

    @property
    def order(self) -> int:
        return len(self.grams)

    @cached_property
    def _indexes(self) -> list["GramIndex"]:
        return [GramIndex(table) for table in self.grams]

    def find(self, grams: Array) -> Array:
        """Return the row of each of the (M, k) `grams` in the table of order k, or -1."""
        return self._indexes[grams.shape[1] - 1].find(grams)


class GramIndex:
    """Looks up many rows of an (N, k) table at once."""

    def __init__(self, table: Array) -> None:
        keys = _keys(table)
        self._order = np.argsort(keys, kind="stable")
        self._sorted = keys[self._order]

    def find(self, grams: Array) -> Array:
        if not len(self._sorted):
            return np.full(len(grams), -1)
        keys = _keys(grams)
        places = np.minimum(np.searchsorted(self._sorted, keys), len(self._sorted) - 1)
        return np.where(self._sorted[places] == keys, self._order[places], -1)


def _keys(grams: Array) -> Array:
    """Return each row as one byte string. Big-endian bytes sort as the numbers do."""
    return np.ascontiguousarray(grams, ">i4").view(f"S{4 * grams.shape[1]}")[:, 0]
