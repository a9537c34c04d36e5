"""One Viterbi beam search, which starts, advances by some frames and finishes.

It has the shape of Kaldi's LatticeFasterOnlineDecoder. The `SearchGraph` is what a model saves,
`Pruning` and `Weights` say how to search it, and a `BeamSearch` is the state of one search. It
counts frames and not seconds, and sees them only as a `Decodable`'s scores. This file looks after
the memory, and `token_passing.py` has the algorithm.
"""

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.lattice import Lattice, Weights
from sonorant.data.phones import WORD_POSITIONS
from sonorant.errors import SonorantError
from sonorant.interfaces.search import Decodable
from sonorant_decoder.decodable import NO_GAUSSIANS, GaussianDecodable
from sonorant_decoder.raw_lattice import LATTICE_NODE, RAW_LINK, RawLattice, prune_in_place
from sonorant_decoder.token_passing import (
    ACTIVE,
    ACTIVE_HMM,
    FIRST_NEW_NODE,
    FRAMES,
    HISTOGRAM_BINS,
    LINKS,
    NODES,
    TOKEN,
    Pruning,
    SearchState,
    WeightedGraph,
    decode_frames,
    end_paths,
)
from sonorant_decoder.traceback import as_lattice, partial_path

# The raw lattice is first pruned at this many links, which fit the processor's cache. A small graph
# gets fewer, since reserving memory that it will not use takes time.
LINKS_BEFORE_PRUNING = 1 << 18
_LINKS_PER_ARC = 256


class BeamSearch:
    """A `sonorant.interfaces.search.Search`. Its memory grows only as the pruned lattice does."""

    def __init__(
        self, graph: SearchGraph, weights: Weights, pruning: Pruning, topology: Topology | None
    ) -> None:
        self._graph, self._weights, self._pruning = graph, weights, pruning
        self._weighted = _weighted_graph(graph, weights, topology)
        arc_count, node_count = len(graph.graph.arcs), len(graph.graph.final)
        self._most_links = min(LINKS_BEFORE_PRUNING, _LINKS_PER_ARC * (arc_count + 1))
        # A frame adds at most a link for each arc, and finishing adds one for each node too.
        self._spare_links = arc_count + node_count
        self._state = _initial_state(graph, pruning.beam, self._most_links + self._spare_links)
        self._is_finished = False

    @property
    def frames_decoded(self) -> int:
        return int(self._state.counts[FRAMES])

    @property
    def active_hmms(self) -> int:
        return int(self._state.counts[ACTIVE])

    def advance(self, scores: Decodable, most_frames: int | None = None) -> None:
        self._require_unfinished()
        end = scores.frames_ready
        if most_frames is not None:
            end = min(end, self.frames_decoded + most_frames)
        while (start := self.frames_decoded) < end:
            if isinstance(scores, GaussianDecodable):
                block = np.empty((end - start, 0), np.float32)
                on_demand = scores.on_demand(self._graph.pdfs)
            else:
                block = _checked_block(scores, start, end, self._graph.pdfs)
                on_demand = NO_GAUSSIANS
            while len(block):
                done = decode_frames(
                    self._weighted, self._state, self._pruning, block, on_demand, self._most_links
                )
                block = block[done:]
                if self._state.counts[LINKS] >= self._most_links:
                    self._make_room()

    def best_partial_path(self) -> Lattice | None:
        self._require_unfinished()
        tokens = self._state.tokens[: self.active_hmms]
        if not np.isfinite(tokens["cost"]).any():
            return None
        row, hmm_state = np.unravel_index(tokens["cost"].argmin(), tokens.shape)
        token, arc = tokens[row, hmm_state], self._state.active[row]["arc"]
        path = partial_path(
            self._raw_lattice(), token["origin"], arc, token["cost"], self.frames_decoded
        )
        return as_lattice(path, self._graph, self._weights)

    def finish(self) -> Lattice | None:
        if (raw := self.finish_raw()) is None:
            return None
        self._prune(np.array([len(raw.nodes) - 1], np.int32))
        return as_lattice(self._raw_lattice(), self._graph, self._weights)

    def finish_raw(self) -> RawLattice | None:
        """Finish without pruning, for a caller that only traces back from the last node."""
        self._require_unfinished()
        self._is_finished = True
        beam = self._pruning.lattice_beam
        if self.frames_decoded and end_paths(self._weighted, self._state, beam):
            return self._raw_lattice()
        return None

    def _raw_lattice(self) -> RawLattice:
        state = self._state
        return RawLattice(state.nodes[: state.counts[NODES]], state.links[: state.counts[LINKS]])

    def _prune(self, frontier: Array) -> None:
        counts, beam = self._state.counts, self._pruning.lattice_beam
        counts[NODES], counts[LINKS] = prune_in_place(self._raw_lattice(), frontier, beam)
        counts[FIRST_NEW_NODE] = counts[NODES]

    def _make_room(self) -> None:
        """Prune the raw lattice back from the active tokens, and let it grow to twice that size."""
        origins = self._state.tokens["origin"][: self.active_hmms]
        frontier = origins.flatten()
        self._prune(frontier)
        origins[:] = frontier.reshape(origins.shape)
        self._most_links = max(self._most_links, 2 * int(self._state.counts[LINKS]))
        needed = self._most_links + self._spare_links
        if needed > len(self._state.links):
            old, larger = self._raw_lattice(), _empty_lattice(2 * needed)
            larger.nodes[: len(old.nodes)] = old.nodes
            larger.links[: len(old.links)] = old.links
            self._state = self._state._replace(nodes=larger.nodes, links=larger.links)

    def _require_unfinished(self) -> None:
        if self._is_finished:
            raise SonorantError("This search has finished. Start another for the next utterance.")


def _checked_block(scores: Decodable, start: int, end: int, pdfs: Array) -> Array:
    """Return the next scores. A kernel would read past the end of an array of the wrong shape."""
    block = np.ascontiguousarray(scores.log_scores(start, end, pdfs), np.float32)
    if block.shape[1:] != (len(pdfs),) or not 0 < len(block) <= end - start:
        raise SonorantError(
            f"The scores from frame {start} have the shape {block.shape}. Give 1 to {end - start} "
            f"rows, with a column for each of the {len(pdfs)} pdfs that were asked for."
        )
    return block


def _weighted_graph(
    search: SearchGraph, weights: Weights, topology: Topology | None
) -> WeightedGraph:
    if search.transitions is not None:
        hmms, costs = search.transitions, search.transitions.costs
        topologies = np.arange(len(search.phones), dtype=np.int32)
    elif topology is not None:
        hmms, costs = topology, weights.acoustic_scale * topology.costs
        topologies = search.phones // WORD_POSITIONS
    else:
        raise SonorantError("This graph has no transitions of its own. Give the model's topology.")
    return WeightedGraph(
        first_arc=search.graph.first_arc,
        arcs=search.graph.arcs,
        depths=search.depths,
        final=search.graph.final,
        columns=search.columns,
        by_cost=search.by_cost,
        topologies=topologies,
        sizes=hmms.sizes,
        is_chain=hmms.is_chain,
        transition_costs=costs,
        acoustic_scale=weights.acoustic_scale,
        word_penalty=float(weights.word_penalty),
    )


def _initial_state(search: SearchGraph, beam: float, links: int) -> SearchState:
    """Reserve room for every arc to be active. Pages that are never touched cost nothing."""
    arc_count, hmm_size = len(search.graph.arcs), search.columns.shape[1]
    lattice = _empty_lattice(links)
    state = SearchState(
        active=np.empty(arc_count, ACTIVE_HMM),
        tokens=np.empty((arc_count, hmm_size), TOKEN),
        row_of_arc=np.empty(arc_count, np.uint32),
        nodes=lattice.nodes,
        newest_node=np.empty(len(search.graph.final) + 1, np.uint32),
        links=lattice.links,
        counts=np.zeros(FRAMES + 1, np.int64),
        limits=np.array([beam, np.inf]),
        emission_costs=np.full(len(search.pdfs), 0.0),
        old_tokens=np.empty(hmm_size, TOKEN),
        histogram=np.empty(HISTOGRAM_BINS + 1, np.int64),
    )
    state.nodes[0] = (0.0, search.graph.start, 0, -1, 0)
    state.counts[NODES] = 1
    return state


def _empty_lattice(links: int) -> RawLattice:
    """Every node but the start comes with a link."""
    return RawLattice(np.empty(links + 1, LATTICE_NODE), np.empty(links, RAW_LINK))
