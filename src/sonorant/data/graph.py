"""Weighted graphs of words, phones or HMMs."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.hmm import Topology
from sonorant.numerics import grouped

EPSILON = -1  # As a label it reads no frame, and as a word it outputs none.
BACK_OFF = -2  # This is the first disambiguation symbol, Kaldi's #0, which is on back-off arcs.
ARC = np.dtype([("label", "i4"), ("word", "i4"), ("cost", "f4"), ("target", "i4")])


@dataclass(frozen=True)
class Graph:
    """A transducer from labels to words. Costs are negative natural log probabilities.

    Node n has the arcs `arcs[first_arc[n] : first_arc[n + 1]]`, and ends a path at the cost
    `final[n]`, which is infinite if it cannot. Labels from 0 are emitting. Those below EPSILON
    are disambiguation symbols, which keep paths apart during determinisation.
    """

    first_arc: Array
    arcs: Array
    final: Array
    start: int = 0

    @classmethod
    def from_arcs(cls, sources: Array, arcs: Array, final: Array, start: int = 0) -> "Graph":
        """Group arcs by their source node. Within a node, emitting arcs come last."""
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
    rejects_others: bool = False  # whether speech that is none of its sentences gives no words

    @property
    def size(self) -> int:
        return len(self.graph.arcs)


def make_arcs(label: Array | int, word: Array | int, cost: Array | float, target: Array) -> Array:
    arcs = np.empty(len(target), ARC)
    arcs["label"], arcs["word"], arcs["cost"], arcs["target"] = label, word, cost, target
    return arcs


@dataclass(frozen=True)
class SearchGraph:
    """A graph whose labels number H HMMs: HCLG, with each HMM left as one arc.

    State s of HMM h has the pdf `pdfs[columns[h, s]]`, so a search needs scores for `pdfs` only.
    Its links in a lattice get the label `phones[h]`. `depths[n]` is the length of the longest chain
    of epsilon arcs into node n. With `by_cost`, each node's emitting arcs come cheapest first.

    `transitions`, if given, has a row for each HMM. They are not scaled with the acoustic scores,
    just as in Kaldi, and `phones` may then be any labels. Otherwise `phones` are phone labels, and
    the acoustic model's topology gives the transitions.

    `spelled`, if the graph has a branch for new words, says of each HMM whether it lies there.
    """

    graph: Graph
    phones: Array
    columns: Array
    pdfs: Array
    depths: Array
    by_cost: bool = False
    transitions: Topology | None = None
    spelled: Array | None = None
