"""Makes an n-gram model smaller by relative entropy (Stolcke, 1998).

Each n-gram is ranked by how far the model would move if it alone were removed. The best are kept,
and the back-off weights are then computed afresh.
"""

from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.ngram import NGramModel
from sonorant.data.words import SENTENCE_END, SENTENCE_START

_TINY = 1e-9  # A history leaves at least this probability for backing off.


@dataclass(frozen=True)
class EntropyPruner:
    """Removes the n-grams whose loss changes the model least. Every word stays."""

    def prune(self, lm: NGramModel, size: int) -> NGramModel:
        if lm.size <= size or lm.order == 1:
            return lm
        importances = [losses(lm, order) for order in range(2, lm.order + 1)]
        for order in range(lm.order, 2, -1):  # A history must outlast its n-grams.
            rows = lm.find(lm.grams[order - 1][:, :-1])
            np.maximum.at(
                importances[order - 3], rows[rows >= 0], importances[order - 2][rows >= 0]
            )
        kept = _highest(np.concatenate(importances), max(size - len(lm.grams[0]), 0))
        masks = [
            np.ones(len(lm.grams[0]), bool),
            *np.split(kept, np.cumsum([len(w) for w in importances])[:-1]),
        ]
        tables = (
            tuple(table[mask] for table, mask in zip(part, masks, strict=True))
            for part in (lm.grams, lm.log_probabilities, lm.backoffs)
        )
        return _normalised(NGramModel(lm.words, *tables))


def _highest(values: Array, count: int) -> Array:
    """Return a mask of the `count` highest values, out of more. Of equal ones, the first win."""
    threshold = np.partition(values, -count - 1)[-count - 1]
    kept = values > threshold
    kept[np.flatnonzero(values == threshold)[: count - kept.sum()]] = True
    return kept


def losses(lm: NGramModel, order: int) -> Array:
    """Return the relative entropy, in nats, that removing each n-gram of `order` alone costs."""
    grams, listed = lm.grams[order - 1], np.exp(lm.log_probabilities[order - 1].astype(float))
    lower = np.exp(lm.conditionals(grams[:, 1:]))
    histories = lm.find(grams[:, :-1])
    spare, unseen = (_spare_mass(lm, order, histories, p)[histories] for p in (listed, lower))
    backoff, widened = np.log(spare / unseen), np.log((spare + listed) / (unseen + lower))
    change = listed * (np.log(lower / listed) + widened) + spare * (widened - backoff)
    return -np.exp(_log_history(lm, grams[:, :-1])) * change


def _spare_mass(lm: NGramModel, order: int, histories: Array, probabilities: Array) -> Array:
    """Return what the `probabilities` of the n-grams of `order` leave over for each history.

    A last entry gathers the n-grams whose history is not listed, and so is -1.
    """
    count = len(lm.grams[order - 2]) + 1
    return np.maximum(1 - np.bincount(histories % count, probabilities, count), _TINY)


def _log_history(lm: NGramModel, histories: Array) -> Array:
    """Sentences start as often as they end, though a model never predicts <s>."""
    start, end = lm.encode([SENTENCE_START, SENTENCE_END])
    total = lm.conditionals(np.where(histories[:, :1] == start, end, histories[:, :1]))
    for length in range(2, histories.shape[1] + 1):
        total += lm.conditionals(histories[:, :length])
    return total


def _normalised(lm: NGramModel) -> NGramModel:
    """Set the back-off weights so that each history's probabilities add up to one again."""
    for order in range(2, lm.order + 1):
        grams, listed = lm.grams[order - 1], np.exp(lm.log_probabilities[order - 1].astype(float))
        histories, lower = lm.find(grams[:, :-1]), np.exp(lm.conditionals(grams[:, 1:]))
        spare, unseen = (_spare_mass(lm, order, histories, p) for p in (listed, lower))
        weights = np.log(spare / unseen)[:-1].astype(np.float32)
        lm = replace(lm, backoffs=(*lm.backoffs[: order - 2], weights, *lm.backoffs[order - 1 :]))
    return lm
