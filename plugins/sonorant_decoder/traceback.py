"""Reads lattices, partial results and alignments from the raw lattice of a search.

Tokens do not remember their HMM states. An alignment finds them afterwards, by a small Viterbi pass
within each phone of the best path.
"""

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START, Alignment
from sonorant.data.graph import EPSILON, SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.lattice import LINK, Lattice, Weights
from sonorant.gaussians import OnDemand, scores_along
from sonorant.interfaces.search import Decodable
from sonorant.lattices.hmm_states import best_hmm_states
from sonorant.numerics import kernel
from sonorant_decoder.decodable import GaussianDecodable
from sonorant_decoder.raw_lattice import NO_ARC, RawLattice


def as_lattice(raw: RawLattice, search: SearchGraph, weights: Weights) -> Lattice:
    """Give each link its label and word, and part its cost into LM and acoustic scores."""
    sources, is_final = raw.links["source"], raw.links["arc"] == NO_ARC
    arcs = search.graph.arcs.take(raw.links["arc"])
    arcs["label"][is_final] = arcs["word"][is_final] = EPSILON
    arcs["cost"][is_final] = search.graph.final[raw.nodes["graph_node"][sources[is_final]]]
    is_emitting = arcs["label"] >= 0
    links = np.empty(len(arcs), LINK)
    links["source"], links["target"] = sources, raw.links["target"]
    links["label"] = np.where(is_emitting, search.phones[arcs["label"]], EPSILON)
    links["word"], links["lm"] = arcs["word"], -arcs["cost"]
    # The acoustic cost is what a link adds to a path beyond the graph's cost.
    graph_costs = arcs["cost"] + weights.word_penalty * (arcs["word"] >= 0)
    scaled_scores = raw.nodes["cost"][sources] + graph_costs - raw.links["cost"]
    links["acoustic"] = is_emitting * scaled_scores / weights.acoustic_scale
    spelled = None if search.spelled is None else is_emitting & search.spelled[arcs["label"]]
    return Lattice(links, raw.nodes["frame"].copy(), spelled=spelled)


def partial_path(raw: RawLattice, origin: int, arc: int, cost: float, frame: int) -> RawLattice:
    """Return the best path to the node `origin`, and on through `arc` to a token at `frame`."""
    path = [origin]
    while path[-1] != 0:
        path.append(raw.links["source"][raw.nodes["best_link"][path[-1]]])
    path.reverse()
    nodes = raw.nodes[[*path, origin]]
    nodes["cost"][-1], nodes["frame"][-1] = cost, frame
    links = np.empty(len(path), raw.links.dtype)
    links["source"], links["target"] = np.arange(len(path)), np.arange(1, len(nodes))
    links["arc"] = np.append(raw.links["arc"][nodes["best_link"][1:-1]], arc)
    links["cost"] = nodes["cost"][1:]
    nodes["best_link"][1:] = links["source"]
    return RawLattice(nodes, links)


def best_alignment(
    raw: RawLattice, search: SearchGraph, topology: Topology, scores: Decodable
) -> Alignment:
    arcs, transitions = search.graph.arcs, topology.log_transitions
    if isinstance(scores, GaussianDecodable):
        source = scores.on_demand(search.pdfs)
        segments, hmm_states = _best_path(
            raw, arcs, search.phones, search.columns, transitions, source
        )
    else:
        segments, columns = _best_segments(raw, arcs, search.phones, search.columns)
        hmm_states = best_hmm_states(segments, transitions, _gathered(scores, search.pdfs, columns))
    return Alignment(segments, hmm_states)


def _gathered(scores: Decodable, pdfs: Array, columns: Array) -> Array:
    """Return the scores of (T, S) columns, S for each frame."""
    parts, start = [], 0
    while start < len(columns):
        block = scores.log_scores(start, len(columns), pdfs)
        parts.append(np.take_along_axis(block, columns[start : start + len(block)], axis=1))
        start += len(block)
    return np.concatenate(parts)


@kernel
def _best_path(
    raw: RawLattice,
    arcs: Array,
    phones: Array,
    columns: Array,
    log_transitions: Array,
    source: OnDemand,
) -> tuple[Array, Array]:
    """Three short kernels would each wait to get the GIL back, so this one calls them all."""
    segments, path_columns = _best_segments(raw, arcs, phones, columns)
    return segments, best_hmm_states(segments, log_transitions, scores_along(source, path_columns))


@kernel
def _best_segments(
    raw: RawLattice, arcs: Array, phones: Array, columns: Array
) -> tuple[Array, Array]:
    """Return the best path's (N, 3) phone segments, and the (T, S) columns of each frame's HMM."""
    nodes, links = raw
    node = len(nodes) - 1
    frame_count = nodes[node].frame
    segments = np.empty((frame_count, 3), np.int32)
    path_columns = np.empty((frame_count, columns.shape[1]), np.int32)
    n = frame_count  # The segments are filled from the end.
    while node != 0:
        link = links[nodes[node].best_link]
        start, end = nodes[link.source].frame, nodes[node].frame
        if end > start:
            n -= 1
            hmm = arcs[link.arc].label
            segments[n, LABEL], segments[n, START], segments[n, END] = phones[hmm], start, end
            for t in range(start, end):
                for hmm_state in range(columns.shape[1]):
                    path_columns[t, hmm_state] = columns[hmm, hmm_state]
        node = link.source
    return segments[n:].copy(), path_columns
