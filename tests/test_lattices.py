"""Pruning, posteriors, oracles and rescoring, against lists of every path."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonorant.data.alignment import word_spans
from sonorant.data.lattice import Weights
from sonorant.lattices.hmm_states import with_acoustic_scores
from sonorant.lattices.oracle import oracle_errors
from sonorant.lattices.paths import pruned
from sonorant.lattices.posteriors import word_links
from sonorant_decoder.decoder import BeamDecoder
from sonorant_decoder.kneser_ney import KneserNey
from sonorant_systems.lm_rescoring import LanguageSwap
from test_decoder import LEXICON, WORDS, triphones

SEEDS, WEIGHTS = st.integers(0, 10**6), Weights(1.0, 0.3)


def random_lm(random, order):
    text = [random.choice(list(WORDS), random.integers(1, 5)).tolist() for _ in range(12)]
    return KneserNey(order).train(text, LEXICON.words)


def searched(seed):
    random, model, decoder = np.random.default_rng(seed), triphones(), BeamDecoder(30, 5)
    lm, frames = random_lm(random, 2), 2 * random.normal(size=(5, 16))
    return decoder.search(decoder.language_graph(lm, LEXICON, model), model, frames, WEIGHTS), lm


def every_path(lattice, weights=WEIGHTS):
    """Return the cost, the words and the links of each path, best first."""
    ways = defaultdict(list, {0: [[]]})
    for n, link in enumerate(lattice.links):
        ways[link["target"]] += [[*way, n] for way in ways[link["source"]]]
    costs, words = lattice.costs(weights), lattice.links["word"]
    paths = ways[len(lattice.times) - 1]
    return sorted((costs[p].sum(), tuple(w for w in words[p].tolist() if w >= 0), p) for p in paths)


def distance(reference, hypothesis):
    if not reference or not hypothesis:
        return len(reference) + len(hypothesis)
    gaps = distance(reference[1:], hypothesis), distance(reference, hypothesis[1:])
    return min(
        distance(reference[1:], hypothesis[1:]) + (reference[0] != hypothesis[0]), 1 + min(gaps)
    )


@given(SEEDS)
def test_new_acoustic_scores_are_those_that_a_search_of_the_new_frames_gives(seed):
    random, model, decoder = np.random.default_rng(seed), triphones(), BeamDecoder(30, 5)
    graph = decoder.language_graph(random_lm(random, 2), LEXICON, model)
    frames = 2 * random.normal(size=(9, 16))
    lattice = decoder.search(graph, model, frames, WEIGHTS)
    stale = with_acoustic_scores(lattice, model, frames + 1)
    rescored = with_acoustic_scores(stale, model, frames)
    cost, _, links = every_path(lattice)[0]
    assert stale.costs(WEIGHTS)[links].sum() != pytest.approx(cost, abs=1e-3)
    assert every_path(rescored)[0][0] == pytest.approx(cost, abs=1e-3)


@given(SEEDS, st.floats(0, 4))
def test_pruning_keeps_just_the_links_of_good_paths(seed, beam):
    lattice, _ = searched(seed)
    paths = every_path(lattice)
    good = {n for cost, _, links in paths if cost <= paths[0][0] + beam + 1e-6 for n in links}
    near = pruned(lattice, WEIGHTS, beam)
    np.testing.assert_array_equal(near.segments, lattice.segments[sorted(good)])
    assert every_path(near)[0][:2] == paths[0][:2]


@given(SEEDS, st.lists(st.integers(0, 5), max_size=4))
def test_the_oracle_is_the_nearest_path(seed, reference):
    lattice, _ = searched(seed)
    strings = {words for _, words, _ in every_path(lattice)}
    assert oracle_errors(lattice, reference) == min(distance(reference, words) for words in strings)


@given(SEEDS)
def test_each_words_posterior_and_frames(seed):
    lattice, _ = searched(seed)
    shares, spans, paths = defaultdict(float), {}, every_path(lattice)
    for cost, _, links in paths:
        named = [n for n in links if lattice.links["word"][n] >= 0]
        segments = lattice.segments[links]
        for n, span in zip(named, word_spans(segments[segments[:, 0] >= 0]), strict=True):
            shares[n] += np.exp(-cost) / sum(np.exp(-path[0]) for path in paths)
            spans.setdefault(n, span)
    result = word_links(lattice, WEIGHTS)
    np.testing.assert_allclose(result.posteriors, [shares[n] for n in sorted(shares)], atol=1e-6)
    assert result.spans.tolist() == [spans[n].tolist() for n in sorted(spans)]


@given(SEEDS, st.integers(1, 4))
def test_a_larger_model_changes_each_path_by_its_own_score(seed, order):
    lattice, old = searched(seed)
    new = random_lm(np.random.default_rng(seed + 1), order)

    def gain(words):
        spelt = [LEXICON.words[n] for n in words]
        return new.log_probability(spelt) - old.log_probability(spelt)

    expected = sorted(cost - gain(words) for cost, words, _ in every_path(lattice))
    swapped = LanguageSwap(LEXICON.words, old, new).apply(lattice, WEIGHTS, 1e4)
    assert [path[0] for path in every_path(swapped)] == pytest.approx(expected, abs=1e-3)
    narrow = LanguageSwap(LEXICON.words, old, old).apply(lattice, WEIGHTS, 1.0)
    assert every_path(narrow)[0][0] == pytest.approx(every_path(lattice)[0][0], abs=1e-3)
