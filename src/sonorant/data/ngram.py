"""Back-off n-gram language models."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.words import SENTENCE_END, SENTENCE_START, UNKNOWN, Vocabulary

IMPOSSIBLE = -200.0  # ARPA files write log10(0) as -99
_BLOCK = 1 << 18  # rows that are looked up at a time, so that the work stays in the cache
_FEW = 256  # So few keys are found sooner without sorting them.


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
        numbers, unlisted, match = self._numbers, self._unlisted, self.vocabulary.match
        spelt = [numbers.get(w if w in numbers else match(w) or "", unlisted) for w in words]
        return np.array(spelt, np.int32)

    def conditionals(self, grams: Array) -> Array:
        """Return the log probability of the last word of each (N, k) row, after the others."""
        return _in_blocks(self._conditionals, grams, np.float64)

    def _conditionals(self, grams: Array) -> Array:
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
    """Looks up many rows of an (N, k) table of numbers from 0 at once.

    A row's key is one integer, whose digits are its numbers. Where another digit would overflow,
    the key so far is replaced by its rank among those of the table.
    """

    def __init__(self, table: Array) -> None:
        self._base = int(table.max(initial=0)) + 2
        self._prefixes: dict[int, Array] = {}  # the distinct keys before some columns
        keys, possible_keys = np.zeros(len(table), np.int64), 1
        for column, numbers in enumerate(table.T):
            if possible_keys * self._base >= 1 << 63:
                self._prefixes[column], keys = np.unique(keys, return_inverse=True)
                possible_keys = len(self._prefixes[column])
            self._append_digits(keys, numbers)
            possible_keys *= self._base
        self._order = np.argsort(keys, kind="stable")
        self._sorted = keys[self._order]

    def has_repeats(self) -> bool:
        return bool((self._sorted[1:] == self._sorted[:-1]).any())

    def find(self, grams: Array) -> Array:
        """Return the first row that equals each of `grams`, or -1."""
        if not len(self._sorted):
            return np.full(len(grams), -1)
        return _in_blocks(self._find, grams, np.int64)

    def _find(self, grams: Array) -> Array:
        keys = np.zeros(len(grams), np.int64)
        for column, numbers in enumerate(grams.T):
            if column in self._prefixes:
                keys = positions_in(self._prefixes[column], keys).astype(np.int64)
            self._append_digits(keys, numbers)
        positions = positions_in(self._sorted, keys)
        return np.where(positions >= 0, self._order[positions], -1)

    def _append_digits(self, keys: Array, numbers: Array) -> None:
        """The highest digit stands for any number outside the table's range."""
        keys *= self._base
        keys += np.where(numbers < 0, self._base - 1, np.minimum(numbers, self._base - 1))


def positions_in(ascending: Array, keys: Array) -> Array:
    """Return the first int32 position of each key in a sorted array that is not empty, or -1."""

    def search(block: Array) -> Array:
        # Keys in order take similar paths through the array, so they seldom miss the cache.
        order = np.argsort(block) if len(block) > _FEW else slice(None)
        wanted, positions = block[order], np.empty(len(block), np.int32)
        nearest = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
        positions[order] = np.where(ascending[nearest] == wanted, nearest, -1)
        return positions

    return _in_blocks(search, keys, np.int32)


def _in_blocks(function: Callable[[Array], Array], rows: Array, dtype: type) -> Array:
    """Apply a function that gives a number for each row, without its large temporary arrays."""
    values: Array = np.empty(len(rows), dtype)
    for first in range(0, len(rows), _BLOCK):
        values[first : first + _BLOCK] = function(rows[first : first + _BLOCK])
    return values
