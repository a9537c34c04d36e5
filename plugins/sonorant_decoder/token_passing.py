"""The inner loop of the Viterbi beam search: token passing (Young, Russell and Thornton, 1989).

Each arc of the graph is an epsilon or a whole HMM. An active HMM has a token in each of its states,
which holds the cost of the best path into that state and the lattice node at which that path
entered the HMM. Costs are negative log scores on the language model's scale. Each frame:

1. prunes the HMMs outside the beam, and records a link for each token that leaves its HMM;
2. follows epsilon arcs from the lattice nodes that those links reach;
3. passes the tokens within each active HMM, adding the frame's emission costs;
4. enters the HMMs that follow the new lattice nodes.

The first two steps belong to the frame before. They wait until another frame comes, because after
the last one nothing may be pruned: there, only the paths that can end matter. So the search need
not know which frame is the last.

The best path is exact but for pruning. Other paths are subject to the word-pair approximation
(Schwartz and Austin, 1991), here applied to HMMs: for each arc and end frame, the lattice has only
the start frame of the best path that leaves that arc at that frame. Keeping the others would need
a token in each state for each history.
"""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.gaussians import OnDemand, demanded
from sonorant.numerics import brief_kernel, inner_kernel
from sonorant_decoder.raw_lattice import NO_ARC

# `origin` is a lattice node, and `column` is that of the HMM state's pdf in a block of scores.
TOKEN = np.dtype([("cost", "f8"), ("origin", "i4"), ("column", "i4")])
# `topology` is a row of the graph's transitions, and `target` is the node that `arc` leads to.
ACTIVE_HMM = np.dtype([("best_cost", "f8"), ("arc", "i4"), ("topology", "i4"), ("target", "i8")])

# A kernel cannot change a tuple, so the numbers that change are kept in two small arrays.
# `counts` has the active HMMs, the lattice's nodes and links, the first lattice node of the newest
# frame, and the frames decoded. `limits` has the adaptive beam, and the cutoff: the last frame's
# best cost plus that beam.
ACTIVE, NODES, LINKS, FIRST_NEW_NODE, FRAMES = range(5)
BEAM, CUTOFF = range(2)
HISTOGRAM_BINS = 64


class Pruning(NamedTuple):
    """How widely to search. `BeamDecoder` describes these options."""

    beam: float
    lattice_beam: float
    max_active: int


class WeightedGraph(NamedTuple):
    """The arrays of a `SearchGraph`, with its HMMs' transitions and the weights. None changes."""

    first_arc: Array
    arcs: Array
    depths: Array
    final: Array
    columns: Array
    by_cost: bool
    topologies: Array  # Each HMM has this row of `sizes`, `is_chain` and `transition_costs`.
    sizes: Array
    is_chain: Array
    transition_costs: Array
    acoustic_scale: float
    word_penalty: float


class SearchState(NamedTuple):
    """All that changes during one search. Row n of `tokens` belongs to `active[n]`.

    `row_of_arc` points into `active`, and `newest_node` from a graph node into `nodes`. These are
    sparse sets: an index is valid only if the element that it points to points back, so they need
    no clearing.
    """

    active: Array
    tokens: Array
    row_of_arc: Array
    nodes: Array
    newest_node: Array
    links: Array
    counts: Array
    limits: Array
    emission_costs: Array  # These are the present frame's, for each column.
    old_tokens: Array  # This is working space for one HMM.
    histogram: Array


@inner_kernel
def decode_frames(
    graph: WeightedGraph,
    state: SearchState,
    pruning: Pruning,
    scores: Array,
    on_demand: OnDemand,
    most_links: int,
) -> int:
    """Decode the frames of (T, K) log scores, or of `on_demand` if K is 0.

    Stop early once the lattice has `most_links` links. Return the number of frames decoded.
    """
    counts, limits = state.counts, state.limits
    for t in range(len(scores)):
        _leave_hmms(graph, state, limits[CUTOFF], pruning.lattice_beam)
        _follow_epsilons(graph, state, limits[CUTOFF], pruning.lattice_beam)
        least_emission = np.inf
        for column in range(scores.shape[1]):
            state.emission_costs[column] = emission = -graph.acoustic_scale * scores[t, column]
            least_emission = min(least_emission, emission)
        if not scores.shape[1]:
            _score_reachable_pdfs(graph, state, on_demand)
        best = _pass_tokens(graph, state)
        best = _enter_hmms(graph, state, best, least_emission)
        limits[BEAM] = _adaptive_beam(state, best, pruning)
        limits[CUTOFF] = best + limits[BEAM]
        counts[FRAMES] += 1
        counts[FIRST_NEW_NODE] = counts[NODES]
        if counts[LINKS] >= most_links:
            return t + 1
    return len(scores)


@brief_kernel
def end_paths(graph: WeightedGraph, state: SearchState, lattice_beam: float) -> bool:
    """Link each path that can end to one last lattice node. Return whether there is any."""
    _leave_hmms(graph, state, np.inf, lattice_beam)
    _follow_epsilons(graph, state, np.inf, lattice_beam)
    node_count, beyond_the_graph = state.counts[NODES], len(graph.final)
    for source in range(state.counts[FIRST_NEW_NODE], node_count):
        cost = state.nodes[source].cost + graph.final[state.nodes[source].graph_node]
        if cost < np.inf:
            _add_link(state, source, NO_ARC, beyond_the_graph, cost, lattice_beam)
    return state.counts[NODES] > node_count


@inner_kernel
def _leave_hmms(
    graph: WeightedGraph, state: SearchState, cutoff: float, lattice_beam: float
) -> None:
    """Drop the HMMs with no token under `cutoff`. For each other, link its best exiting token."""
    active, tokens = state.active, state.tokens
    count, exit_column = state.counts[ACTIVE], tokens.shape[1]
    row = 0
    while row < count:
        if active[row].best_cost >= cutoff:
            # The last HMM moves into this row, so that the rows stay packed.
            count -= 1
            active[row] = active[count]
            state.row_of_arc[active[count].arc] = row
            for s in range(tokens.shape[1]):
                tokens[row, s] = tokens[count, s]
            continue
        topology = active[row].topology
        size = graph.sizes[topology]
        best, origin = np.inf, 0
        for s in range(size - 1 if graph.is_chain[topology] else 0, size):
            cost = tokens[row, s].cost + graph.transition_costs[topology, s, exit_column]
            if cost < best:
                best, origin = cost, tokens[row, s].origin
        if best < cutoff:
            _add_link(state, origin, active[row].arc, active[row].target, best, lattice_beam)
        row += 1
    state.counts[ACTIVE] = count


@inner_kernel
def _follow_epsilons(
    graph: WeightedGraph, state: SearchState, cutoff: float, lattice_beam: float
) -> None:
    """Extend the new lattice nodes along epsilon arcs.

    Nodes are taken in order of depth, so that each has its final cost before it is extended.
    """
    depth = deepest = 0
    while depth <= deepest:
        for source in range(state.counts[FIRST_NEW_NODE], state.counts[NODES]):
            node = state.nodes[source]
            if depth == 0:
                node.depth = graph.depths[node.graph_node]
                deepest = max(deepest, node.depth)
            if node.depth != depth:
                continue
            for n in range(graph.first_arc[node.graph_node], graph.first_arc[node.graph_node + 1]):
                arc = graph.arcs[n]
                if arc.label >= 0:
                    break  # A node's epsilon arcs come first.
                cost = node.cost + arc.cost + graph.word_penalty * (arc.word >= 0)
                if cost < cutoff:
                    _add_link(state, source, n, arc.target, cost, lattice_beam)
                    reached = state.nodes[state.newest_node[arc.target]]
                    reached.depth = graph.depths[arc.target]
                    deepest = max(deepest, reached.depth)
        depth += 1


@inner_kernel
def _score_reachable_pdfs(graph: WeightedGraph, state: SearchState, source: OnDemand) -> None:
    """Score the HMM states that tokens can reach, and the first of each HMM that can be entered."""
    frame, scale = state.counts[FRAMES], -graph.acoustic_scale
    for row in range(state.counts[ACTIVE]):
        for s in range(state.tokens.shape[1]):
            column = state.tokens[row, s].column
            state.emission_costs[column] = scale * demanded(source, column, frame)
            # In a chain, no state after the first empty one can be reached in this frame.
            if graph.is_chain[state.active[row].topology] and state.tokens[row, s].cost == np.inf:
                break
    for origin in range(state.counts[FIRST_NEW_NODE], state.counts[NODES]):
        graph_node = state.nodes[origin].graph_node
        for n in range(graph.first_arc[graph_node], graph.first_arc[graph_node + 1]):
            if graph.arcs[n].label >= 0:
                column = graph.columns[graph.arcs[n].label, 0]
                state.emission_costs[column] = scale * demanded(source, column, frame)


@inner_kernel
def _pass_tokens(graph: WeightedGraph, state: SearchState) -> float:
    """Take one step of the Viterbi recursion within each active HMM. Return the best cost."""
    best = np.inf
    for row in range(state.counts[ACTIVE]):
        hmm = state.active[row]
        if graph.is_chain[hmm.topology]:
            hmm.best_cost = _pass_along_chain(graph, state, row, hmm.topology)
        else:
            hmm.best_cost = _pass_between_all_states(graph, state, row, hmm.topology)
        best = min(best, hmm.best_cost)
    return best


@inner_kernel
def _pass_along_chain(graph: WeightedGraph, state: SearchState, row: int, topology: int) -> float:
    """This is the quick case, in which a token can only stay or go on to the next state."""
    best, arriving, arriving_origin = np.inf, np.inf, np.int32(0)
    for s in range(graph.sizes[topology]):
        token = state.tokens[row, s]
        cost, origin = token.cost, token.origin
        staying = cost + graph.transition_costs[topology, s, s]
        token.origin = arriving_origin if arriving <= staying else origin
        token.cost = min(arriving, staying) + state.emission_costs[token.column]
        arriving, arriving_origin = cost + graph.transition_costs[topology, s, s + 1], origin
        best = min(best, token.cost)
    return best


@inner_kernel
def _pass_between_all_states(
    graph: WeightedGraph, state: SearchState, row: int, topology: int
) -> float:
    best, size = np.inf, graph.sizes[topology]
    for s in range(size):
        state.old_tokens[s] = state.tokens[row, s]
    for s in range(size):
        token, arriving = state.tokens[row, s], np.inf
        for previous in range(size):
            cost = state.old_tokens[previous].cost + graph.transition_costs[topology, previous, s]
            if cost < arriving:
                arriving, token.origin = cost, state.old_tokens[previous].origin
        token.cost = arriving + state.emission_costs[token.column]
        best = min(best, token.cost)
    return best


@inner_kernel
def _enter_hmms(
    graph: WeightedGraph, state: SearchState, best: float, least_emission: float
) -> float:
    """Put tokens into the HMMs that follow the new lattice nodes. Return the best cost so far."""
    # Where arcs are sorted by cost, one that is outside the beam even with the frame's cheapest
    # emission shows that all later ones are too.
    least_added = least_emission + min(graph.word_penalty, 0) if graph.by_cost else -np.inf
    active, tokens = state.active, state.tokens
    count, beam = state.counts[ACTIVE], state.limits[BEAM]
    for origin in range(state.counts[FIRST_NEW_NODE], state.counts[NODES]):
        node = state.nodes[origin]
        for n in range(graph.first_arc[node.graph_node], graph.first_arc[node.graph_node + 1]):
            arc = graph.arcs[n]
            if arc.label < 0:
                continue
            if node.cost + arc.cost + least_added >= best + beam:
                break
            cost = node.cost + arc.cost + graph.word_penalty * (arc.word >= 0)
            cost += state.emission_costs[graph.columns[arc.label, 0]]
            if cost >= best + beam:
                continue
            best = min(best, cost)
            row = np.int64(state.row_of_arc[n])
            if row >= count or active[row].arc != n:
                row = count
                count += 1
                _activate(graph, state, n, row, origin)
            if cost < tokens[row, 0].cost:
                tokens[row, 0].cost, tokens[row, 0].origin = cost, origin
                active[row].best_cost = min(active[row].best_cost, cost)
    state.counts[ACTIVE] = count
    return best


@inner_kernel
def _activate(graph: WeightedGraph, state: SearchState, n: int, row: int, origin: int) -> None:
    """Give a row to the HMM of arc n. No path has reached its states yet."""
    arc, hmm = graph.arcs[n], state.active[row]
    state.row_of_arc[n] = row
    hmm.best_cost, hmm.arc, hmm.topology, hmm.target = (
        np.inf,
        n,
        graph.topologies[arc.label],
        arc.target,
    )
    for s in range(state.tokens.shape[1]):
        token = state.tokens[row, s]
        token.cost, token.origin, token.column = np.inf, origin, graph.columns[arc.label, s]


@inner_kernel
def _adaptive_beam(state: SearchState, best: float, pruning: Pruning) -> float:
    """Return the widest beam, up to the usual one, that keeps about `max_active` HMMs."""
    if state.counts[ACTIVE] <= pruning.max_active:
        return pruning.beam
    histogram, width = state.histogram, pruning.beam / HISTOGRAM_BINS
    for n in range(HISTOGRAM_BINS + 1):
        histogram[n] = 0
    for row in range(state.counts[ACTIVE]):
        # The last bin takes all that is outside the beam, or is not a number.
        distance = (state.active[row].best_cost - best) / width
        histogram[int(distance if distance < HISTOGRAM_BINS else HISTOGRAM_BINS)] += 1
    kept = 0
    for n in range(HISTOGRAM_BINS):
        kept += histogram[n]
        if kept > pruning.max_active:
            return (n + 1) * width
    return pruning.beam


@inner_kernel
def _add_link(
    state: SearchState, source: int, arc: int, graph_node: int, cost: float, lattice_beam: float
) -> None:
    """Record an arrival at `graph_node`, unless it trails the best so far by `lattice_beam`."""
    counts, target = state.counts, np.int64(state.newest_node[graph_node])
    is_in_this_frame = counts[FIRST_NEW_NODE] <= target < counts[NODES]
    if not is_in_this_frame or state.nodes[target].graph_node != graph_node:
        target = state.newest_node[graph_node] = counts[NODES]
        counts[NODES] += 1
        added = state.nodes[target]
        added.cost, added.graph_node, added.frame = np.inf, graph_node, counts[FRAMES]
    node = state.nodes[target]
    if cost < node.cost + lattice_beam:
        link = state.links[counts[LINKS]]
        link.cost, link.source, link.target, link.arc = cost, source, target, arc
        if cost < node.cost:
            node.cost, node.best_link = cost, counts[LINKS]
        counts[LINKS] += 1
