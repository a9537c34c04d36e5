"""Reads alignments and lattices from the links that a search recorded."""

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START, Alignment
from sonorant.data.graph import EPSILON, SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.lattice import LINK, Lattice, Weights
from sonorant.gaussians import OnDemand, scores_along
from sonorant.lattices.hmm_states import best_hmm_states
from sonorant.numerics import kernel
from sonorant_decoder.scores import Scores
from sonorant_decoder.search import NO_ARC
from sonorant_decoder.trail import Trail


def best_alignment(
    trail: Trail, search: SearchGraph, topology: Topology, scores: Scores
) -> Alignment:
    path, moves = (
        (trail, search.graph.arcs, search.phones, search.columns),
        topology.log_transitions,
    )
    if scores.is_on_demand:
        return Alignment(*_best_path(*path, moves, scores.on_demand))
    segments, wanted = _best_segments(*path)
    return Alignment(segments, best_hmm_states(segments, moves, scores.along(wanted)))


def as_lattice(trail: Trail, search: SearchGraph, weights: Weights) -> Lattice:
    junctions, kept = trail
    ends = kept["arc"] == NO_ARC
    arcs = search.graph.arcs.take(kept["arc"])
    arcs["label"][ends] = arcs["word"][ends] = EPSILON
    arcs["cost"][ends] = search.graph.final[junctions["node"][kept["source"][ends]]]
    links, timed = np.empty(len(kept), LINK), arcs["label"] >= 0
    links["source"], links["target"] = kept["source"], kept["target"]
    links["label"] = np.where(timed, search.phones[arcs["label"]], EPSILON)
    links["word"], links["lm"] = arcs["word"], -arcs["cost"]
    graph_costs = arcs["cost"] + weights.word_penalty * (arcs["word"] >= 0)
    scaled = junctions["cost"][kept["source"]] + graph_costs - kept["cost"]
    links["acoustic"] = timed * scaled / weights.acoustic_scale
    return Lattice(links, junctions["frame"].copy())


@kernel
def _best_path(
    trail: Trail, arcs: Array, phones: Array, columns: Array, moves: Array, source: OnDemand
) -> tuple[Array, Array]:
    """One call gives up the GIL once; three short ones would each wait to get it back."""
    segments, wanted = _best_segments(trail, arcs, phones, columns)
    return segments, best_hmm_states(segments, moves, scores_along(source, wanted))


@kernel
def _best_segments(trail: Trail, arcs: Array, phones: Array, columns: Array) -> tuple[Array, Array]:
    """Return the best path's (N, 3) phone segments, and the (T, S) columns of each frame's HMM."""
    junctions, links = trail
    at = len(junctions) - 1
    n = junctions[at].frame
    segments, wanted = np.empty((n, 3), np.int32), np.empty((n, columns.shape[1]), np.int32)
    while at:
        link = links[junctions[at].best_link]
        start, end = junctions[link.source].frame, junctions[at].frame
        if end > start:
            n, hmm = n - 1, arcs[link.arc].label
            segments[n, LABEL], segments[n, START], segments[n, END] = phones[hmm], start, end
            for t in range(start, end):
                for step in range(columns.shape[1]):
                    wanted[t, step] = columns[hmm, step]
        at = link.source
    return segments[n:].copy(), wanted
