"""Turns a graph of phones into a graph of HMMs: the C and H of HCLG (Mohri and others, 2002).

A triphone's HMM depends on the next phone, so the new graph runs one phone late, as it does after
composing with Kaldi's C. Unlike in Kaldi, an HMM is not expanded into its states. It stays one arc,
and the search passes tokens within it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import ARC, EPSILON, Graph, SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.errors import SonorantError
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.numerics import brief_kernel

# Before the first phone is read none is pending, so an arc that would emit it is an epsilon.
_NO_PHONE = EPSILON
# This disambiguation symbol is Kaldi's #-1. It stands where the first phone was read, so that
# determinisation can tell the symbols before that phone from those after it.
_FIRST_PHONE_SYMBOL = -(1 << 24)
_FINAL_NODE = 1
# This is added to the labels of a new word's phones, so that they never share a listed word's arcs.
SPELLED = 1 << 14
_LABEL_BITS = 15


def to_hmms(phones: Graph, model: AcousticModel) -> tuple[Graph, Array, Array]:
    """Return a graph whose emitting arcs are labelled 0 to H - 1, in order.

    Also return the (H,) phone labels, which stay SPELLED, and the (H, S) pdfs of those HMMs.
    """
    graph, contexts = _triphones(phones) if model.tree.uses_context else _monophones(phones)
    sizes, most_states = model.topology.sizes, model.topology.transitions.shape[1]
    labels = contexts[:, 1].copy()
    contexts %= SPELLED
    pdfs = model.tree.states(contexts, most_states)
    if sizes.min() < most_states:
        # A short HMM is padded with its first pdf, so that the padding needs no further scores.
        is_padding = np.arange(most_states) >= sizes[contexts[:, 1] // WORD_POSITIONS, None]
        pdfs = np.where(is_padding, pdfs[:, :1], pdfs)
    return graph, labels, pdfs


def search_graph(
    graph: Graph, labels: Array, pdfs: Array, transitions: Topology | None = None
) -> SearchGraph:
    """Prepare a graph of H HMMs, with (H,) output `labels` and (H, S) `pdfs`, for a search.

    The graph's disambiguation symbols become epsilons, in place.
    """
    np.maximum(graph.arcs["label"], EPSILON, out=graph.arcs["label"])
    depths, is_acyclic = _epsilon_depths(graph.first_arc, graph.arcs)
    if not is_acyclic:
        raise SonorantError("The graph has a loop that takes no frames. Remove one of its arcs.")
    columns, distinct = _columns(np.ascontiguousarray(pdfs, np.int32), pdfs.max(initial=0) + 1)
    return SearchGraph(graph, labels, columns, distinct, depths, transitions=transitions)


def _monophones(phones: Graph) -> tuple[Graph, Array]:
    arcs = phones.arcs.copy()
    emitting = np.flatnonzero(arcs["label"] >= 0)
    contexts = arcs["label"][emitting, None].repeat(3, axis=1)
    arcs["label"][emitting] = np.arange(len(emitting))
    return replace(phones, arcs=arcs), contexts


def _triphones(phones: Graph) -> tuple[Graph, Array]:
    """Return a graph that runs one phone late, and the (H, 3) context of each of its HMMs."""
    sources, arcs, contexts, node_count = _expand(
        phones.first_arc, phones.arcs, phones.final, phones.start
    )
    final = np.full(node_count, np.inf, np.float32)
    final[_FINAL_NODE] = 0
    return Graph.from_arcs(sources, arcs, final), contexts


@brief_kernel
def _expand(
    first_arc: Array, arcs: Array, final: Array, start: int
) -> tuple[Array, Array, Array, int]:
    """Return the new arcs' sources, those arcs, their HMMs' contexts, and the number of nodes.

    A new node is an old node, the phone last emitted, and the phone that awaits its right context.
    """
    nodes = [(start, PAUSE, _NO_PHONE), (-1, PAUSE, _NO_PHONE)]  # The second is the final node.
    numbers = {_key(start, PAUSE, _NO_PHONE): 0}
    rows = []
    source = 0
    while source < len(nodes):
        node, left, pending = nodes[source]
        if final[node] < np.inf:
            rows.append((source, _FINAL_NODE, EPSILON, float(final[node]), left, pending, PAUSE))
        for n in range(first_arc[node], first_arc[node + 1]):
            label: Any = np.int64(arcs[n].label)
            target: Any = np.int64(arcs[n].target)
            word: Any = np.int64(arcs[n].word)
            if label < 0:
                emitted, reached = label, (target, left, pending)
            elif pending == _NO_PHONE:
                emitted, reached = _FIRST_PHONE_SYMBOL, (target, PAUSE, label)
            else:
                # A pause sounds the same after any phone, so it needs no left context.
                next_left = PAUSE if label == PAUSE else pending % SPELLED
                emitted, reached = pending, (target, next_left, label)
            key = _key(*reached)
            if key not in numbers:
                numbers[key] = len(nodes)
                nodes.append(reached)
            rows.append((source, numbers[key], word, float(arcs[n].cost), left, emitted, label))
        source += 1
        if source == _FINAL_NODE:
            source += 1
    sources, new_arcs, contexts = _as_arrays(rows)
    return sources, new_arcs, contexts, len(nodes)


@brief_kernel
def _as_arrays(rows: list[Any]) -> tuple[Array, Array, Array]:
    """Return the rows' sources and arcs, and the contexts of those that emit a phone."""
    sources, arcs = np.empty(len(rows), np.int64), np.empty(len(rows), ARC)
    contexts, hmm = np.empty((len(rows), 3), np.int32), 0
    for n, (source, target, word, cost, left, centre, right) in enumerate(rows):
        sources[n], arc = source, arcs[n]
        arc.label, arc.word, arc.cost, arc.target = centre, word, cost, target
        if centre >= 0:
            contexts[hmm, 0], contexts[hmm, 1], contexts[hmm, 2] = left, centre, right
            arc.label = hmm
            hmm += 1
    return sources, arcs, contexts[:hmm]


@brief_kernel
def _key(node: int, left: int, pending: int) -> int:
    return (((node << _LABEL_BITS) + left) << _LABEL_BITS) + pending + 1


@brief_kernel
def _epsilon_depths(first_arc: Array, arcs: Array) -> tuple[Array, bool]:
    """Return the longest chain of epsilon arcs into each node, and whether no chain is a loop."""
    depths = np.zeros(len(first_arc) - 1, np.int32)
    changed = True
    while changed:
        changed = False
        for node in range(len(depths)):
            for n in range(first_arc[node], first_arc[node + 1]):
                if arcs[n].label < 0 and depths[arcs[n].target] <= depths[node]:
                    depths[arcs[n].target] = depths[node] + 1
                    changed = True
                    if depths[node] >= len(depths):
                        return depths, False
    return depths, True


@brief_kernel
def _columns(pdfs: Array, pdf_count: int) -> tuple[Array, Array]:
    """Return the index of each of (H, S) pdfs among the distinct ones, and those in order.

    This is `np.unique` without its sort, since it runs for every transcript.
    """
    is_used = np.zeros(pdf_count, np.bool_)
    for pdf in pdfs.flat:
        is_used[pdf] = True
    column_of, distinct = np.empty(pdf_count, np.int32), np.empty(pdf_count, np.int32)
    count = 0
    for pdf in range(pdf_count):
        if is_used[pdf]:
            column_of[pdf], distinct[count] = count, pdf
            count += 1
    columns = np.empty(pdfs.shape, np.int32)
    for n in range(pdfs.size):
        columns.flat[n] = column_of[pdfs.flat[n]]
    return columns, distinct[:count].copy()
