"""The raw lattice that a search records, and its pruning while the search goes on.

A lattice node is a node of the graph at a frame. A link joins two of them by an arc of the graph.
Links are recorded in order of time, so one backward pass finds how much worse than the best path
each is. This is the pruning of Kaldi's LatticeFasterDecoder (Povey and others, 2012, "Generating
exact lattices in the WFST framework").
"""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.numerics import kernel

# `cost` is that of the best path from the start, which arrives by `best_link`. `depth` is that of
# the graph node, as in `SearchGraph.depths`.
LATTICE_NODE = np.dtype(
    [("cost", "f8"), ("graph_node", "i4"), ("frame", "i4"), ("best_link", "i4"), ("depth", "i4")]
)
# `cost` is that of the best path from the start through the link to its target.
RAW_LINK = np.dtype([("cost", "f8"), ("source", "i4"), ("target", "i4"), ("arc", "i8")])
NO_ARC = -1  # A link into the end node has a final cost in place of an arc.
_REMOVED = -1


class RawLattice(NamedTuple):
    """Arrays of LATTICE_NODE and RAW_LINK. Node 0 is the start."""

    nodes: Array
    links: Array


@kernel
def prune_in_place(lattice: RawLattice, frontier: Array, beam: float) -> tuple[int, int]:
    """Keep the links that are within `beam` of the best path to one of the `frontier` nodes.

    What is kept moves to the front of its array, and `frontier` gets the nodes' new numbers.
    Return how many nodes and links are kept.
    """
    nodes, links = lattice
    extra_costs = _mark_removed_links(lattice, frontier, beam)
    new_numbers, node_count = np.empty(len(nodes), np.int32), 0
    for n in range(len(nodes)):
        if extra_costs[n] <= beam:
            nodes[node_count] = nodes[n]
            new_numbers[n] = node_count
            node_count += 1
    link_count = 0
    for n in range(len(links)):
        link = links[n]
        if link.source != _REMOVED:
            link.source, link.target = new_numbers[link.source], new_numbers[link.target]
            if nodes[link.target].best_link == n:
                nodes[link.target].best_link = link_count
            links[link_count] = link
            link_count += 1
    for n in range(len(frontier)):
        frontier[n] = new_numbers[frontier[n]]
    return node_count, link_count


@kernel
def _mark_removed_links(lattice: RawLattice, frontier: Array, beam: float) -> Array:
    """Return for each node how much more it costs to reach the frontier through it than at best."""
    nodes, links = lattice
    extra_costs = np.full(len(nodes), np.inf)
    for node in frontier:
        extra_costs[node] = 0
    for n in range(len(links) - 1, -1, -1):
        link = links[n]
        if extra_costs[link.target] <= beam:
            extra = extra_costs[link.target] + max(link.cost - nodes[link.target].cost, 0.0)
            # A node that stays keeps its best link, whatever rounding does to the sum.
            if extra <= beam or n == nodes[link.target].best_link:
                extra_costs[link.source] = min(extra_costs[link.source], extra, beam)
                continue
        link.source = _REMOVED
    return extra_costs
