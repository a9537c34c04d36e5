"""Graphs whose arcs are CTC tokens, and their search by the toolkit's decoder.

Each token is an HMM of one state, which lasts as many frames as it likes. A blank is a loop on a
node. Two equal tokens in a row would be read as one, so they need a blank between them.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from sonorant import registry
from sonorant.data import Array, offsets_of
from sonorant.data.graph import EPSILON, Graph, SearchGraph, make_arcs
from sonorant.data.hmm import Topology
from sonorant.data.lattice import Lattice, Weights
from sonorant.interfaces.search import StartsSearches
from sonorant_ctc.alphabet import BLANK


class TokenGraph:
    """A graph that is being built."""

    def __init__(self) -> None:
        self.final: list[float] = []
        self._rows: list[tuple[int, int, int, int, float]] = []

    def node(self, final: float = np.inf, waits: bool = True) -> int:
        """Add a node. If it `waits`, any number of blanks may pass there."""
        number = len(self.final)
        self.final.append(final)
        if waits:
            self.arc(number, number, BLANK)
        return number

    def arc(
        self, source: int, target: int, token: int, cost: float = 0.0, word: int = EPSILON
    ) -> None:
        self._rows.append((source, target, token, word, cost))

    def compiled(self, column_count: int, start: int, token_count: int) -> SearchGraph:
        """The first `token_count` columns of the scores are tokens. Any others may repeat."""
        table = np.array(self._rows)
        sources, targets, tokens, words = table[:, :4].astype(np.int64).T
        arcs, final = make_arcs(tokens, words, table[:, 4], targets), np.array(self.final)
        graph = Graph.from_arcs(sources, arcs, final, start)
        graph = _with_blanks_between_repeats(graph, token_count)
        labels = np.arange(column_count, dtype=np.int32)
        free = Topology(np.ones(column_count, np.int32), np.ones((column_count, 1, 2)))
        return SearchGraph(graph, labels, labels[:, None], labels, _depths(graph), transitions=free)


def _with_blanks_between_repeats(graph: Graph, token_count: int) -> Graph:
    """Where a token both enters and leaves a node, lead it into a copy that it cannot leave by.

    The copy's blank leads to the original node. Loops are left as they are.
    """
    sources, arcs = graph.sources, graph.arcs.copy()
    is_step = (arcs["label"] > BLANK) & (arcs["label"] < token_count) & (sources != arcs["target"])
    entering = arcs["target"].astype(np.int64) * token_count + arcs["label"]
    leaving = sources * token_count + arcs["label"]
    is_repeated = is_step & np.isin(entering, leaving[is_step])
    keys, copies = np.unique(entering[is_repeated], return_inverse=True)
    arcs["target"][is_repeated] = len(graph.final) + copies
    originals, barred = np.divmod(keys, token_count)
    counts = np.diff(graph.first_arc)[originals]
    owners = np.repeat(np.arange(len(keys)), counts)
    rows = graph.first_arc[originals][owners] + np.arange(len(owners)) - offsets_of(counts)[owners]
    kept = arcs["label"][rows] != barred[owners]
    return Graph.from_arcs(
        np.append(sources, len(graph.final) + owners[kept]),
        np.append(arcs, arcs[rows[kept]]),
        np.append(graph.final, graph.final[originals]),
        graph.start,
    )


def _depths(graph: Graph) -> Array:
    """Return the longest chain of epsilon arcs into each node. These graphs have short ones."""
    is_epsilon = graph.arcs["label"] == EPSILON
    sources, targets = graph.sources[is_epsilon], graph.arcs["target"][is_epsilon]
    depths = np.zeros(len(graph.final), np.int32)
    while (depths[targets] <= depths[sources]).any():
        np.maximum.at(depths, targets, depths[sources] + 1)
    return depths


@dataclass(frozen=True)
class _Scores:
    """A `Decodable` for these graphs, whose pdfs are all the columns of a matrix in order."""

    matrix: Array

    @property
    def frames_ready(self) -> int:
        return len(self.matrix)

    def log_scores(self, start: int, end: int, pdfs: Array) -> Array:
        return self.matrix[start:end]


@lru_cache(16)
def beam_decoder(beam: float = 1.0, lattice_beam: float = 0.0, max_active: int = 1) -> Any:
    """Return the toolkit's `Decoder`, which `StartsSearches`."""
    return registry.create(
        "decoder", "beam", beam=beam, lattice_beam=lattice_beam, max_active=max_active
    )


def searched(
    decoder: StartsSearches, graph: SearchGraph, weights: Weights, scores: Array
) -> Lattice | None:
    """Return the lattice of (T, tokens) log scores. Its links' labels are tokens."""
    search = decoder.start(graph, weights)
    search.advance(_Scores(scores))
    return search.finish()
