"""Viterbi beam search by token passing.

Each live arc of the graph holds a token for each step of its HMM: a cost, and the junction at which
the token entered. A junction is a graph node at a frame. A token that leaves an HMM records a link
between two junctions, and the links make the lattice. Costs are on the language model's scale.

The best path is exact, but for pruning. Of rivals that enter one arc at different frames and then
meet, the lattice keeps the better, so it may hold a rival with a boundary that is not its best.
"""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.lattice import Weights
from sonorant.data.phones import PLACES
from sonorant.numerics import kernel

JUNCTION = np.dtype([("cost", "f8"), ("node", "i4"), ("frame", "i4"), ("best_link", "i8")])
# `cost` is that of the best whole path through the link to its target. Final links have no arc.
TRAIL = np.dtype([("cost", "f8"), ("source", "i4"), ("target", "i4"), ("arc", "i8")])
NO_ARC = -1
_BINS = 64


class Pruning(NamedTuple):
    beam: float
    lattice_beam: float
    max_active: int


class Trail(NamedTuple):
    """All that a search recorded. Junction 0 is the start, and the last is the end."""

    junctions: Array
    links: Array


class _Network(NamedTuple):
    first_arc: Array
    arcs: Array
    depths: Array
    final: Array
    phones: Array
    columns: Array
    sizes: Array
    moves: Array  # (P, S, S + 1) transition costs
    acoustic_scale: float
    word_penalty: float


class _Memory(NamedTuple):
    """Row n of `costs` and `origins` holds the tokens of the arc `live[n]`.

    `slots` and `junction_of` are never cleared: an entry counts only if what it names names it.
    """

    live: Array
    costs: Array
    origins: Array
    slots: Array
    junctions: Array
    junction_of: Array
    links: Array
    counts: Array


_LIVE, _JUNCTIONS, _LINKS, _FRESH, _FULL = range(5)  # of `counts`; fresh junctions are this frame's


def beam_search(
    search: SearchGraph, topology: Topology, scores: Array, weights: Weights, pruning: Pruning
) -> Trail | None:
    """Search with (T, len(search.states)) log scores. Return None if no path reaches the end."""
    graph, scale = search.graph, weights.acoustic_scale
    network = _Network(
        *(graph.first_arc, graph.arcs, search.depths, graph.final, search.phones, search.columns),
        *(topology.sizes, -scale * topology.log_transitions, scale, float(weights.word_penalty)),
    )
    live = min(len(graph.arcs), 4 * pruning.max_active) + 1
    links = (len(scores) + 1) * min(live, 256)
    while True:
        memory = _allocate(search, live, links)
        reached = _search(network, memory, graph.start, scores, pruning)
        if not memory.counts[_FULL]:
            junctions, recorded = memory.counts[_JUNCTIONS], memory.counts[_LINKS]
            return Trail(memory.junctions[:junctions], memory.links[:recorded]) if reached else None
        live, links = min(len(graph.arcs) + 1, 4 * live), 4 * links


def _allocate(search: SearchGraph, live: int, links: int) -> _Memory:
    """Reserve room for a search. Pages that it never touches cost nothing."""
    tokens = (live, search.columns.shape[1])
    return _Memory(
        np.empty(live, np.int32),
        np.empty(tokens),
        np.empty(tokens, np.int32),
        np.zeros(len(search.graph.arcs), np.int32),
        np.empty(links + 2, JUNCTION),
        np.zeros(len(search.depths) + 1, np.int32),
        np.empty(links, TRAIL),
        np.zeros(5, np.int64),
    )


@kernel
def _search(
    network: _Network, memory: _Memory, start: int, scores: Array, pruning: Pruning
) -> bool:
    counts, beam = memory.counts, pruning.beam
    first = memory.junctions[0]
    first.cost, first.node, first.frame, first.best_link = 0.0, start, 0, -1
    counts[_JUNCTIONS] = 1
    _follow_timeless(network, memory, 0, np.inf, pruning.lattice_beam)
    spare = np.empty((2, memory.costs.shape[1]))
    for t in range(len(scores)):
        best = _advance(network, memory, scores[t], spare)
        best = _enter(network, memory, scores[t], best, beam)
        beam = _narrowed(memory, best, pruning)
        # Nothing is pruned at the last frame, where only paths that can end matter.
        limit = best + beam if t + 1 < len(scores) else np.inf
        counts[_FRESH] = counts[_JUNCTIONS]
        _leave(network, memory, t + 1, limit, pruning.lattice_beam)
        _follow_timeless(network, memory, t + 1, limit, pruning.lattice_beam)
        if counts[_FULL]:
            return False
    end, last = len(network.final), counts[_JUNCTIONS]
    for source in range(counts[_FRESH], last):
        cost = memory.junctions[source].cost + network.final[memory.junctions[source].node]
        if cost < np.inf:
            _link(memory, source, NO_ARC, end, len(scores), cost, pruning.lattice_beam)
    return counts[_JUNCTIONS] > last


@kernel
def _advance(network: _Network, memory: _Memory, scores: Array, spare: Array) -> float:
    """Move the tokens inside each live HMM by one frame. Return the best cost."""
    costs, origins, best = memory.costs, memory.origins, np.inf
    for n in range(memory.counts[_LIVE]):
        hmm = network.arcs[memory.live[n]].label
        phone = network.phones[hmm] // PLACES
        size = network.sizes[phone]
        for step in range(size):
            spare[0, step], spare[1, step] = costs[n, step], origins[n, step]
        for step in range(size):
            least, origin = np.inf, 0.0
            for before in range(size):
                cost = spare[0, before] + network.moves[phone, before, step]
                least, origin = (cost, spare[1, before]) if cost < least else (least, origin)
            least -= network.acoustic_scale * scores[network.columns[hmm, step]]
            costs[n, step], origins[n, step] = least, origin
            best = min(best, least)
    return best


@kernel
def _enter(network: _Network, memory: _Memory, scores: Array, best: float, beam: float) -> float:
    """Start the HMMs that follow the last frame's junctions. Return the best cost so far."""
    counts, costs = memory.counts, memory.costs
    for origin in range(counts[_FRESH], counts[_JUNCTIONS]):
        junction = memory.junctions[origin]
        for index in range(network.first_arc[junction.node], network.first_arc[junction.node + 1]):
            arc = network.arcs[index]
            if arc.label < 0:
                continue
            cost = junction.cost + arc.cost + network.word_penalty * (arc.word >= 0)
            cost -= network.acoustic_scale * scores[network.columns[arc.label, 0]]
            if cost >= best + beam:
                continue
            best, n = min(best, cost), memory.slots[index]
            if n >= counts[_LIVE] or memory.live[n] != index:
                n = counts[_LIVE]
                if n == len(memory.live):
                    counts[_FULL] = 1
                    return best
                counts[_LIVE] += 1
                memory.live[n], memory.slots[index] = index, n
                for step in range(costs.shape[1]):
                    costs[n, step] = np.inf
            if cost < costs[n, 0]:
                costs[n, 0], memory.origins[n, 0] = cost, origin
    return best


@kernel
def _narrowed(memory: _Memory, best: float, pruning: Pruning) -> float:
    """Return the widest beam, up to the usual one, that keeps about `max_active` HMMs."""
    if memory.counts[_LIVE] <= pruning.max_active:
        return pruning.beam
    histogram, width = np.zeros(_BINS + 1, np.int64), pruning.beam / _BINS
    for n in range(memory.counts[_LIVE]):
        histogram[int(min((_least(memory.costs, n) - best) / width, _BINS))] += 1
    kept = 0
    for bins in range(_BINS):
        kept += histogram[bins]
        if kept > pruning.max_active:
            return (bins + 1) * width
    return pruning.beam


@kernel
def _leave(network: _Network, memory: _Memory, frame: int, limit: float, slack: float) -> None:
    """Drop the HMMs whose tokens all cost more than `limit`, and link up tokens that can leave."""
    costs, origins, kept = memory.costs, memory.origins, 0
    for n in range(memory.counts[_LIVE]):
        if _least(costs, n) >= limit:
            continue
        index = memory.live[n]
        phone = network.phones[network.arcs[index].label] // PLACES
        least, origin = np.inf, 0
        for step in range(costs.shape[1]):
            costs[kept, step], origins[kept, step] = costs[n, step], origins[n, step]
            cost = costs[n, step] + network.moves[phone, step, -1]
            least, origin = (cost, origins[n, step]) if cost < least else (least, origin)
        if least < limit:
            _link(memory, origin, index, network.arcs[index].target, frame, least, slack)
        memory.live[kept], memory.slots[index] = index, kept
        kept += 1
    memory.counts[_LIVE] = kept


@kernel
def _follow_timeless(
    network: _Network, memory: _Memory, frame: int, limit: float, slack: float
) -> None:
    """Extend fresh junctions along timeless arcs, in order of depth so that each is settled."""
    depth = deepest = 0
    while depth <= deepest:
        for source in range(memory.counts[_FRESH], memory.counts[_JUNCTIONS]):
            junction = memory.junctions[source]
            deepest = max(deepest, network.depths[junction.node])
            if network.depths[junction.node] != depth:
                continue
            for index in range(
                network.first_arc[junction.node], network.first_arc[junction.node + 1]
            ):
                arc = network.arcs[index]
                if arc.label >= 0:
                    break
                cost = junction.cost + arc.cost + network.word_penalty * (arc.word >= 0)
                if cost < limit:
                    _link(memory, source, index, arc.target, frame, cost, slack)
                    deepest = max(deepest, network.depths[arc.target])
        depth += 1


@kernel
def _link(
    memory: _Memory, source: int, arc: int, node: int, frame: int, cost: float, slack: float
) -> None:
    """Record an arrival at `node`, unless it is more than `slack` behind the best so far."""
    counts, target = memory.counts, memory.junction_of[node]
    if counts[_LINKS] == len(memory.links):
        counts[_FULL] = 1
        return
    if target < counts[_FRESH] or memory.junctions[target].node != node:
        target = memory.junction_of[node] = counts[_JUNCTIONS]
        counts[_JUNCTIONS] += 1
        fresh = memory.junctions[target]
        fresh.cost, fresh.node, fresh.frame = np.inf, node, frame
    junction = memory.junctions[target]
    if cost < junction.cost + slack:
        link = memory.links[counts[_LINKS]]
        link.cost, link.source, link.target, link.arc = cost, source, target, arc
        if cost < junction.cost:
            junction.cost, junction.best_link = cost, counts[_LINKS]
        counts[_LINKS] += 1


@kernel
def _least(costs: Array, n: int) -> float:
    least = np.inf
    for step in range(costs.shape[1]):
        least = min(least, costs[n, step])
    return least
