"""Reads alignments and lattices from the links that a search recorded."""

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import Alignment
from sonorant.data.graph import EPSILON, SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.lattice import LINK, Lattice, Weights
from sonorant.data.phones import PLACES
from sonorant.numerics import kernel
from sonorant_decoder.search import NO_ARC, Trail


def best_alignment(
    trail: Trail, search: SearchGraph, topology: Topology, scores: Array
) -> Alignment:
    segments = _best_segments(trail.junctions, trail.links, search.graph.arcs)
    hmms = segments[:, 0].copy()
    segments[:, 0] = search.phones[hmms]
    steps = best_steps(segments, search.columns[hmms], topology.log_transitions, scores)
    return Alignment(segments, steps)


def pruned_lattice(trail: Trail, search: SearchGraph, weights: Weights, beam: float) -> Lattice:
    """Keep the links whose best whole path costs at most `beam` more than the best of all."""
    junctions = trail.junctions
    kept = trail.links.compress(_near_best(junctions, trail.links, beam))
    ends = kept["arc"] == NO_ARC
    arcs = search.graph.arcs.take(kept["arc"])
    arcs["label"][ends] = arcs["word"][ends] = EPSILON
    arcs["cost"][ends] = search.graph.final[junctions["node"][kept["source"][ends]]]
    nodes = np.append(np.unique(kept["source"]), len(junctions) - 1)
    links = np.empty(len(kept), LINK)
    for side in ("source", "target"):
        links[side] = np.searchsorted(nodes, kept[side])
    timed = arcs["label"] >= 0
    links["label"] = np.where(timed, search.phones[arcs["label"]], EPSILON)
    links["word"], links["lm"] = arcs["word"], -arcs["cost"]
    graph_costs = arcs["cost"] + weights.word_penalty * (arcs["word"] >= 0)
    scaled = junctions["cost"][kept["source"]] + graph_costs - kept["cost"]
    links["acoustic"] = timed * scaled / weights.acoustic_scale
    return Lattice(links, junctions["frame"][nodes])


@kernel
def _near_best(junctions: Array, links: Array, beam: float) -> Array:
    """Sweep backwards, finding how much worse than the best path each link's best path is."""
    regret = np.full(len(junctions), np.inf)
    regret[-1] = 0
    kept = np.zeros(len(links), np.bool_)
    for n in range(len(links) - 1, -1, -1):
        link = links[n]
        if regret[link.target] <= beam:
            loss = regret[link.target] + max(link.cost - junctions[link.target].cost, 0.0)
            kept[n] = loss <= beam or n == junctions[link.target].best_link
            if kept[n]:
                regret[link.source] = min(regret[link.source], loss, beam)
    return kept


@kernel
def _best_segments(junctions: Array, links: Array, arcs: Array) -> Array:
    """Return the HMM, start frame and end frame of each phone on the best path."""
    at = len(junctions) - 1
    segments = np.empty((junctions[at].frame, 3), np.int32)
    n = len(segments)
    while at:
        link = links[junctions[at].best_link]
        start, end = junctions[link.source].frame, junctions[at].frame
        if end > start:
            n -= 1
            segments[n, 0], segments[n, 1], segments[n, 2] = arcs[link.arc].label, start, end
        at = link.source
    return segments[n:]


@kernel
def best_steps(segments: Array, columns: Array, log_transitions: Array, scores: Array) -> Array:
    """Return the HMM step of each frame, given the phone segments and their columns of `scores`."""
    size = columns.shape[1]
    steps, came_from = np.empty(len(scores), np.int8), np.zeros((len(scores), size), np.int8)
    totals = np.empty((len(scores), size))
    for n in range(len(segments)):
        phone, start, end = segments[n, 0] // PLACES, segments[n, 1], segments[n, 2]
        for t in range(start, end):
            for step in range(size):
                best = 0.0 if t == start and step == 0 else -np.inf
                for before in range(size if t > start else 0):
                    total = totals[t - 1, before] + log_transitions[phone, before, step]
                    if total > best:
                        best, came_from[t, step] = total, before
                totals[t, step] = best + scores[t, columns[n, step]]
        best, steps[end - 1] = -np.inf, 0
        for step in range(size):
            total = totals[end - 1, step] + log_transitions[phone, step, size]
            if total > best:
                best, steps[end - 1] = total, step
        for t in range(end - 1, start, -1):
            steps[t - 1] = came_from[t, steps[t]]
    return steps
