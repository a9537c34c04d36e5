"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998).

Each n-gram gives up a discount, which depends on whether it was seen once, twice or more. What a
history's n-grams give up is shared out by the next lower order, whose counts are of contexts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.ngram import NGramModel, positions_in
from sonorant.data.numbered_text import NumberedText
from sonorant.data.words import SENTENCE_END, SENTENCE_START, UNKNOWN
from sonorant.options import option

_START, _END, _UNKNOWN = range(3)
_FEW_DATA_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


class _Counts(NamedTuple):
    """The distinct n-grams of one order, sorted by their words. Each array is (N,).

    `histories` and `suffixes` are the rows, in the next lower order, of each n-gram without its
    last word and without its first.
    """

    histories: Array
    last_words: Array
    suffixes: Array
    counts: Array


@dataclass(frozen=True)
class KneserNey:
    """An n-gram model with interpolated modified Kneser-Ney smoothing."""

    order: int = option(3, "longest n-gram", least=1, most=8)

    def train(self, sentences: Sequence[Sequence[str]], vocabulary: Sequence[str]) -> NGramModel:
        words = tuple(dict.fromkeys([SENTENCE_START, SENTENCE_END, UNKNOWN, *vocabulary]))
        tables = _count(_tokens(NumberedText.of(sentences), words), len(words), self.order)
        _adjust_counts(tables)
        # Below the unigrams, every word but <s> is equally likely.
        probabilities = np.array([1 / (len(words) - 1)])
        log_probabilities, backoffs = [], []
        for table in tables:
            probabilities, spare = _interpolated(table, probabilities)
            log_probabilities.append(np.log(probabilities).astype(np.float32))
            backoffs.append(np.log(spare).astype(np.float32))
        log_probabilities[0][_START] = np.log(1e-99)
        backoffs.append(np.zeros(len(probabilities), np.float32))
        return NGramModel(words, _grams(tables), tuple(log_probabilities), tuple(backoffs[1:]))


def _tokens(text: NumberedText, words: Sequence[str]) -> Array:
    """Return the whole text as indices into `words`, with each sentence between <s> and </s>."""
    number = {word: n for n, word in enumerate(words)}
    renumbered = np.array([number.get(word, _UNKNOWN) for word in text.words], np.int32)
    edges = np.column_stack([text.offsets[:-1], text.offsets[1:]]).ravel()
    return np.insert(renumbered[text.tokens], edges, np.tile([_START, _END], len(text)))


def _count(tokens: Array, word_count: int, order: int) -> list[_Counts]:
    """Return the table of each order, as far as any sentence is long enough."""

    def keys_of(histories: Array, last_words: Array) -> Array:
        """Return one integer for each n-gram. It is negative if the n-gram spans two sentences."""
        keys = np.multiply(histories, word_count, dtype=np.int64)
        keys += last_words
        keys[last_words == _START] = -1
        return keys

    keys, empty_history = np.arange(word_count, dtype=np.int32), np.zeros(word_count, np.int32)
    tables = [_Counts(empty_history, keys, empty_history, np.bincount(tokens, None, word_count))]
    rows = tokens  # the row, in the last table, of the n-gram that starts at each token
    for length in range(1, order):
        shorter_keys = keys
        keys, counts = _tally(keys_of(rows[:-1], tokens[length:]))
        if not len(keys):
            break
        histories, last_words = (part.astype(np.int32) for part in np.divmod(keys, word_count))
        suffixes = positions_in(shorter_keys, keys_of(tables[-1].suffixes[histories], last_words))
        tables.append(_Counts(histories, last_words, suffixes, counts))
        if len(tables) < order:
            rows = positions_in(keys, keys_of(rows[:-1], tokens[length:]))
    return tables


def _tally(keys: Array) -> tuple[Array, Array]:
    """Return the distinct keys from 0, and their counts. Unlike np.unique, this sorts in place."""
    keys.sort()
    keys = keys[np.searchsorted(keys, 0) :]
    is_edge = np.ones(len(keys) + 1, bool)
    is_edge[1:-1] = keys[1:] != keys[:-1]
    keys = keys[is_edge[:-1]]
    return keys, np.diff(np.flatnonzero(is_edge)).astype(np.int32)


def _adjust_counts(tables: list[_Counts]) -> None:
    """Below the top order, an n-gram counts the distinct words before it, if there can be any."""
    for table, longer in pairwise(tables):
        contexts = np.bincount(longer.suffixes, minlength=len(table.counts))
        np.copyto(table.counts, contexts, where=contexts > 0)
    tables[0].counts[_START] = 0


def _interpolated(table: _Counts, lower: Array) -> tuple[Array, Array]:
    """Return the probability of each n-gram, and what each history has to spare.

    `lower` holds the probabilities of the next lower order.
    """
    taken = _discounts(table.counts)[np.minimum(table.counts, 3)]
    totals = np.bincount(table.histories, table.counts, len(lower))
    spare = np.bincount(table.histories, taken, len(lower)) / np.maximum(totals, 1)
    spare[totals == 0] = 1
    probabilities = np.subtract(table.counts, taken, out=taken)
    probabilities /= np.maximum(totals, 1)[table.histories]
    probabilities += spare[table.histories] * lower[table.suffixes]
    return probabilities, spare


def _discounts(counts: Array) -> Array:
    """Return what is taken from counts of 0, 1, 2, and 3 or more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not n.all():
        return _FEW_DATA_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    return np.append(0, discounts) if (discounts > 0).all() else _FEW_DATA_DISCOUNTS


def _grams(tables: list[_Counts]) -> tuple[Array, ...]:
    """Return the (N, k) words of each order's n-grams."""
    grams = [np.zeros((1, 0), np.int32)]
    for table in tables:
        grams.append(np.column_stack([grams[-1].take(table.histories, axis=0), table.last_words]))
    return tuple(grams[1:])
