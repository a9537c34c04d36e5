"""Back-off n-gram language models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sonorant.data import Array
from sonorant.data.words import SENTENCE_END, SENTENCE_START, Vocabulary


@dataclass(frozen=True)
class NGramModel:
    """One table for each order k, at index k - 1, with natural logarithms.

    `grams` are int32 (N, k) indices into `words`; `log_probabilities` and `backoffs` are (N,).
    """

    words: tuple[str, ...]
    grams: tuple[Array, ...]
    log_probabilities: tuple[Array, ...]
    backoffs: tuple[Array, ...]

    @classmethod
    def open_loop(cls, vocabulary: Sequence[str]) -> "NGramModel":
        """Return the model in which any word, or the end, is always equally likely."""
        words = (SENTENCE_START, SENTENCE_END, *vocabulary)
        scores = np.full(len(words), -np.log(len(words) - 1), np.float32)
        grams = np.arange(len(words), dtype=np.int32)[:, None]
        return cls(words, (grams,), (scores,), (np.zeros_like(scores),))

    @property
    def order(self) -> int:
        return len(self.grams)

    @cached_property
    def _indexes(self) -> list["GramIndex"]:
        return [GramIndex(table) for table in self.grams]

    def find(self, grams: Array) -> Array:
        """Return the row of each of the (M, k) `grams` in the table of order k, or -1."""
        return self._indexes[grams.shape[1] - 1].find(grams)

    def log_probability(self, sentence: Sequence[str]) -> float:
        """Score a sentence and its end. A word that is not listed counts as the rarest one."""
        spelt = (self._vocabulary.match(w) for w in (SENTENCE_START, *sentence, SENTENCE_END))
        tokens = np.array([[self._numbers.get(word or "", self._rarest) for word in spelt]])
        ends = range(2, tokens.size + 1)
        return sum(self._last_word(tokens[:, max(0, end - self.order) : end]) for end in ends)

    def _last_word(self, gram: Array) -> float:
        order, row = gram.shape[1], self.find(gram)[0]
        if row >= 0:
            return float(self.log_probabilities[order - 1][row])
        history = self.find(gram[:, :-1])[0]
        backoff = float(self.backoffs[order - 2][history]) if history >= 0 else 0.0
        return backoff + self._last_word(gram[:, 1:])

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def _rarest(self) -> int:
        is_start = self.grams[0][:, 0] == self._numbers.get(SENTENCE_START)
        return int(self.grams[0][np.where(is_start, 0, self.log_probabilities[0]).argmin(), 0])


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
