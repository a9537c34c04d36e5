"""Gives a lattice the scores of a larger language model than its search could hold.

Nodes are split until each has one n-gram history, and each word's link then trades its old score
for the new one. This is the pruned lattice expansion of Weng, Stolcke and Sankar (1998).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.lattice import Lattice, Weights
from sonorant.data.lexicon import UNKNOWN_WORD
from sonorant.data.ngram import NGramModel
from sonorant.data.words import SENTENCE_END, SENTENCE_START
from sonorant.lattices.paths import backward, extended_hash
from sonorant.numerics import kernel

_START, _END = -2, -1  # As word numbers, these count back from the end of a table.


@dataclass(frozen=True)
class LanguageSwap:
    """Takes the scores of `old` out of lattices over `words`, and puts in those of `new`."""

    words: Sequence[str]
    old: NGramModel
    new: NGramModel

    def apply(self, lattice: Lattice, weights: Weights, beam: float) -> Lattice:
        """Only the paths within about `beam` of the best under the old model are kept."""
        order = max(self.old.order, self.new.order)
        expanded, latest = _with_histories(lattice, weights, beam, order - 1)
        links = expanded.links
        for last, rows in (
            (links["word"], np.flatnonzero(links["word"] >= 0)),
            (np.full(len(links), _END), np.flatnonzero(links["target"] == len(expanded.times) - 1)),
        ):
            columns, ending = [last[rows]], (last[rows] == _END) & (links["word"][rows] >= 0)
            previous = np.where(ending, rows, latest[links["source"][rows]])
            for _ in range(order - 1):
                columns.insert(0, np.where(previous >= 0, links["word"][previous], _START))
                previous = np.where(previous >= 0, latest[links["source"][previous]], -1)
            links["lm"][rows] += self._gain(np.column_stack(columns))
        return expanded

    def _gain(self, grams: Array) -> Array:
        """A new word keeps its score, which neither model gave it."""
        old, new = self._numbers
        gains = self.new.conditionals(new[grams]) - self.old.conditionals(old[grams])
        return np.where(grams[:, -1] == UNKNOWN_WORD, 0, gains)

    @cached_property
    def _numbers(self) -> tuple[Array, Array]:
        words = [*self.words, SENTENCE_START, SENTENCE_END]
        return self.old.encode(words), self.new.encode(words)


def _with_histories(
    lattice: Lattice, weights: Weights, beam: float, length: int
) -> tuple[Lattice, Array]:
    """Split nodes until all paths into each end in the same `length` words.

    Also return, for each new node, the last link with a word on some path into it, or -1.
    """
    links, costs = lattice.links, lattice.costs(weights)
    to_end = backward(lattice, costs).costs
    rows, origins, latest = _expand(links, costs, to_end, to_end[0] + beam + 1e-6, length)
    table, nodes = np.array(rows).reshape(-1, 3), np.array(origins)
    order = np.argsort(nodes, kind="stable")  # This puts the one final node last.
    new_links, numbers = links.take(table[:, 0]), np.argsort(order)
    new_links["source"], new_links["target"] = numbers[table[:, 1]], numbers[table[:, 2]]
    expanded = lattice.with_links(new_links, lattice.times[nodes[order]], table[:, 0])
    return expanded, np.array(latest)[order]


@kernel
def _expand(
    links: Array, costs: Array, to_end: Array, limit: float, length: int
) -> tuple[list[int], list[int], list[int]]:
    """Return (old link, source, target) rows, and each new node's old node and latest word link.

    The copies of an old node form a chain through `sibling`. A history is known by its hash.
    """
    rows = [0 for _ in range(0)]  # This tells numba the empty list's type.
    # These five lists have an entry for each new node, and begin with the start node's.
    origins, latest, sibling = [0], [-1], [-1]
    best, hashes = [0.0], [0]
    numbers = {(0, 0): 0}
    newest = np.full(len(to_end), -1)  # This has the last copy of each old node.
    newest[0] = 0
    for n in range(len(links)):
        word: Any = np.int64(links[n].word)
        old: Any = np.int64(links[n].target)
        source = newest[links[n].source]
        while source >= 0:
            cost = best[source] + costs[n]
            if cost + to_end[old] <= limit:
                history, link = hashes[source], latest[source]
                if word >= 0:
                    history = extended_hash(0, word) if length > 0 else 0
                    for _ in range(length - 1):
                        if link >= 0:
                            history = extended_hash(history, links[rows[3 * link]].word)
                            link = latest[rows[3 * link + 1]]
                key = (old, history if old < len(to_end) - 1 else 0)
                if key not in numbers:
                    numbers[key] = len(origins)
                    origins.append(old)
                    latest.append(len(rows) // 3 if word >= 0 else latest[source])
                    sibling.append(newest[old])
                    best.append(np.inf)
                    hashes.append(history)
                    newest[old] = numbers[key]
                best[numbers[key]] = min(best[numbers[key]], cost)
                rows.extend((n, source, numbers[key]))
            source = sibling[source]
    return rows, origins, latest
