"""Gives a lattice of words the scores of a back-off n-gram model of any order.

Nodes are split until each has one history (Weng, Stolcke and Sankar, 1998). The n-grams lie in a
hash table with linear probing, as in KenLM (Heafield, 2011), so that one kernel does all the work.
An utterance's search takes less time than looking its n-grams up in sorted arrays would.
"""

import numpy as np

from sonorant.data import Array
from sonorant.data.lattice import LINK, Lattice
from sonorant.data.ngram import IMPOSSIBLE, NGramModel
from sonorant.lattices.paths import extended_hash
from sonorant.numerics import inner_kernel, kernel

_ENTRY = np.dtype([("key", "i8"), ("log_probability", "f4"), ("backoff", "f4")])
_FREE = 0  # This is the key of an empty slot.
_NONE = -1


class NGramTable:
    """An n-gram is known by the 64-bit hash of its words, from the last to the first."""

    def __init__(self, lm: NGramModel, start: int, end: int) -> None:
        self._order, self._start, self._end = lm.order, start, end
        self._entries = np.zeros(1 << int(1.5 * lm.size).bit_length(), _ENTRY)
        for grams, scores, backoffs in zip(
            lm.grams, lm.log_probabilities, lm.backoffs, strict=True
        ):
            _insert(self._entries, grams, scores, backoffs)

    def rescored(self, lattice: Lattice, numbers: Array, costs: Array, limits: Array) -> Lattice:
        """Add to each link's `lm` what its word gains from its history, and the sentence's end.

        `numbers` has the model's number for each of the lattice's words. Links must be in order of
        their sources. A path is followed to node n only if its `costs` stay within `limits[n]`.
        """
        opening = np.full(self._order, _NONE)
        opening[1:2] = self._start
        room = 8 * len(costs)
        while True:
            links, origins = np.empty(room, LINK), np.empty(room + 2, np.int64)
            link_count, node_count = _expand(
                self._entries,
                opening,
                self._end,
                lattice.links,
                numbers,
                costs,
                limits,
                links,
                origins,
            )
            if link_count != _NONE:
                return Lattice(links[:link_count], lattice.times[origins[:node_count]])
            room *= 4


@kernel
def _insert(entries: Array, grams: Array, scores: Array, backoffs: Array) -> None:
    for row in range(len(grams)):
        key = 0
        for column in range(grams.shape[1] - 1, -1, -1):
            key = extended_hash(key, grams[row, column])
        entry = entries[_slot(entries, key)]
        entry.key, entry.log_probability, entry.backoff = key, scores[row], backoffs[row]


@inner_kernel
def _slot(entries: Array, key: int) -> int:
    """Return the slot that has a key, or the free one where it belongs."""
    mask = len(entries) - 1
    slot = (key >> 24) & mask
    while entries[slot].key != key and entries[slot].key != _FREE:
        slot = (slot + 1) & mask
    return slot


@inner_kernel
def _unigram_and_conditional(entries: Array, gram: Array) -> tuple[float, float]:
    """Return the log probability of `gram[0]` alone, and after the history that follows it."""
    key, history_key = extended_hash(0, gram[0]), 0
    unigram = conditional = float(entries[_slot(entries, key)].log_probability)
    for k in range(1, len(gram)):
        if gram[k] == _NONE:
            break
        key, history_key = extended_hash(key, gram[k]), extended_hash(history_key, gram[k])
        entry = entries[_slot(entries, key)]
        if entry.key == _FREE:
            conditional += entries[_slot(entries, history_key)].backoff
        else:
            conditional = entry.log_probability
    return max(unigram, IMPOSSIBLE), max(conditional, IMPOSSIBLE)


@kernel
def _expand(
    entries: Array,
    opening: Array,
    end: int,
    old_links: Array,
    numbers: Array,
    costs: Array,
    limits: Array,
    links: Array,
    origins: Array,
) -> tuple[int, int]:
    """Fill the new `links`, and each new node's old one. Return their counts, or _NONE for room.

    Row n of `grams` has a place for a word, and then node n's history, latest word first. The
    copies of an old node form a chain from `newest` through `siblings`.
    """
    grams, best = np.empty((len(origins), len(opening)), np.int64), np.empty(len(origins))
    newest, siblings = np.full(len(limits), _NONE), np.empty(len(origins), np.int64)
    for k in range(len(opening)):
        grams[0, k] = opening[k]
    best[0], newest[0], siblings[0], origins[0] = 0.0, 0, _NONE, 0
    node_count, link_count, last = 1, 0, len(limits) - 1
    for n in range(len(old_links)):
        old, source = old_links[n], newest[old_links[n].source]
        while source != _NONE:
            if link_count == len(links):
                return _NONE, _NONE
            if best[source] + costs[n] <= limits[old.target]:
                links[link_count] = old
                link = links[link_count]
                link.source, link.target = source, _NONE
                link_count += 1
                word = numbers[old.word] if old.word >= 0 else _NONE
                link.lm += _gain_and_history(entries, grams[source], word, grams[node_count])
                if old.target == last:
                    grams[node_count, 0] = end
                    link.lm += _unigram_and_conditional(entries, grams[node_count])[1]
                else:
                    target = _same_history(grams, node_count, newest[old.target], siblings)
                    if target == _NONE:
                        target, node_count = node_count, node_count + 1
                        siblings[target], newest[old.target] = newest[old.target], target
                        best[target], origins[target] = np.inf, old.target
                    best[target] = min(best[target], best[source] + costs[n])
                    link.target = target
            source = siblings[source]
    origins[node_count] = last
    for n in range(link_count):
        if links[n].target == _NONE:
            links[n].target = node_count
    return link_count, node_count + 1


@inner_kernel
def _gain_and_history(entries: Array, gram: Array, word: int, following: Array) -> float:
    """Return what a word gains from the history in `gram`, and put the next in `following`."""
    gram[0] = word
    for k in range(1, len(gram)):
        following[k] = gram[k if word == _NONE else k - 1]
    if word == _NONE:
        return 0.0
    unigram, conditional = _unigram_and_conditional(entries, gram)
    return conditional - unigram


@inner_kernel
def _same_history(grams: Array, node: int, sibling: int, siblings: Array) -> int:
    while sibling != _NONE:
        k = 1
        while k < grams.shape[1] and grams[sibling, k] == grams[node, k]:
            k += 1
        if k == grams.shape[1]:
            break
        sibling = siblings[sibling]
    return sibling
