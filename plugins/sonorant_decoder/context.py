"""Turns a graph of phones into a graph of HMMs, each chosen by the phones on both sides."""

from dataclasses import replace
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import ARC, EPSILON, Graph, SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.numerics import brief_kernel

_NONE = -1  # the phone that is pending before the first is read
_OPENING = -(1 << 24)  # without this mark, marks before and after the first phone would look alike
_LABEL_BITS = 14


def to_hmms(phones: Graph, model: AcousticModel) -> tuple[Graph, Array, Array]:
    """Return a graph with an HMM of its own on each timed arc.

    Also return the (H,) phone labels and the (H, S) tied states of the HMMs.
    """
    tree, sizes, steps = model.tree, model.topology.sizes, model.topology.transitions.shape[1]
    if tree.uses_context:
        graph, contexts = _with_contexts(phones)
    else:
        graph = replace(phones, arcs=phones.arcs.copy())
        contexts = np.repeat(phones.arcs["label"][:, None], 3, axis=1)
    contexts = _numbered(graph.arcs, contexts)
    labels, states = contexts[:, 1].copy(), tree.states(contexts, steps)
    if sizes.min() < steps:
        states = np.where(
            np.arange(steps) >= sizes[labels // WORD_POSITIONS, None], states[:, :1], states
        )
    return graph, labels, states


def searchable(graph: Graph, phones: Array, states: Array, topology: Topology) -> SearchGraph:
    """Clear the graph's marks, and index the tied states that its HMMs use."""
    depths = _unmarked_depths(graph.first_arc, graph.arcs)
    columns, tied = _indexed(np.ascontiguousarray(states, np.int32), states.max(initial=0) + 1)
    return SearchGraph(
        graph, phones, columns, tied, depths, transitions=topology.of_hmms(phones, states)
    )


def _with_contexts(phones: Graph) -> tuple[Graph, Array]:
    """Return a graph that runs one phone late, and the (A, 3) context of each of its arcs."""
    first_arc, arcs, contexts = _expand(phones.first_arc, phones.arcs, phones.final, phones.start)
    final = np.full(len(first_arc) - 1, np.inf, np.float32)
    final[1] = 0
    return Graph(first_arc, arcs, final), contexts


@brief_kernel
def _numbered(arcs: Array, contexts: Array) -> Array:
    """Give each timed arc a label of its own, and return the contexts of those."""
    kept, count = np.empty(contexts.shape, np.int32), 0
    for n in range(len(arcs)):
        if arcs[n].label >= 0:
            for k in range(3):
                kept[count, k] = contexts[n, k]
            arcs[n].label, count = count, count + 1
    return kept[:count]


@brief_kernel
def _indexed(states: Array, size: int) -> tuple[Array, Array]:
    """Return the place of each of (H, S) states among the distinct ones, and those in order."""
    places, distinct, count = np.zeros(size, np.int32), np.empty(size, np.int32), 0
    for state in states.flat:
        places[state] = 1
    for state in range(size):
        if places[state]:
            places[state], distinct[count], count = count, state, count + 1
    columns = np.empty(states.shape, np.int32)
    for n in range(states.size):
        columns.flat[n] = places[states.flat[n]]
    return columns, distinct[:count].copy()


@brief_kernel
def _expand(first_arc: Array, arcs: Array, final: Array, start: int) -> tuple[Array, Array, Array]:
    """Return the new graph's first arcs, its arcs, and their contexts. Only node 1 is final.

    A new node is an old one, the phone last said, and the phone that awaits its right neighbour.
    """
    waiting = [(start, PAUSE, _NONE), (-1, PAUSE, _NONE)]
    numbers = {_key(start, PAUSE, _NONE): 0}
    rows = [(0, 0, 0, 0, 0, 0)][:0]  # source, target, old arc or else ~final node, context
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
    return _laid_out(rows, len(waiting), arcs, final)


@brief_kernel
def _laid_out(rows: list[Any], nodes: int, old: Array, final: Array) -> tuple[Array, Array, Array]:
    """`rows` are in order of their sources. Within each, arcs that take no time go first."""
    first_arc, timeless = np.zeros(nodes + 1, np.int64), np.zeros(nodes, np.int64)
    for row in rows:
        first_arc[row[0] + 1] += 1
        timeless[row[0]] += row[4] < 0
    free = np.empty((nodes, 2), np.int64)
    for node in range(nodes):
        first_arc[node + 1] += first_arc[node]
        free[node, 0], free[node, 1] = first_arc[node], first_arc[node] + timeless[node]
    arcs, contexts = np.empty(len(rows), ARC), np.empty((len(rows), 3), np.int32)
    for source, target, origin, left, centre, right in rows:
        n = free[source, int(centre >= 0)]
        free[source, int(centre >= 0)] += 1
        contexts[n, 0], contexts[n, 1], contexts[n, 2] = left, centre, right
        arcs[n].label, arcs[n].target = centre, target
        arcs[n].word = old[origin].word if origin >= 0 else EPSILON
        arcs[n].cost = old[origin].cost if origin >= 0 else final[~origin]
    return first_arc, arcs, contexts


@brief_kernel
def _key(node: int, left: int, centre: int) -> int:
    return (((node << _LABEL_BITS) + left) << _LABEL_BITS) + centre + 1


@brief_kernel
def _unmarked_depths(first_arc: Array, arcs: Array) -> Array:
    depths = np.zeros(len(first_arc) - 1, np.int32)
    for arc in arcs:
        arc.label = max(arc.label, EPSILON)
    changed = True
    while changed:
        changed = False
        for node in range(len(depths)):
            for n in range(first_arc[node], first_arc[node + 1]):
                if arcs[n].label < 0 and depths[arcs[n].target] <= depths[node]:
                    depths[arcs[n].target], changed = depths[node] + 1, True
    return depths
