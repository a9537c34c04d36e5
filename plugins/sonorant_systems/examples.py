"""Labelled phone segments for a classifier: true ones, and wrong ones that a search proposes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.phones import WORD_POSITIONS

WRONG = -1  # the class of a segment that is no phone
_LEAST_OVERLAP = 0.6


class Examples(NamedTuple):
    """Float32 (N, F) `vectors`, their (N,) `classes`, and a random key for each."""

    vectors: Array
    classes: Array
    keys: Array


def wrong_spans(truth: Array, proposed: Array) -> Array:
    """Return the distinct (N, 2) spans of `proposed` segments that match no segment of `truth`.

    Two spans match if their intersection is at least 0.6 of their union. Spans stay in their order.
    """
    keys = proposed[:, START:] @ np.array([1 << 32, 1])
    spans = proposed[np.sort(np.unique(keys, return_index=True)[1]), START:]
    starts, ends = spans[:, :1], spans[:, 1:]
    shared = np.minimum(ends, truth[:, END]) - np.maximum(starts, truth[:, START])
    joint = np.maximum(ends, truth[:, END]) - np.minimum(starts, truth[:, START])
    return spans[(shared / joint).max(axis=1) < _LEAST_OVERLAP]


def labelled_spans(truth: Array, proposed: Array) -> tuple[Array, Array]:
    """Return the spans and classes of the true segments, and of wrongly proposed ones."""
    wrong = wrong_spans(truth, proposed)
    classes = np.concatenate([truth[:, LABEL] // WORD_POSITIONS, np.full(len(wrong), WRONG)])
    return np.vstack([truth[:, START:], wrong]), classes


def balanced_sample(parts: Iterable[Examples], most: int) -> tuple[Examples, Array]:
    """Return at most `most` examples, and how many of each class there were, WRONG first.

    Rare classes keep all their examples, and common ones are cut to one size. Only about twice
    `most` are kept_parts at a time, however many there are.
    """
    kept_parts: list[Examples] = []
    class_counts = np.zeros(1, int)
    for part in parts:
        counts = np.bincount(part.classes - WRONG, minlength=len(class_counts))
        class_counts = counts + np.pad(class_counts, (0, len(counts) - len(class_counts)))
        kept_parts.append(part)
        if sum(len(examples.keys) for examples in kept_parts) > 2 * most:
            kept_parts = [_thinned(kept_parts, most)]
    return _thinned(kept_parts, most), class_counts


def _thinned(parts: list[Examples], most: int) -> Examples:
    vectors, classes, keys = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((keys, classes))
    ranks = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    # Wrong segments vary far more than one phone does, so their class gets a larger quota.
    ranks = ranks / np.where(classes[order] == WRONG, len(np.unique(classes)) / 2, 1)
    kept = np.sort(order[np.argsort(ranks, kind="stable")[:most]])
    return Examples(vectors[kept], classes[kept], keys[kept])
