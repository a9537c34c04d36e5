"""The compiled building blocks, against their definitions and OpenFst."""

import sys
from dataclasses import dataclass

import kaldifst
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import norm

from sonorant import registry
from sonorant.data import offsets_of
from sonorant.data.graph import Graph, make_arcs
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.lattice import Weights
from sonorant.gmm import GmmHmm, Mixtures
from sonorant.numerics import grouped
from sonorant_decoder import hclg
from sonorant_decoder.decoder import BeamDecoder
from sonorant_decoder.minimise import minimised
from sonorant_hmm.mixtures import gaussian_posteriors, sum_powers
from support import call, write
from test_decoder import LEXICON, SEEDS, WORDS


def random_mixtures(random, states, size):
    first = offsets_of(random.integers(1, 9, states))
    shape = first[-1], size
    weights = random.uniform(0.1, 1, first[-1])
    return Mixtures(first, weights, random.normal(size=shape), random.uniform(0.3, 2, shape))


@given(SEEDS, st.integers(1, 20), st.integers(1, 100))
def test_gaussians_equal_their_definition(seed, size, count):
    random = np.random.default_rng(seed)
    mixtures, frames = (
        random_mixtures(random, 4, size),
        random.normal(size=(count, size)).astype("f4"),
    )
    densities = norm.logpdf(frames[:, None], mixtures.means, np.sqrt(mixtures.variances)).sum(
        axis=2
    )
    densities, states = densities + np.log(mixtures.weights), random.integers(4, size=count)
    expected = np.array([logsumexp(densities[:, mixtures.owners == n], axis=1) for n in (3, 0)]).T
    np.testing.assert_allclose(
        mixtures.gaussians.log_likelihoods(frames, [3, 0]), expected, atol=1e-3
    )
    densities[mixtures.owners != states[:, None]] = -np.inf
    shares = np.exp(densities - logsumexp(densities, axis=1, keepdims=True))
    sums = sum_powers(
        frames,
        gaussian_posteriors(mixtures, frames, np.arange(count), states),
        len(mixtures.weights),
    )
    powers = np.hstack([np.ones((count, 1)), frames, frames**2])
    np.testing.assert_allclose(sums, shares.T @ powers, rtol=0.02, atol=0.1)


def test_gaussians_refuse_frames_and_states_that_are_not_theirs():
    gaussians = random_mixtures(np.random.default_rng(0), 4, 3).gaussians
    for width, state in (2, 0), (4, 0), (3, 4), (3, -1):
        with pytest.raises(ValueError, match="Gaussians"):
            gaussians.log_likelihoods(np.zeros((1, width)), np.array([state]))


@dataclass
class Opaque:
    """A model that gives its scores only in blocks."""

    topology: Topology
    tree: ContextTree
    log_scores: object


@given(SEEDS)
def test_scores_on_demand_change_no_path(seed):
    random, topology = np.random.default_rng(seed), Topology.left_to_right(len(LEXICON.phones))
    tree, decoder = ContextTree.untied(topology), BeamDecoder(3, 3, align_beam=2)
    model = GmmHmm(topology, tree, random_mixtures(random, tree.state_count, 5))
    graph = decoder.transcript_graph(LEXICON.encode(random.choice(list(WORDS), 9)), LEXICON, model)
    frames = random.normal(size=(150, 5)).astype(np.float32)

    def results(scorer):
        path, lattice = (
            decoder.align(graph, scorer, frames),
            decoder.search(graph, scorer, frames, Weights()),
        )
        return path.segments.tolist(), path.hmm_states.tolist(), lattice.links.tolist()

    assert results(model) == results(Opaque(topology, tree, model.log_scores))


@given(SEEDS, st.integers(2, 700), st.booleans())
def test_spectra_equal_numpys(seed, length, power):
    samples = np.random.default_rng(seed).normal(0, 1000, length + 16 * 40).astype(np.float32)
    plain = {"window": "rectangular", "preemphasis": 0.0, "remove_dc": False, "power": power}
    analysis = registry.create("features", "fbank", window_ms=length / 16, shift_ms=1.0, **plain)
    frames = np.lib.stride_tricks.sliding_window_view(samples, length)[::16]
    size, edges = analysis.sizes(16000)[2], np.log1p(analysis.edges_hz(16000) / 700)
    mels = np.log1p(np.fft.rfftfreq(size, 1 / 16000) / 700)
    filters = np.array([np.interp(mels, edges[n : n + 3], [0, 1, 0]) for n in range(23)])
    expected = np.abs(np.fft.rfft(frames.astype(float), size)) ** (1 + power) @ filters.T
    found = analysis.analyse(samples, 16000)[0]
    np.testing.assert_allclose(found, expected.clip(1), rtol=1e-3, atol=1e-6 * expected.max())


def walk(graph, labels):
    node, outputs = graph.start, []
    for label in labels:
        arcs = graph.arcs[graph.first_arc[node] : graph.first_arc[node + 1]]
        (arc,) = arcs[arcs["label"] == label]
        node = arc["target"]
        outputs.append((arc["word"], arc["cost"], graph.final[node]))
    return outputs


@given(SEEDS, st.integers(2, 30))
def test_a_minimised_graph_is_as_small_as_openfsts_and_means_the_same(seed, count):
    """Label 0 goes round a ring, so that every node is on a path."""
    random, sources = np.random.default_rng(seed), np.arange(3 * count).repeat(2)
    others = random.integers(count, size=count)[sources[::2] % count]
    others += count * random.integers(3, size=3 * count)
    targets = np.column_stack([(sources[::2] + 1) % (3 * count), others]).ravel()
    words, costs = (np.tile(random.random(2 * count) < 0.1, 3) for _ in range(2))
    arcs = make_arcs(np.arange(6 * count) % 2, words, costs, targets)
    graph = Graph.from_arcs(sources, arcs, np.where(sources[::2] % count, np.inf, 0))
    ours, theirs = minimised(graph, 1e-4), hclg._to_fst(graph)
    kaldifst.minimize_encoded(theirs, delta=1e-4)
    assert len(ours.final) == theirs.num_states <= count
    labels = random.integers(2, size=200)
    assert walk(ours, labels) == walk(graph, labels)


@given(st.lists(st.integers(0, 5)))
def test_grouping_is_a_stable_sort(keys):
    order, edges = grouped(np.array(keys, int), 6)
    assert order.tolist() == sorted(range(len(keys)), key=keys.__getitem__)
    assert np.diff(edges).tolist() == [keys.count(key) for key in range(6)]


def test_a_cached_kernel_follows_a_change_in_one_that_it_calls(tmp_path):
    head = "from sonorant.numerics import kernel\n"
    write(tmp_path / "outer.py", f"{head}from inner import g\n@kernel\ndef f(): return g()\n")
    for value in 1, 22, 22:
        write(tmp_path / "inner.py", f"{head}@kernel\ndef g(): return {value}\n")
        assert (
            call(sys.executable, "-c", "import outer; print(outer.f())", cwd=tmp_path)
            == f"{value}\n"
        )
