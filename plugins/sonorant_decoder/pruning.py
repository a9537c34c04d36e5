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
        kept = np.zeros(lm.size - len(lm.grams[0]), bool)
        ranked = np.argsort(-np.concatenate(importances), kind="stable")
        kept[ranked[: max(size - len(lm.grams[0]), 0)]] = True
        masks = [
            np.ones(len(lm.grams[0]), bool),
            *np.split(kept, np.cumsum([len(w) for w in importances])[:-1]),
        ]
        tables = (
            tuple(table[mask] for table, mask in zip(part, masks, strict=True))
            for part in (lm.grams, lm.log_probabilities, lm.backoffs)
        )
        return _normalised(NGramModel(lm.words, *tables))


def losses(lm: NGramModel, order: int) -> Array:
    """Return the relative entropy, in nats, that removing each n-gram of `order` alone costs."""
    grams, listed = lm.grams[order - 1], np.exp(lm.log_probabilities[order - 1].astype(float))
    lower = np.exp(lm.conditionals(grams[:, 1:]))
    spare, unseen = (mass[lm.find(grams[:, :-1])] for mass in _spare_masses(lm, order))
    backoff, widened = np.log(spare / unseen), np.log((spare + listed) / (unseen + lower))
    change = listed * (np.log(lower / listed) + widened) + spare * (widened - backoff)
    return -np.exp(_log_history(lm, grams[:, :-1])) * change


def _spare_masses(lm: NGramModel, order: int) -> tuple[Array, Array]:
    """Return what each history's listed words leave of its probability, and of the shorter one's.

    A last entry gathers the n-grams whose history is not listed.
    """
    grams, count = lm.grams[order - 1], len(lm.grams[order - 2]) + 1
    histories = lm.find(grams[:, :-1]) % count
    listed, lower = lm.log_probabilities[order - 1], lm.conditionals(grams[:, 1:])
    spare, unseen = (
        np.maximum(1 - np.bincount(histories, np.exp(scores), count), _TINY)
        for scores in (listed.astype(float), lower)
    )
    return spare, unseen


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
        spare, unseen = _spare_masses(lm, order)
        weights = np.log(spare / unseen)[:-1].astype(np.float32)
        lm = replace(lm, backoffs=(*lm.backoffs[: order - 2], weights, *lm.backoffs[order - 1 :]))
    return lm
