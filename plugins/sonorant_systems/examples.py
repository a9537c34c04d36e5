"""Labelled phones and words for a classifier: true ones, and wrong ones that a search proposes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START, word_spans
from sonorant.data.phones import WORD_POSITIONS

WRONG = -1  # the class of a segment that is none of the classifier's
_LEAST_OVERLAP = 0.6
_MADE_UP_STRIDE = 4  # One in this many made-up words is kept, since each costs training time.


class Examples(NamedTuple):
    """Float32 (N, F) `vectors`, their (N,) `classes`, and a random key for each."""

    vectors: Array
    classes: Array
    keys: Array


def distinct_spans(spans: Array) -> tuple[Array, Array]:
    """Return the distinct rows of (N, 2) spans, and the (N,) number of each span among those."""
    keys = spans @ np.array([1 << 32, 1])
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return spans[first], numbers


def wrong_spans(truth: Array, proposed: Array) -> Array:
    """Return the distinct (N, 2) spans of `proposed` that match no span of `truth`.

    Two spans match if their intersection is at least 0.6 of their union.
    """
    spans = distinct_spans(proposed)[0]
    starts, ends = spans[:, :1], spans[:, 1:]
    shared = np.minimum(ends, truth[:, 1]) - np.maximum(starts, truth[:, 0])
    joint = np.maximum(ends, truth[:, 1]) - np.minimum(starts, truth[:, 0])
    return spans[(shared / joint).max(axis=1, initial=0) < _LEAST_OVERLAP]


def labelled_phones(truth: Array, proposed: Array) -> tuple[Array, Array]:
    """Return the spans and classes of the true (N, 3) segments, and of wrongly proposed ones."""
    return _with_wrong(truth[:, START:], truth[:, LABEL] // WORD_POSITIONS, proposed[:, START:])


def labelled_words(truth: Array, proposed: Array, classes: Sequence[int]) -> tuple[Array, Array]:
    """Do as `labelled_phones` does for the words of whole paths. The true ones have `classes`.

    A good model makes few errors on its own training speech, so some are made up as well.
    """
    spans = word_spans(truth)
    first = truth[-1, END] % _MADE_UP_STRIDE  # This differs from one utterance to the next.
    made_up = halved_and_joined(spans)[first::_MADE_UP_STRIDE]
    return _with_wrong(spans, np.array(classes, int), np.vstack([word_spans(proposed), made_up]))


def halved_and_joined(spans: Array) -> Array:
    """Return the spans that an inserted or a deleted word would leave among (N, 2) true ones."""
    starts, ends = spans.T
    middles, adjoins = (starts + ends) // 2, ends[:-1] == starts[1:]
    pairs = (starts, middles), (middles, ends), (starts[:-1][adjoins], ends[1:][adjoins])
    wrong = np.vstack([np.column_stack(pair) for pair in pairs])
    return wrong[wrong[:, 0] < wrong[:, 1]]


def _with_wrong(spans: Array, classes: Array, proposed: Array) -> tuple[Array, Array]:
    wrong = wrong_spans(spans, proposed)
    return np.vstack([spans, wrong]), np.append(classes, np.full(len(wrong), WRONG))


def balanced_sample(parts: Iterable[Examples], most: int) -> tuple[Examples, Array]:
    """Return at most `most` examples, and how many of each class there were, WRONG first.

    Rare classes keep all their examples, and common ones are cut to one size. Only about twice
    `most` are held at a time, however many there are.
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
