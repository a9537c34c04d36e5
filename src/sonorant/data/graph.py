"""Weighted graphs of words, phones or HMMs."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.hmm import Topology
from sonorant.numerics import grouped

EPSILON = -1  # as a label, the arc takes no time; as a word, it outputs none
BACK_OFF = -2  # the first mark; it stays on back-off arcs until a graph is deterministic
ARC = np.dtype([("label", "i4"), ("word", "i4"), ("cost", "f4"), ("target", "i4")])


@dataclass(frozen=True)
class Graph:
    """A transducer from labels to words. Costs are negative natural log probabilities.

    Node n has the arcs `arcs[first_arc[n] : first_arc[n + 1]]`, and ends a path at the cost
    `final[n]`, which is infinite if it cannot. All negative labels take no time: those below
    EPSILON are marks that keep paths apart during determinisation.
    """

    first_arc: Array
    arcs: Array
    final: Array
    start: int = 0

    @classmethod
    def from_arcs(cls, sources: Array, arcs: Array, final: Array, start: int = 0) -> "Graph":
        """Group arcs by their source node. Within a node, arcs that take no time come first."""
        order, edges = grouped(2 * sources + (arcs["label"] >= 0), 2 * len(final))
        return cls(edges[::2].copy(), arcs.take(order), final.astype(np.float32), start)

    @property
    def sources(self) -> Array:
        return np.repeat(np.arange(len(self.final)), np.diff(self.first_arc))


@dataclass(frozen=True)
class Grammar:
    """A language as a graph, whose labels and words are both numbers of `words`."""

    words: tuple[str, ...]
    graph: Graph

    @property
    def size(self) -> int:
        return len(self.graph.arcs)


def make_arcs(label: Array | int, word: Array | int, cost: Array | float, target: Array) -> Array:
    arcs = np.empty(len(target), ARC)
    arcs["label"], arcs["word"], arcs["cost"], arcs["target"] = label, word, cost, target
    return arcs


@dataclass(frozen=True)
class SearchGraph:
    """A graph whose labels number H phone HMMs.

    HMM h has the phone label `phones[h]`, and at each step the tied state
    `pdfs[columns[h, step]]`, so a search needs scores for `pdfs` only. `depths[n]` is the
    length of the longest chain of timeless arcs into node n. With `by_cost`, each node's timed arcs
    come cheapest first. `transitions`, if given, has each HMM's own transitions, which count with the
    language scores, as Kaldi's do.
    """

    graph: Graph
    phones: Array
    columns: Array
    pdfs: Array
    depths: Array
    by_cost: bool = False
    transitions: Topology | None = None
