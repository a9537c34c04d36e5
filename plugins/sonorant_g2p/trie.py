"""A back-off n-gram model as a compressed trie, and beam search over it."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.ngram import NGramModel
from sonorant.numerics import kernel

START, END = 0, 1  # the labels of the edges of a word
MOST_LABELS = 2**16 - 1
_STEP = 1 / 8  # a cost is a negative natural logarithm, in steps of this size


@dataclass(frozen=True)
class NGramTrie:
    """Node 0 is the empty history. The others follow by order, then by parent, then by label.

    `packed` is a deflated table of bytes with a column for each node. Its rows are the two bytes of
    the node's label, the two of its number of children, its cost and its back-off cost.
    """

    order: int
    packed: Array

    @classmethod
    def build(cls, lm: NGramModel, labels: Array) -> "NGramTrie":
        """`labels` has the label of each of the model's words."""
        parents: list[Array] = []
        columns = [np.zeros((3, 1))]
        nodes, count = np.zeros(0, int), 1  # the node of each row of the last table
        for grams, scores, backoffs in zip(
            lm.grams, lm.log_probabilities, lm.backoffs, strict=True
        ):
            parent = nodes[lm.find(grams[:, :-1])] if parents else np.zeros(len(grams), int)
            rows = np.argsort(parent * len(labels) + labels[grams[:, -1]], kind="stable")
            nodes = np.empty(len(rows), int)
            nodes[rows] = count + np.arange(len(rows))
            count += len(rows)
            parents.append(parent)
            columns.append(np.array([labels[grams[rows, -1]], scores[rows], backoffs[rows]]))
        last_labels, scores, backoffs = np.hstack(columns)
        child_counts = np.bincount(np.concatenate(parents), minlength=count)
        table = [*divmod(last_labels, 256), *divmod(child_counts, 256)]
        table += [_quantised(scores), _quantised(backoffs)]
        return cls(lm.order, np.frombuffer(zlib.compress(np.array(table, np.uint8).data), np.uint8))

    def best_paths(self, arcs: Array, beam: int) -> list[tuple[float, list[int]]]:
        """Return the log probability and labels of up to `beam` paths through a lattice.

        `arcs` has (source, target, label) rows in order of target. Paths start at node 0.
        """
        costs, paths = _search(self._tables, self.order, arcs, beam)
        return [
            (-_STEP * cost, [label for label in path if label >= 0])
            for cost, path in zip(costs.tolist(), paths.tolist(), strict=True)
        ]

    @cached_property
    def _tables(self) -> tuple[Array, ...]:
        """Each node's first child, label, cost and back-off cost."""
        table = np.frombuffer(zlib.decompress(self.packed.data), np.uint8).reshape(6, -1)
        labels, child_counts = table[0:4:2].astype(np.uint16) * 256 + table[1:4:2]
        return 1 + offsets_of(child_counts), labels, table[4], table[5]


def _quantised(log_probabilities: Array) -> Array:
    return np.clip(np.round(-log_probabilities / _STEP), 0, 255)


@kernel
def _advance(tables: tuple[Array, ...], history: Array, label: int, following: Array) -> int:
    """Return the cost of `label`, and put the history that it leads to in `following`.

    A history has the node of the last k labels at index k, or -1 if the trie lacks them.
    """
    first_child, labels, costs, backoffs = tables
    cost = 0
    following[0] = 0
    for k in range(len(history) - 1):
        following[k + 1] = -1
        node = history[k]
        if node < 0:
            continue
        low, high = first_child[node], first_child[node + 1]
        while low < high:
            middle = (low + high) // 2
            if labels[middle] < label:
                low = middle + 1
            else:
                high = middle
        if low < first_child[node + 1] and labels[low] == label:
            following[k + 1] = low
            cost = int(costs[low])
        else:
            cost += int(backoffs[node])
    return cost


@kernel
def _search(tables: tuple[Array, ...], order: int, arcs: Array, beam: int) -> tuple[Array, Array]:
    """Return the costs of the best paths, and the label that enters each node on each, or -1."""
    nodes = arcs[-1, 1] + 1
    sizes = np.zeros(nodes, np.int64)
    costs = np.zeros((nodes, beam), np.int64)
    histories = np.full((nodes, beam, order + 1), -1)
    arrivals = np.zeros((nodes, beam, 2), np.int64)  # an arc, and a hypothesis at its source
    history = np.full(order + 1, -1)
    history[0] = 0
    _advance(tables, history, START, histories[0, 0])
    sizes[0] = 1
    for arc in range(len(arcs)):
        source, target, label = arcs[arc, 0], arcs[arc, 1], arcs[arc, 2]
        for hypothesis in range(sizes[source]):
            cost = costs[source, hypothesis]
            cost += _advance(tables, histories[source, hypothesis], label, history)
            slot = sizes[target]
            if slot == beam:
                slot = costs[target].argmax()
                if cost >= costs[target, slot]:
                    continue
            sizes[target] = max(sizes[target], slot + 1)
            costs[target, slot] = cost
            arrivals[target, slot, 0] = arc
            arrivals[target, slot, 1] = hypothesis
            for k in range(order + 1):
                histories[target, slot, k] = history[k]
    paths = np.full((sizes[-1], nodes), -1)
    for path in range(len(paths)):
        node, slot = nodes - 1, path
        while node > 0:
            arc, slot = arrivals[node, slot, 0], arrivals[node, slot, 1]
            paths[path, node] = arcs[arc, 2]
            node = arcs[arc, 0]
    return costs[-1, : sizes[-1]], paths
