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
from sonorant.gaussians import OnDemand, demanded
from sonorant.numerics import inner_kernel

JUNCTION = np.dtype(
    [("cost", "f8"), ("node", "i4"), ("frame", "i4"), ("best_link", "i4"), ("depth", "i4")]
)
# `cost` is that of the best whole path through the link to its target. Final links have no arc.
TRAIL = np.dtype([("cost", "f8"), ("source", "i4"), ("target", "i4"), ("arc", "i8")])
TOKEN = np.dtype([("cost", "f8"), ("origin", "i4"), ("column", "i4")])
LIVE = np.dtype([("least", "f8"), ("arc", "i4"), ("shape", "i4"), ("target", "i8")])
NO_ARC = -1
ARCS, JUNCTIONS, LINKS, FRESH, FRAME = range(5)  # of `counts`; fresh junctions are this frame's
BINS = 64


class Pruning(NamedTuple):
    beam: float
    lattice_beam: float
    max_active: int


class Network(NamedTuple):
    """The arrays of a search graph and its topology, and the weights."""

    first_arc: Array
    arcs: Array
    depths: Array
    final: Array
    shapes: Array  # each HMM's row of `sizes`, `chains` and `moves`
    columns: Array
    sizes: Array
    chains: Array  # whether the steps only stay or go on to the next
    moves: Array  # (P, S, S + 1) transition costs
    by_cost: bool
    acoustic_scale: float
    word_penalty: float


class Memory(NamedTuple):
    """Row n of `tokens` belongs to `live[n]`. `emissions` has this frame's cost for each column.

    `slots` and `junction_of` are never cleared: an entry counts only if what it names names it.
    """

    live: Array
    tokens: Array
    slots: Array
    junctions: Array
    junction_of: Array
    links: Array
    emissions: Array
    counts: Array
    beam: Array  # its one value is the last frame's beam
    spare: Array  # working space: one row of tokens
    histogram: Array


@inner_kernel
def search_frames(
    network: Network,
    memory: Memory,
    pruning: Pruning,
    scores: Array,
    on_demand: OnDemand,
    frames: int,
    room: int,
) -> int:
    """Search (T, K) log scores of the columns, until there are `room` links. Return frames done.

    `frames` is the length of the utterance, at whose end paths are closed.
    """
    counts, slack = memory.counts, pruning.lattice_beam
    if not counts[FRAME]:
        _follow_timeless(network, memory, np.inf, slack)
    for t in range(len(scores)):
        cheapest = np.inf
        for column in range(scores.shape[1]):
            memory.emissions[column] = emission = -network.acoustic_scale * scores[t, column]
            cheapest = min(cheapest, emission)
        if not scores.shape[1]:
            _demand(network, memory, on_demand)
        best = _enter(network, memory, _advance(network, memory), cheapest)
        memory.beam[0] = _narrowed(memory, best, pruning)
        counts[FRAME], counts[FRESH] = counts[FRAME] + 1, counts[JUNCTIONS]
        # Nothing is pruned at the last frame, where only paths that can end matter.
        limit = best + memory.beam[0] if counts[FRAME] < frames else np.inf
        _leave(network, memory, limit, slack)
        _follow_timeless(network, memory, limit, slack)
        if counts[FRAME] == frames:
            _close(network, memory, slack)
        if counts[LINKS] >= room:
            return t + 1
    return len(scores)


@inner_kernel
def _demand(network: Network, memory: Memory, source: OnDemand) -> None:
    """Score the steps that live tokens can reach, and the first step of each HMM that can start."""
    frame, scale = memory.counts[FRAME], -network.acoustic_scale
    for n in range(memory.counts[ARCS]):
        for step in range(memory.tokens.shape[1]):
            column = memory.tokens[n, step].column
            memory.emissions[column] = scale * demanded(source, column, frame)
            if network.chains[memory.live[n].shape] and memory.tokens[n, step].cost == np.inf:
                break
    for origin in range(memory.counts[FRESH], memory.counts[JUNCTIONS]):
        node = memory.junctions[origin].node
        for index in range(network.first_arc[node], network.first_arc[node + 1]):
            if network.arcs[index].label >= 0:
                column = network.columns[network.arcs[index].label, 0]
                memory.emissions[column] = scale * demanded(source, column, frame)


@inner_kernel
def _advance(network: Network, memory: Memory) -> float:
    """Move the tokens inside each live HMM by one frame. Return the best cost."""
    spare = memory.spare
    tokens, moves, emissions, best = memory.tokens, network.moves, memory.emissions, np.inf
    for n in range(memory.counts[ARCS]):
        shape, least = memory.live[n].shape, np.inf
        size = network.sizes[shape]
        if network.chains[shape]:
            arriving, came_from = np.inf, np.int32(0)
            for step in range(size):
                token = tokens[n, step]
                cost, origin = token.cost, token.origin
                staying = cost + moves[shape, step, step]
                token.origin = came_from if arriving <= staying else origin
                token.cost = min(arriving, staying) + emissions[token.column]
                arriving, came_from = cost + moves[shape, step, step + 1], origin
                least = min(least, token.cost)
        else:
            for step in range(size):
                spare[step] = tokens[n, step]
            for step in range(size):
                token, cheapest = tokens[n, step], np.inf
                for before in range(size):
                    cost = spare[before].cost + moves[shape, before, step]
                    if cost < cheapest:
                        cheapest, token.origin = cost, spare[before].origin
                token.cost = cheapest + emissions[token.column]
                least = min(least, token.cost)
        memory.live[n].least, best = least, min(best, least)
    return best


@inner_kernel
def _enter(network: Network, memory: Memory, best: float, cheapest: float) -> float:
    """Start the HMMs that follow the last frame's junctions. Return the best cost so far.

    No emission is below `cheapest`, so once one arc costs too much, so do all that follow it.
    """
    least = cheapest + min(network.word_penalty, 0) if network.by_cost else -np.inf
    live, tokens, count, beam = memory.live, memory.tokens, memory.counts[ARCS], memory.beam[0]
    for origin in range(memory.counts[FRESH], memory.counts[JUNCTIONS]):
        junction = memory.junctions[origin]
        for index in range(network.first_arc[junction.node], network.first_arc[junction.node + 1]):
            arc = network.arcs[index]
            if arc.label < 0:
                continue
            if junction.cost + arc.cost + least >= best + beam:
                break
            cost = junction.cost + arc.cost + network.word_penalty * (arc.word >= 0)
            cost += memory.emissions[network.columns[arc.label, 0]]
            if cost >= best + beam:
                continue
            best, n = min(best, cost), np.int64(memory.slots[index])
            if n >= count or live[n].arc != index:
                n, count = count, count + 1
                memory.slots[index], hmm = n, live[n]
                hmm.least, hmm.arc, hmm.target = np.inf, index, arc.target
                hmm.shape = network.shapes[arc.label]
                for step in range(tokens.shape[1]):
                    token = tokens[n, step]
                    token.cost, token.origin = np.inf, origin
                    token.column = network.columns[arc.label, step]
            if cost < tokens[n, 0].cost:
                tokens[n, 0].cost, tokens[n, 0].origin = cost, origin
                live[n].least = min(live[n].least, cost)
    memory.counts[ARCS] = count
    return best


@inner_kernel
def _narrowed(memory: Memory, best: float, pruning: Pruning) -> float:
    """Return the widest beam, up to the usual one, that keeps about `max_active` HMMs."""
    if memory.counts[ARCS] <= pruning.max_active:
        return pruning.beam
    histogram, width = memory.histogram, pruning.beam / BINS
    for bins in range(BINS + 1):
        histogram[bins] = 0
    for n in range(memory.counts[ARCS]):
        histogram[int(min((memory.live[n].least - best) / width, BINS))] += 1
    kept = 0
    for bins in range(BINS):
        kept += histogram[bins]
        if kept > pruning.max_active:
            return (bins + 1) * width
    return pruning.beam


@inner_kernel
def _leave(network: Network, memory: Memory, limit: float, slack: float) -> None:
    """Drop the HMMs whose tokens all cost more than `limit`, and link up tokens that can leave."""
    live, tokens, count, n = memory.live, memory.tokens, memory.counts[ARCS], 0
    while n < count:
        if live[n].least >= limit:  # the last one takes its row
            count -= 1
            live[n], memory.slots[live[count].arc] = live[count], n
            for step in range(tokens.shape[1]):
                tokens[n, step] = tokens[count, step]
            continue
        shape, least, origin = live[n].shape, np.inf, 0
        size = network.sizes[shape]
        for step in range(size - 1 if network.chains[shape] else 0, size):
            cost = tokens[n, step].cost + network.moves[shape, step, tokens.shape[1]]
            least, origin = (cost, tokens[n, step].origin) if cost < least else (least, origin)
        if least < limit:
            _link(memory, origin, live[n].arc, live[n].target, least, slack)
        n += 1
    memory.counts[ARCS] = count


@inner_kernel
def _follow_timeless(network: Network, memory: Memory, limit: float, slack: float) -> None:
    """Extend fresh junctions along timeless arcs, in order of depth so that each is settled."""
    depth = deepest = 0
    while depth <= deepest:
        for source in range(memory.counts[FRESH], memory.counts[JUNCTIONS]):
            junction = memory.junctions[source]
            if not depth:
                junction.depth = network.depths[junction.node]
                deepest = max(deepest, junction.depth)
            if junction.depth != depth:
                continue
            for index in range(
                network.first_arc[junction.node], network.first_arc[junction.node + 1]
            ):
                arc = network.arcs[index]
                if arc.label >= 0:
                    break
                cost = junction.cost + arc.cost + network.word_penalty * (arc.word >= 0)
                if cost < limit:
                    _link(memory, source, index, arc.target, cost, slack)
                    reached = memory.junctions[memory.junction_of[arc.target]]
                    reached.depth = network.depths[arc.target]
                    deepest = max(deepest, reached.depth)
        depth += 1


@inner_kernel
def _close(network: Network, memory: Memory, slack: float) -> None:
    """Link the fresh junctions that can end a path to one beyond the graph's last node."""
    for source in range(memory.counts[FRESH], memory.counts[JUNCTIONS]):
        cost = memory.junctions[source].cost + network.final[memory.junctions[source].node]
        if cost < np.inf:
            _link(memory, source, NO_ARC, len(network.final), cost, slack)


@inner_kernel
def _link(memory: Memory, source: int, arc: int, node: int, cost: float, slack: float) -> None:
    """Record an arrival at `node`, unless it is more than `slack` behind the best so far."""
    counts, target = memory.counts, np.int64(memory.junction_of[node])
    if not counts[FRESH] <= target < counts[JUNCTIONS] or memory.junctions[target].node != node:
        target = memory.junction_of[node] = counts[JUNCTIONS]
        counts[JUNCTIONS] += 1
        fresh = memory.junctions[target]
        fresh.cost, fresh.node, fresh.frame = np.inf, node, counts[FRAME]
    junction = memory.junctions[target]
    if cost < junction.cost + slack:
        link = memory.links[counts[LINKS]]
        link.cost, link.source, link.target, link.arc = cost, source, target, arc
        if cost < junction.cost:
            junction.cost, junction.best_link = cost, counts[LINKS]
        counts[LINKS] += 1
