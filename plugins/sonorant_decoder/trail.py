"""Runs a search block by block, and clears out the links that can no longer matter."""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.lattice import Weights
from sonorant.data.phones import WORD_POSITIONS
from sonorant.numerics import kernel
from sonorant_decoder.scores import Scores
from sonorant_decoder.search import (
    ARCS,
    BINS,
    FRAME,
    FRESH,
    JUNCTION,
    JUNCTIONS,
    LINKS,
    LIVE,
    TOKEN,
    TRAIL,
    Memory,
    Network,
    Pruning,
    search_frames,
)

ROOM = 1 << 18  # links recorded before the first clearing; they fit the processor's cache


class Trail(NamedTuple):
    """The links within the lattice beam. Junction 0 is the start, and the last is the end."""

    junctions: Array
    links: Array


def beam_search(
    search: SearchGraph,
    topology: Topology,
    scores: Scores,
    weights: Weights,
    pruning: Pruning,
    tidy: bool,
) -> Trail | None:
    """Return None if no path reaches the end. Memory grows only as the pruned lattice does.

    Unless `tidy`, links that lead nowhere may remain.
    """
    graph, scale, frames = search.graph, weights.acoustic_scale, len(scores)
    shapes = search.phones // WORD_POSITIONS
    sizes, chains, costs = topology.sizes, topology.chains, scale * topology.costs
    if search.transitions:
        sizes, chains, costs = sizes[shapes], chains[shapes], search.transitions.costs
        shapes = np.arange(len(shapes), dtype=np.int32)
    network = Network(
        *(graph.first_arc, graph.arcs, search.depths, graph.final, shapes, search.columns),
        *(sizes, chains, costs, search.by_cost, scale, float(weights.word_penalty)),
    )
    room = min(ROOM, frames * len(graph.arcs))
    memory = _started(search, pruning.beam, room)
    counts, task = memory.counts, (scores.on_demand, frames)
    while counts[FRAME] < frames:
        if counts[FRESH] == counts[JUNCTIONS] and not counts[ARCS]:
            return None
        block = scores.ahead(int(counts[FRAME]))
        while len(block):
            block = block[search_frames(network, memory, pruning, block, *task, room) :]
            if counts[LINKS] >= room and counts[FRAME] < frames:
                _clear(memory, pruning.lattice_beam)
                room = max(room, 2 * int(counts[LINKS]))
                memory = _with_room(memory, room + len(graph.arcs) + len(graph.final))
    if memory.junctions[counts[JUNCTIONS] - 1]["node"] != len(graph.final):
        return None
    counts[ARCS], counts[FRESH] = 0, counts[JUNCTIONS] - 1
    if tidy:
        _clear(memory, pruning.lattice_beam)
    return Trail(memory.junctions[: counts[JUNCTIONS]], memory.links[: counts[LINKS]])


def _started(search: SearchGraph, beam: float, room: int) -> Memory:
    """Reserve room for the most that a frame could need. Pages never touched cost nothing."""
    arcs, nodes = len(search.graph.arcs), len(search.depths)
    links = room + 2 * arcs + nodes
    memory = Memory(
        np.empty(arcs, LIVE),
        np.empty((arcs, search.columns.shape[1]), TOKEN),
        np.empty(arcs, np.uint32),
        np.empty(links + 1, JUNCTION),
        np.empty(nodes + 1, np.uint32),
        np.empty(links, TRAIL),
        np.full(len(search.pdfs), 0.0),
        np.zeros(5, np.int64),
        np.array([beam]),
        np.empty(search.columns.shape[1], TOKEN),
        np.empty(BINS + 1, np.int64),
    )
    memory.junctions[0], memory.counts[JUNCTIONS] = (0.0, search.graph.start, 0, -1, 0), 1
    return memory


def _with_room(memory: Memory, links: int) -> Memory:
    if links <= len(memory.links):
        return memory
    larger = memory._replace(
        junctions=np.empty(2 * links + 1, JUNCTION), links=np.empty(2 * links, TRAIL)
    )
    larger.junctions[: memory.counts[JUNCTIONS]] = memory.junctions[: memory.counts[JUNCTIONS]]
    larger.links[: memory.counts[LINKS]] = memory.links[: memory.counts[LINKS]]
    return larger


@kernel
def _clear(memory: Memory, beam: float) -> None:
    """Keep the links that are within `beam` of the best way to a live token or a fresh junction."""
    junctions, links, counts = memory.junctions, memory.links, memory.counts
    tokens, regret = memory.tokens[: counts[ARCS]], np.full(counts[JUNCTIONS], np.inf)
    for n in range(counts[FRESH], counts[JUNCTIONS]):
        regret[n] = 0
    for token in tokens.flat:
        regret[token.origin] = 0
    for n in range(counts[LINKS] - 1, -1, -1):
        link = links[n]
        if regret[link.target] <= beam:
            loss = regret[link.target] + max(link.cost - junctions[link.target].cost, 0.0)
            if loss <= beam or n == junctions[link.target].best_link:
                regret[link.source] = min(regret[link.source], loss, beam)
                continue
        link.source = -1
    numbers, kept = np.empty(len(regret), np.int32), 0
    for n in range(len(regret)):
        if regret[n] <= beam:
            junctions[kept], numbers[n], kept = junctions[n], kept, kept + 1
    counts[FRESH], counts[JUNCTIONS] = kept - counts[JUNCTIONS] + counts[FRESH], kept
    kept = 0
    for n in range(counts[LINKS]):
        link = links[n]
        if link.source >= 0:
            link.source, link.target = numbers[link.source], numbers[link.target]
            if junctions[link.target].best_link == n:
                junctions[link.target].best_link = kept
            links[kept], kept = link, kept + 1
    counts[LINKS] = kept
    for token in tokens.flat:
        token.origin = numbers[token.origin]
