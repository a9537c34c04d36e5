"""The search that starts, advances and finishes, over sources of scores other than a model."""

from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exact import string_costs
from sonorant import SonorantError
from sonorant.data.graph import EPSILON, Graph, make_arcs
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.lattice import Weights
from sonorant.gmm import GmmHmm
from sonorant.interfaces.search import StartsSearches
from sonorant_decoder import search as search_module
from sonorant_decoder.context import search_graph
from sonorant_decoder.decodable import GaussianDecodable, MatrixDecodable
from sonorant_decoder.decoder import BeamDecoder
from sonorant_decoder.kneser_ney import KneserNey
from sonorant_decoder.nbest import best_strings
from test_decoder import LEXICON, SEEDS, WIDE, WORDS, random_task, triphones
from test_kernels import random_mixtures

CHUNKS = st.lists(st.integers(0, 40), max_size=12)


class LiveScores:
    """A source that has only the frames given so far, and gives each of them only once."""

    def __init__(self, width):
        self.unread, self.frames_ready = np.zeros((0, width)), 0

    def accept(self, rows):
        self.unread = np.vstack([self.unread, rows])
        self.frames_ready += len(rows)

    def log_scores(self, start, end, pdfs):
        assert start == self.frames_ready - len(self.unread) and end <= self.frames_ready
        block, self.unread = np.split(self.unread, [end - start])
        return block[:, pdfs]


def contents(lattice):
    return lattice and (lattice.links.tolist(), lattice.times.tolist())


def labelled_graph(sources, labels, words, targets, final):
    """Return a graph in which an arc reads one frame, whose column of scores is the arc's label."""
    columns = np.arange(max(labels) + 1, dtype=np.int32)
    one_frame = Topology(np.ones_like(columns), np.tile([[[0.0, 1.0]]], (len(columns), 1, 1)))
    arcs = make_arcs(np.array(labels), np.array(words), 0, np.array(targets))
    graph = Graph.from_arcs(np.array(sources), arcs, np.array(final))
    return search_graph(graph, columns, columns[:, None], one_frame)


def collapsing_graph(size):
    """Node n has last read label n. Label 0 outputs nothing, and nor does a repeat."""
    sources, labels = zip(*product(range(size), repeat=2), strict=True)
    words = [EPSILON if b in (0, a) else b for a, b in zip(sources, labels, strict=True)]
    return labelled_graph(sources, labels, words, labels, np.zeros(size))


@given(SEEDS, CHUNKS, st.sampled_from([8, 1 << 18]))
def test_any_chunks_give_the_lattice_of_the_whole(seed, sizes, links_before_pruning):
    random, model, decoder = np.random.default_rng(seed), triphones(), BeamDecoder(12, 4, 10)
    lm = KneserNey(2).train([random.choice(list(WORDS), 20).tolist()], LEXICON.words)
    graph, frames = decoder.language_graph(lm, LEXICON, model), 20 * random.normal(size=(90, 16))
    whole = decoder.search(graph, model, frames, Weights())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search_module, "LINKS_BEFORE_PRUNING", links_before_pruning)
        search, live = decoder.start(graph, Weights(), model.topology), LiveScores(16)
    for chunk in np.split(frames, np.cumsum(sizes, dtype=int)):
        live.accept(chunk)
        search.advance(live)
        assert search.frames_decoded == live.frames_ready
        search.best_partial_path()
    assert whole and contents(search.finish()) == contents(whole)


@given(SEEDS, CHUNKS)
def test_scores_on_demand_can_be_read_a_few_frames_at_a_time(seed, sizes):
    random, topology = np.random.default_rng(seed), Topology.left_to_right(len(LEXICON.phones))
    tree = ContextTree.untied(topology)
    model = GmmHmm(topology, tree, random_mixtures(random, tree.state_count, 5))
    graph = WIDE.transcript_graph(LEXICON.encode(["ab", "a"]), LEXICON, model)
    frames = random.normal(size=(70, 5))
    search = WIDE.start(graph, Weights(), topology)
    scores = GaussianDecodable(model.gaussians, frames)
    for size, total in zip(sizes, np.cumsum(sizes), strict=True):
        search.advance(scores, most_frames=size)
        assert search.frames_decoded == min(total, len(frames))
    search.advance(scores)
    assert contents(search.finish()) == contents(WIDE.search(graph, model, frames, Weights()))


@given(SEEDS)
def test_a_matrix_is_searched_over_a_graph_without_phones(seed):
    matrix, weights = np.random.default_rng(seed).normal(size=(5, 3)), Weights(1.0)
    best = {}
    for labels in product(range(3), repeat=len(matrix)):
        words = tuple("-ab"[label] for label, _ in groupby(labels) if label)
        best[words] = max(best.get(words, -np.inf), matrix[range(5), labels].sum())
    assert isinstance(WIDE, StartsSearches)
    search = WIDE.start(collapsing_graph(3), weights)
    search.advance(MatrixDecodable(matrix))
    nbest = best_strings(search.finish(), tuple("-ab"), weights, 100)
    assert dict(zip(nbest.words, nbest.totals(weights), strict=True)) == pytest.approx(
        best, abs=1e-4
    )
    assert nbest.segments_of(0)[:, 0].tolist() == matrix.argmax(axis=1).tolist()


@given(SEEDS)
def test_the_partial_path_is_the_best_of_those_that_need_not_end(seed):
    random, weights = np.random.default_rng(seed), Weights(2.0, 0.5)
    graph, model = random_task(random, rigid=False)
    # If every HMM state could leave for nothing and every node could end, the best whole path
    # would be the best partial one. So the HMMs here do leave for nothing.
    transitions = model.topology.transitions.copy()
    transitions[:, :, -1] = 1
    topology = Topology(model.topology.sizes, transitions)
    open_ended = replace(graph, graph=replace(graph.graph, final=np.zeros(len(graph.depths))))
    matrix, search = (
        np.float32(3 * random.normal(size=(4, 6))),
        WIDE.start(graph, weights, topology),
    )
    assert search.best_partial_path() is None
    for end in range(1, 5):
        search.advance(MatrixDecodable(matrix[:end]))
        exact = string_costs(open_ended, topology, matrix[:end, graph.pdfs], weights)
        path = search.best_partial_path()
        assert (path is None) == (not exact)
        if path:
            words = tuple(word for word in path.links["word"].tolist() if word >= 0)
            assert path.times[-1] == end and path.segments[0, 1] == 0
            assert path.costs(weights).sum() == pytest.approx(min(exact.values()), abs=1e-3)
            assert exact[words] == pytest.approx(min(exact.values()), abs=1e-3)


def test_an_impossible_frame_or_none_at_all_leaves_no_path():
    for matrix in np.zeros((0, 3)), np.array([[0, 0, 0], [-np.inf] * 3, [0, 0, 0]]):
        search = BeamDecoder(max_active=1).start(collapsing_graph(3), Weights(1.0))
        search.advance(MatrixDecodable(matrix))
        assert search.best_partial_path() is None and search.finish() is None


def test_misuse_is_refused():
    search, live = WIDE.start(collapsing_graph(3), Weights()), LiveScores(3)
    live.frames_ready, live.log_scores = 2, lambda *_: np.zeros((2, 4))
    with pytest.raises(SonorantError, match="each of the 3 pdfs"):
        search.advance(live)
    search.finish()
    with pytest.raises(SonorantError, match="has finished"):
        search.advance(live)
    with pytest.raises(SonorantError, match="topology"):
        WIDE.start(replace(collapsing_graph(3), transitions=None), Weights())
    with pytest.raises(SonorantError, match="loop that takes no frames"):
        labelled_graph([0, 1, 1], [EPSILON, EPSILON, 0], [0, 0, 0], [1, 0, 1], [0.0, 0.0])


def test_an_hmm_takes_the_transitions_of_its_case_or_else_of_its_phone():
    plain = Topology.left_to_right(3, 2)
    cases, rows = np.array([[10, 1, 7], [11, 0, 7]]), np.array([[0, 0.9, 0.1], [0.6, 0.4, 0]])
    labels, pdfs = np.array([10, 11, 11]), np.array([[7, 7], [7, 7], [99, 7]])
    expected = plain.transitions[[2, 2, 2]]
    expected[0, 1], expected[1, 0] = rows
    hmms = replace(plain, cases=cases, case_transitions=rows).of_hmms(labels, pdfs)
    np.testing.assert_array_equal(hmms.transitions, expected)
