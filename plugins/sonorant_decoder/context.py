"""Turns a graph of phones into a graph of HMMs, each chosen by the phones on both sides."""

from dataclasses import replace
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import EPSILON, Graph, SearchGraph, make_arcs
from sonorant.data.hmm import Topology
from sonorant.data.phones import PAUSE, PLACES
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.numerics import kernel

_NONE = -1  # the phone that is pending before the first is read
_OPENING = -(1 << 24)  # without this mark, marks before and after the first phone would look alike
_LABEL_BITS = 14


def to_hmms(phones: Graph, model: AcousticModel) -> tuple[Graph, Array, Array]:
    """Return a graph with an HMM of its own on each timed arc.

    Also return the (H,) phone labels and the (H, S) tied states of the HMMs.
    """
    if model.tree.uses_context:
        graph, contexts = _with_contexts(phones)
    else:
        graph, contexts = phones, np.repeat(phones.arcs["label"][:, None], 3, axis=1)
    arcs = graph.arcs.copy()
    timed = arcs["label"] >= 0
    contexts = contexts[timed]
    arcs["label"][timed] = np.arange(len(contexts))
    labels, sizes = contexts[:, 1].astype(np.int32), model.topology.sizes
    states = model.tree.states(contexts, model.topology.transitions.shape[1])
    unused = np.arange(states.shape[1]) >= sizes[labels // PLACES, None]
    return replace(graph, arcs=arcs), labels, np.where(unused, states[:, :1], states)


def searchable(graph: Graph, phones: Array, states: Array, topology: Topology) -> SearchGraph:
    """Clear the graph's marks, and index the tied states that its HMMs use."""
    graph.arcs["label"] = np.maximum(graph.arcs["label"], EPSILON)
    used = np.bincount(states.ravel()) > 0
    columns = (np.cumsum(used, dtype=np.int32) - 1)[states]
    depths = _timeless_depths(graph.first_arc, graph.arcs)
    tied, moves = np.flatnonzero(used).astype(np.int32), topology.of_hmms(phones, states)
    return SearchGraph(graph, phones, columns, tied, depths, moves=moves)


def _with_contexts(phones: Graph) -> tuple[Graph, Array]:
    """Return a graph that runs one phone late, and the (A, 3) context of each of its arcs."""
    rows = _expand(phones.first_arc, phones.arcs, phones.final, phones.start)
    sources, targets, origins, contexts = rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3:]
    # A negative origin is a final node, whose arc says the phone that is still pending.
    arcs = make_arcs(contexts[:, 1], EPSILON, 0, targets)
    read = origins >= 0
    arcs["word"][read] = phones.arcs["word"][origins[read]]
    arcs["cost"][read] = phones.arcs["cost"][origins[read]]
    arcs["cost"][~read] = phones.final[~origins[~read]]
    final = np.full(targets.max(initial=1) + 1, np.inf)
    final[1] = 0
    order = np.argsort(2 * sources + (arcs["label"] >= 0), kind="stable")
    return Graph.from_arcs(sources[order], arcs[order], final), contexts[order]


@kernel
def _expand(first_arc: Array, arcs: Array, final: Array, start: int) -> Array:
    """Return rows of (source, target, old arc, left, centre, right). Node 1 is the only final one.

    A new node is an old one, the phone last said, and the phone that awaits its right neighbour.
    """
    waiting = [(start, PAUSE, _NONE), (-1, PAUSE, _NONE)]
    numbers = {_key(start, PAUSE, _NONE): 0}
    rows = [(0, 0, 0, 0, 0, 0)][:0]
    source = 0
    while source < len(waiting):
        node, left, centre = waiting[source]
        if node >= 0 and final[node] < np.inf:
            rows.append((source, 1, ~node, left, centre, PAUSE))
        for n in range(first_arc[node], first_arc[node + 1] if node >= 0 else 0):
            label: Any = np.int64(arcs[n].label)
            target: Any = np.int64(arcs[n].target)
            if label < 0:
                said, after = label, (target, left, centre)
            else:  # a pause sounds the same after any phone, so it forgets which
                said = _OPENING if centre == _NONE else centre
                after = (target, PAUSE if centre == _NONE or label == PAUSE else centre, label)
            key = _key(*after)
            if key not in numbers:
                numbers[key] = len(waiting)
                waiting.append(after)
            rows.append((source, numbers[key], n, left, said, label))
        source += 1
    table = np.empty((len(rows), 6), np.int32)
    for n, row in enumerate(rows):
        for k in range(6):
            table[n, k] = row[k]
    return table


@kernel
def _key(node: int, left: int, centre: int) -> int:
    return (((node << _LABEL_BITS) + left) << _LABEL_BITS) + centre + 1


@kernel
def _timeless_depths(first_arc: Array, arcs: Array) -> Array:
    depths = np.zeros(len(first_arc) - 1, np.int32)
    changed = True
    while changed:
        changed = False
        for node in range(len(depths)):
            for n in range(first_arc[node], first_arc[node + 1]):
                if arcs[n].label < 0 and depths[arcs[n].target] <= depths[node]:
                    depths[arcs[n].target], changed = depths[node] + 1, True
    return depths
