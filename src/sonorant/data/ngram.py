"""Back-off n-gram language models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.words import SENTENCE_END, SENTENCE_START, UNKNOWN, Vocabulary

IMPOSSIBLE = -200.0  # ARPA files write log10(0) as -99


@dataclass(frozen=True)
class NGramModel:
    """One table for each order k, at index k - 1, with natural logarithms.

    `grams` are int32 (N, k) indices into `words`; `log_probabilities` and `backoffs` are (N,).
    """

    words: tuple[str, ...]
    grams: tuple[Array, ...]
    log_probabilities: tuple[Array, ...]
    backoffs: tuple[Array, ...]

    def __repr__(self) -> str:
        return f"NGramModel(order={self.order}, ngrams={[len(grams) for grams in self.grams]})"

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

    @property
    def size(self) -> int:
        return sum(map(len, self.grams))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def find(self, grams: Array) -> Array:
        """Return the row of each of the (M, k) `grams` in the table of order k, or -1."""
        return self._indexes[grams.shape[1] - 1].find(grams)

    def encode(self, words: Iterable[str]) -> Array:
        """Return the number of each word. One that is not listed counts as <unk>, or the rarest."""
        spelt = (self._numbers.get(self.vocabulary.match(w) or "", self._unlisted) for w in words)
        return np.fromiter(spelt, np.int32)

    def conditionals(self, grams: Array) -> Array:
        """Return the log probability of the last word of each (N, k) row, after the others."""
        scores = np.zeros(len(grams))
        waiting = np.arange(len(grams))  # the rows that must back off further
        for length in range(min(grams.shape[1], self.order), 0, -1):
            rows = self.find(grams[waiting, -length:])
            scores[waiting[rows >= 0]] += self.log_probabilities[length - 1][rows[rows >= 0]]
            waiting = waiting[rows < 0]
            if length > 1:
                rows = self.find(grams[waiting, -length:-1])
                scores[waiting[rows >= 0]] += self.backoffs[length - 2][rows[rows >= 0]]
        scores[waiting] += IMPOSSIBLE
        return scores

    def token_scores(self, sentences: Sequence[Sequence[str]]) -> Array:
        """Return the log probability of each word and each sentence's end, in order."""
        rows = ((SENTENCE_START, *words, SENTENCE_END) for words in sentences)
        tokens = self.encode(chain.from_iterable(rows))
        first = offsets_of(len(words) + 2 for words in sentences)
        starts = np.repeat(first[:-1], np.diff(first))[:, None]
        positions = np.arange(len(tokens))[:, None] + np.arange(1 - self.order, 1)
        grams = np.where(positions >= starts, tokens[positions.clip(0)], -1)
        return self.conditionals(np.delete(grams, first[:-1], axis=0))

    def log_probability(self, sentence: Sequence[str]) -> float:
        """Score a sentence and its end."""
        return float(self.token_scores([sentence]).sum())

    def with_words(self, words: Iterable[str]) -> "NGramModel":
        """Add the `words` that it lacks, each as likely as its average word."""
        missing = [word for word in words if not self.vocabulary.match(word)]
        numbers = len(self.words) + np.arange(len(missing), dtype=np.int32)[:, None]
        scores = np.full(len(missing), -np.log(len(self.words) + len(missing)), np.float32)
        return replace(
            self,
            words=(*self.words, *missing),
            grams=(np.vstack([self.grams[0], numbers]), *self.grams[1:]),
            log_probabilities=(
                np.append(self.log_probabilities[0], scores),
                *self.log_probabilities[1:],
            ),
            backoffs=(np.append(self.backoffs[0], np.zeros_like(scores)), *self.backoffs[1:]),
        )

    @cached_property
    def _indexes(self) -> list["GramIndex"]:
        return [GramIndex(table) for table in self.grams]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def _unlisted(self) -> int:
        if unknown := self.vocabulary.match(UNKNOWN):
            return self._numbers[unknown]
        possible = np.where(self.log_probabilities[0] > IMPOSSIBLE, self.log_probabilities[0], 0)
        return int(self.grams[0][possible.argmin(), 0])


class GramIndex:
    """Looks up many rows of an (N, k) table of numbers from 0 at once."""

    def __init__(self, table: Array) -> None:
        self._base = int(table.max(initial=0)) + 2
        keys = self._keys(table)
        self._order = np.argsort(keys, kind="stable")
        self._sorted = keys[self._order]

    def find(self, grams: Array) -> Array:
        """Return the first row that equals each of `grams`, or -1."""
        if not len(self._sorted):
            return np.full(len(grams), -1)
        keys = self._keys(grams)
        positions = np.minimum(np.searchsorted(self._sorted, keys), len(self._sorted) - 1)
        return np.where(self._sorted[positions] == keys, self._order[positions], -1)

    def _keys(self, grams: Array) -> Array:
        """Return each row as one integer if it fits, since those sort fastest, or as bytes."""
        length = grams.shape[1]
        if self._base**length >= 1 << 63:
            return np.ascontiguousarray(grams, ">i4").view(f"S{4 * length}")[:, 0]
        digits = np.where(grams < 0, self._base - 1, np.minimum(grams, self._base - 1))
        return digits @ self._base ** np.arange(length - 1, -1, -1, dtype=np.int64)
