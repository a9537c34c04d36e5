"""The search against an exact decoder and hmmlearn, and compiled graphs against their parts."""

from dataclasses import dataclass

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM
from hypothesis import example, given
from hypothesis import strategies as st

from exact import lattice_costs, string_costs
from sonorant import SonorantError
from sonorant.data.alignment import word_spans
from sonorant.data.graph import EPSILON, Graph, make_arcs
from sonorant.data.hmm import LEAF, LEFT, RIGHT, ContextTree, Topology
from sonorant.data.lattice import Weights
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.phones import WORD_POSITIONS
from sonorant.gmm import GmmHmm, Mixtures
from sonorant_decoder import decodable, hclg, search
from sonorant_decoder import decoder as plugin
from sonorant_decoder.context import search_graph
from sonorant_decoder.decoder import BeamDecoder
from sonorant_decoder.kneser_ney import KneserNey

SEEDS = st.integers(0, 10**6)
WIDE = BeamDecoder(beam=1e4, lattice_beam=1e4, align_beam=1e4)
WORDS = {"a": "x", "b": "y", "ab": "x y", "bee": "y", "ba": "y x"}
LEXICON = Lexicon.build(Pronunciation(word, tuple(p.split())) for word, p in WORDS.items())


@dataclass
class GivenScores:
    """An acoustic model whose frames are its log scores."""

    topology: Topology
    tree: ContextTree = None
    context: int = 0

    def log_scores(self, frames, states):
        return np.ascontiguousarray(frames[:, states], np.float32)


def random_task(random, rigid, nodes=5, arcs=12, phones=3, hmm_size=2):
    """Return a graph with loops and epsilon arcs, and HMMs that may skip and go back or not."""
    transitions = random.random((phones, hmm_size, hmm_size + 1)) * (
        random.random((phones, hmm_size, 1)) + 1
    )
    transitions[:, :, :-1] *= random.random((phones, hmm_size, hmm_size)) < 0.7
    transitions *= np.eye(hmm_size, hmm_size + 1, 1) if rigid else 1
    transitions += 0.1 * np.eye(hmm_size, hmm_size + 1, 1)
    topology = Topology(
        np.full(phones, hmm_size, np.int32), transitions / transitions.sum(2, keepdims=True)
    )
    sources, targets = random.integers(nodes, size=(2, arcs))
    is_epsilon = (sources < targets) & (random.random(arcs) < 0.5)
    labels = np.where(is_epsilon, EPSILON, random.integers(phones, size=arcs))
    made = make_arcs(labels, random.integers(-1, 3, arcs), 3 * random.random(arcs), targets)
    final = np.where(random.random(nodes) < 0.5, random.random(nodes), np.inf)
    states = random.integers(6, size=(phones, hmm_size)).astype(np.int32)
    hmms = np.arange(phones, dtype=np.int32) * WORD_POSITIONS
    return search_graph(Graph.from_arcs(sources, made, final), hmms, states), GivenScores(topology)


def triphones(rigid=False):
    """Return one-state phones whose pdf depends on whether each neighbour is x.

    Rigid ones last exactly one frame.
    """
    count = len(LEXICON.phones)
    nodes = []
    for phone in range(count):
        n = len(nodes)
        asks = phone > 1
        nodes += [(LEFT, 0, n + 1, n + 1 + asks), (RIGHT, 0, n + 3, n + 3 + asks)]
        nodes += [(RIGHT, 0, n + 5, n + 6), *((LEAF, 4 * phone + k, 0, 0) for k in range(4))]
    is_x = (np.arange(count * WORD_POSITIONS) // WORD_POSITIONS == LEXICON.phones.index("x"))[None]
    tree = ContextTree(np.arange(count, dtype=np.int32) * 7, np.array(nodes, np.int32), is_x)
    topology = Topology.left_to_right(count, 1)
    one_frame = Topology(topology.sizes, np.tile([[[0.0, 1.0]]], (count, 1, 1)))
    return GivenScores(one_frame if rigid else topology, tree)


def assert_word_pair_list(nbest, count, graph, model, frames, weights):
    """Check every rank against the paths that the word-pair approximation must and may keep.

    The two sets differ only in paths that tie for an arc, of which the search keeps one.
    """
    scores, costs = model.log_scores(frames, graph.pdfs), -nbest.totals(weights)
    must, may = (
        lattice_costs(graph, model.topology, scores, weights, count, with_ties)
        for with_ties in (False, True)
    )
    assert len(must) <= len(costs) <= len(may)
    assert (costs[: len(must)] < np.array(must) + 1e-3).all()
    assert (costs > np.array(may[: len(costs)]) - 1e-3).all()


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("rigid", [False, True])
def test_search_equals_the_exact_decoder_on_random_graphs(seed, rigid):
    """The best path is always exact. So is the whole list, where HMMs have one length."""
    random = np.random.default_rng(seed)
    (graph, model), weights = random_task(random, rigid), Weights(2.0, random.normal())
    frames = np.float32(3 * random.normal(size=(random.integers(1, 5) * (1 + rigid), 6)))
    exact = string_costs(graph, model.topology, model.log_scores(frames, graph.pdfs), weights)
    lattice = WIDE.search(graph, model, frames, weights)
    assert (lattice is None) == (not exact)
    if lattice:
        nbest = WIDE.nbest(lattice, LEXICON, weights, 10)
        assert len(set(nbest.words)) == len(nbest)
        costs = -nbest.totals(weights)
        count = 10 if rigid else 1
        np.testing.assert_allclose(costs[:count], sorted(exact.values())[:count], atol=1e-3)
        least = [exact[tuple(LEXICON.encode(words).tolist())] for words in nbest.words]
        np.testing.assert_allclose(costs[:count], least[:count], atol=1e-3)
        assert (costs > np.array(least) - 1e-3).all()
        assert_word_pair_list(nbest, 10, graph, model, frames, weights)


@given(SEEDS, st.booleans())
@example(6607, False)  # Backing off before and after the first word must stay two paths.
def test_a_compiled_graph_scores_as_its_transcripts_and_lm_do(seed, rigid):
    random, model, weights = np.random.default_rng(seed), triphones(rigid), Weights(1.0)
    text = [random.choice(list(WORDS), random.integers(1, 4)).tolist() for _ in range(8)]
    lm, frames = KneserNey(2).train(text, LEXICON.words), 2 * random.normal(size=(6, 16))
    graph = WIDE.language_graph(lm, LEXICON, model)
    nbest = WIDE.nbest(WIDE.search(graph, model, frames, weights), LEXICON, weights, 5)
    assert_word_pair_list(nbest, 5, graph, model, frames, weights)
    for n, (words, total) in enumerate(zip(nbest.words, nbest.totals(weights), strict=True)):
        forced = WIDE.transcript_graph(LEXICON.encode(words), LEXICON, model)
        scores = model.log_scores(frames, forced.pdfs)
        (cost,) = string_costs(forced, model.topology, scores, weights).values()
        excess = total - (lm.log_probability(words) - cost)
        assert excess < 0.01
        if rigid or n == 0:
            assert excess > -0.01
        assert len(word_spans(nbest.segments_of(n))) == len(words)


def test_context_crosses_words():
    model, frames = triphones(), np.zeros((2, 16))
    graph = WIDE.transcript_graph(LEXICON.encode(["a", "b"]), LEXICON, model)
    x, y = (4 * LEXICON.phones.index(phone) for phone in "xy")
    frames[1, y + 2], frames[0, x] = 5, 2  # y after x, and x between others
    best = WIDE.nbest(WIDE.search(graph, model, frames, Weights()), LEXICON, Weights(), 1)
    assert best.scores["acoustic"][0] == pytest.approx(7 + 2 * np.log(0.25), abs=1e-3)


@given(SEEDS)
def test_likelihoods_and_viterbi_equal_hmmlearns(seed):
    random, hmm_size, size = np.random.default_rng(seed), 4, 3
    oracle = GMMHMM(hmm_size, n_mix=2)
    oracle.startprob_, oracle.transmat_ = (
        np.eye(hmm_size)[0],
        random.dirichlet(np.ones(hmm_size), hmm_size),
    )
    oracle.weights_ = random.dirichlet(np.ones(2), hmm_size)
    oracle.means_, oracle.covars_ = (
        random.normal(size=(hmm_size, 2, size)),
        random.uniform(0.3, 2, (hmm_size, 2, size)),
    )
    frames = oracle.sample(40, seed)[0]
    # hmmlearn may end in any state, so each of ours leaves with the same chance.
    transitions = np.hstack([oracle.transmat_ / 2, np.full((hmm_size, 1), 0.5)])
    topology = Topology(np.array([hmm_size], np.int32), transitions[None])
    gaussians = oracle.means_.reshape(-1, size), oracle.covars_.reshape(-1, size)
    mixtures = Mixtures(2 * np.arange(hmm_size + 1), oracle.weights_.ravel(), *gaussians)
    model, states = GmmHmm(topology, ContextTree.untied(topology), mixtures), np.arange(hmm_size)
    expected = oracle._compute_log_likelihood(frames)
    np.testing.assert_allclose(model.log_scores(frames, states), expected, atol=1e-4)
    one_arc = Graph.from_arcs(
        np.array([0]), make_arcs(0, 0, 0, np.array([1])), np.array([np.inf, 0])
    )
    graph = search_graph(one_arc, np.zeros(1, np.int32), states[None].astype(np.int32))
    score, path = oracle.decode(frames)
    assert WIDE.align(graph, model, frames).hmm_states.tolist() == path.tolist()
    best = WIDE.nbest(WIDE.search(graph, model, frames, Weights()), LEXICON, Weights(), 1)
    assert best.scores["acoustic"][0] == pytest.approx(score + 40 * np.log(0.5), abs=1e-2)


def test_alignment_widens_its_beam_and_knows_when_nothing_fits():
    model = triphones()
    graph = WIDE.transcript_graph(LEXICON.encode(["ab", "ba"]), LEXICON, model)
    frames = np.full((6, 16), -1e4)
    frames[:, 0] = 0  # only silence fits
    assert len(word_spans(BeamDecoder().align(graph, model, frames).segments)) == 2
    assert BeamDecoder().align(graph, model, frames[:3]) is None


@given(SEEDS, st.booleans())
def test_short_blocks_and_frequent_pruning_change_nothing(seed, forced):
    random, model, decoder = np.random.default_rng(seed), triphones(), BeamDecoder(12, 4)
    words = random.choice(list(WORDS), 20).tolist()
    lm, frames = KneserNey(2).train([words], LEXICON.words), 20 * random.normal(size=(90, 16))
    graph = decoder.language_graph(lm, LEXICON, model)
    graph = decoder.transcript_graph(LEXICON.encode(words), LEXICON, model) if forced else graph

    def results():
        lattice = decoder.search(graph, model, frames, Weights())
        return lattice.links.tolist(), decoder.align(graph, model, frames).segments.tolist()

    usual = results()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "LINKS_BEFORE_PRUNING", 8)
        patch.setattr(decodable, "BLOCK_FRAMES", 7)
        patch.setattr(plugin, "_ALIGNMENT_CACHE_BYTES", 300)
        assert results() == usual


def test_a_graph_that_memory_cannot_hold_is_refused(monkeypatch):
    monkeypatch.setattr(hclg, "available_megabytes", lambda: 0.001)
    with pytest.raises(SonorantError, match="sonorant lm prune"):
        WIDE.language_graph(KneserNey(2).train([list(WORDS)], LEXICON.words), LEXICON, triphones())
