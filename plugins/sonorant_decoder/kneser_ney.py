"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998).

Each n-gram gives up a discount, which depends on whether it was seen once, twice or more. What a
history's n-grams give up is shared out by the next lower order, whose counts are of contexts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.ngram import GramIndex, NGramModel
from sonorant.data.words import SENTENCE_END, SENTENCE_START, UNKNOWN
from sonorant.options import option

_START, _END, _UNKNOWN = range(3)
_FEW_DATA_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


@dataclass(frozen=True)
class KneserNey:
    """An n-gram model with interpolated modified Kneser-Ney smoothing."""

    order: int = option(3, "longest n-gram", least=1, most=8)

    def train(self, sentences: Sequence[Sequence[str]], vocabulary: Sequence[str]) -> NGramModel:
        words = tuple(dict.fromkeys([SENTENCE_START, SENTENCE_END, UNKNOWN, *vocabulary]))
        number = {word: n for n, word in enumerate(words)}
        rows = ([_START, *(number.get(w, _UNKNOWN) for w in words), _END] for words in sentences)
        tokens = np.array([token for row in rows for token in row], np.int32)
        grams, counts = _adjusted_counts(tokens, len(words), self.order)
        # Every word but <s> shares the mass that unigrams give up.
        counts[0][_START] = 0
        kept, spare = _discounted(counts[0], np.zeros(len(words), int), 1)
        probabilities, backoffs = [kept + spare / (len(words) - 1)], []
        probabilities[0][_START] = 1e-99
        for shorter, table, seen in zip(grams, grams[1:], counts[1:], strict=False):
            index = GramIndex(shorter)
            histories = index.find(table[:, :-1])
            kept, spare = _discounted(seen, histories, len(shorter))
            lower = probabilities[-1][index.find(table[:, 1:])]
            probabilities.append(kept + spare[histories] * lower)
            backoffs.append(spare)
        backoffs.append(np.ones(len(grams[-1])))
        return NGramModel(words, tuple(grams), _logs(probabilities), _logs(backoffs))


def _adjusted_counts(tokens: Array, words: int, order: int) -> tuple[list[Array], list[Array]]:
    """Return each order's n-grams and counts.

    Below the top order, an n-gram counts the distinct words before it, unless it starts a sentence.
    """
    grams, counts = [np.arange(words, dtype=np.int32)[:, None]], [np.bincount(tokens, None, words)]
    for length in range(2, min(order, len(tokens)) + 1):
        windows = np.lib.stride_tricks.sliding_window_view(tokens, length)
        windows = windows[(windows[:, 1:] != _START).all(axis=1)]
        if not len(windows):
            break
        rows, seen = np.unique(GramIndex(windows).find(windows), return_counts=True)
        suffixes = GramIndex(grams[-1]).find(windows[rows, 1:])
        followed = np.bincount(suffixes, minlength=len(grams[-1]))
        counts[-1] = np.where(grams[-1][:, 0] == _START, counts[-1], followed)
        grams.append(windows[rows])
        counts.append(seen)
    return grams, counts


def _discounted(counts: Array, histories: Array, size: int) -> tuple[Array, Array]:
    """Return the probability that each n-gram keeps, and that each history has to spare."""
    taken = _discounts(counts)[np.minimum(counts, 3)]
    totals = np.bincount(histories, counts, size)
    spare = np.bincount(histories, taken, size) / np.maximum(totals, 1)
    return (counts - taken) / np.maximum(totals, 1)[histories], np.where(totals > 0, spare, 1)


def _discounts(counts: Array) -> Array:
    """Return what is taken from counts of 0, 1, 2, and 3 or more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not n.all():
        return _FEW_DATA_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    return np.append(0, discounts) if (discounts > 0).all() else _FEW_DATA_DISCOUNTS


def _logs(tables: list[Array]) -> tuple[Array, ...]:
    return tuple(np.log(table).astype(np.float32) for table in tables)
