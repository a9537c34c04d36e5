"""Segment vectors, their classifiers, posteriors and rescoring."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logsumexp

from sonorant import registry
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.lattice import NBest
from sonorant.data.phones import SINGLE, WORD_POSITIONS
from sonorant.gmm import GmmHmm, Mixtures
from sonorant_hmm.fisher import frame_scores
from sonorant_svm.calibration import Sigmoid, Sigmoids, Softmax
from sonorant_svm.segments import Regions
from sonorant_systems.examples import Examples, balanced_sample, wrong_spans
from sonorant_systems.rescorer import SegmentRescorer
from sonorant_systems.resegmentation import SHIFTS, moved_boundaries

RANDOM = np.random.default_rng(0)


def blobs(count, spread=0.25):
    random = np.random.default_rng(1)
    classes = random.integers(3, size=count)
    return np.float32(np.eye(3)[classes] + spread * random.normal(size=(count, 3))), classes


@given(st.integers(0, 20), st.integers(1, 20))
def test_regions_are_the_means_of_tenths_of_frames(start, length):
    frames = RANDOM.normal(size=(40, 2))
    tenths = frames[start : start + length].repeat(10, axis=0)
    means = [part.mean(axis=0) for part in np.split(tenths, [3 * length, 7 * length])]
    found = Regions(context=0).describe(frames, np.array([[start, start + length]]), None)
    np.testing.assert_allclose(found[0], [*np.concatenate(means), np.log(length)], atol=1e-5)


def test_context_repeats_the_edge_of_the_utterance():
    found = Regions(context=2).describe(np.arange(5.0)[:, None], np.array([[1, 2]]), None)
    assert found.tolist() == [[0, 1, 1, 1, 2.5, 0]]


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_our_classifiers_equal_scikit_learns(workspace, kernel):
    vectors, classes = blobs(1500, 0.5)
    classes[::10] = -1
    options = {"kernel": kernel, "gamma": 0.7, "C": 4.0, "tolerance": 1e-3}
    made = (registry.create("classifier", name, **options) for name in ("svc", "libsvm"))
    ours, theirs = (made.fit(vectors, classes, 4, workspace).scores(vectors) for made in made)
    assert np.isclose(ours, theirs, atol=0.02, rtol=0.01).mean() > 0.998
    assert (ours[:, 3] < 0).all()


@pytest.mark.parametrize("count", [255, 256, 600])
def test_pairs_allow_classes_without_examples(workspace, count):
    vectors, classes = blobs(count, 0.1)
    trained = registry.create("classifier", "svc-pairs").fit(vectors, classes, 5, workspace)
    np.testing.assert_array_equal(trained.scores(vectors).argmax(axis=1), classes)


def test_scaling_within_classes_equalises_their_spreads():
    vectors, classes = blobs(600)
    vectors = np.column_stack([vectors, 9 * RANDOM.normal(size=600), np.ones(600)])
    classifier = registry.create("classifier", "svc", within_classes=True)
    scaled = classifier.scaled(vectors, classes)[2]
    means = np.array([scaled[classes == n].mean(axis=0) for n in range(3)])
    spreads = (scaled - means[classes]).std(axis=0)
    np.testing.assert_allclose(spreads, [spreads[0]] * 4 + [0], atol=1e-5)
    assert scaled.var(axis=0).sum() == pytest.approx(4 / 5)  # as with plain standardising


def test_the_clean_up_drops_flipped_labels_and_support_vectors(workspace):
    vectors, classes = blobs(1500, 0.2)
    flipped = np.arange(1500) % 25 == 0
    noisy = (classes + flipped) % 3
    plain, cleaned = (
        registry.create("classifier", "svc", C=10, clean_up=passes).fit(
            vectors, noisy, 3, workspace
        )
        for passes in (0, 3)
    )
    assert np.mean((cleaned.doubts > 0) == flipped) > 0.995
    assert len(cleaned.machine.vectors) < len(plain.machine.vectors) / 3


def test_calibrators_recover_the_curves_behind_their_data():
    scores = RANDOM.normal(size=(20_000, 1))
    classes = np.where(RANDOM.random(20_000) < expit(3 * scores[:, 0] - 1), 0, -1)
    for calibrator in (Sigmoid(), Softmax()):
        found = np.exp(calibrator.fit(scores, classes).log_posteriors(scores))
        np.testing.assert_allclose(found, expit(3 * scores - 1), atol=0.02)


def test_fisher_scores_are_the_gradient_of_the_log_likelihood():
    topology, frame = Topology.left_to_right(2, 1), RANDOM.normal(size=(1, 2))
    means, variances = RANDOM.normal(size=(4, 2)), RANDOM.uniform(0.5, 2, (4, 2))

    def mixtures(point):
        return Mixtures(
            np.array([0, 2, 4]), np.exp(point[:2]).repeat(2), means + point[2:], variances
        )

    steps = 0.01 * np.eye(4)
    slopes = [
        logsumexp(mixtures(s).log_densities(frame)) - logsumexp(mixtures(-s).log_densities(frame))
        for s in steps
    ]
    model = GmmHmm(topology, ContextTree.untied(topology), mixtures(np.zeros(4)))
    np.testing.assert_allclose(frame_scores(frame, model)[0], np.array(slopes) / 0.02, atol=1e-3)


def test_both_segmentations_score_as_defined():
    class Durations:
        def scores(self, vectors):
            return np.exp(vectors[:, -1:]) * [0, 0, 1, -1]

    a, b = 2 * WORD_POSITIONS + SINGLE, 3 * WORD_POSITIONS + SINGLE
    segments = np.array([[a, 0, 1], [b, 1, 4], [b, 0, 2], [a, 2, 4], [a, 0, 4]])
    nbest = NBest((("a", "b"), ("b", "a"), ("a",)), {}, segments, np.array([0, 2, 4, 5]))
    parts = Regions(), None, Durations(), Sigmoids(np.ones(4), np.zeros(4)), np.zeros(4)
    for segmentation, logits in {
        "own": [[1, -3], [-2, 2], [4]],
        "first": [[1, -3], [-1, 3]],
    }.items():
        rescored = SegmentRescorer(*parts, segmentation).rescore(np.zeros((4, 1)), nbest)
        expected = [np.log(expit(row)).sum() for row in logits]
        np.testing.assert_allclose(rescored.scores["svm"], expected, atol=1e-5)


@given(st.integers(0, 1000))
def test_moved_boundaries_equal_brute_force(seed):
    table, edges = np.random.default_rng(seed).normal(size=(4, 13, 13)), np.array([0, 3, 5, 9, 12])

    def cut(at):
        return np.column_stack([range(4), at[:-1], at[1:]])

    def score(segments):
        return table[tuple(segments.T)]

    options = (edges + np.array([0, *shifts, 0]) for shifts in product(SHIFTS, repeat=3))
    best = max((cut(at) for at in options if (np.diff(at) > 0).all()), key=lambda s: score(s).sum())
    np.testing.assert_array_equal(moved_boundaries(cut(edges), score), best)


def test_wrong_spans_overlap_no_true_one():
    truth, proposed = np.array([[0, 10], [10, 20]]), np.array([[0, 9], [5, 15], [5, 15], [0, 20]])
    assert wrong_spans(truth, proposed).tolist() == [[0, 20], [5, 15]]


def test_samples_are_bounded_and_keep_rare_classes():
    classes = np.repeat([0, 1, 2], [90, 9, 1])
    parts = (Examples(np.zeros((100, 1)), classes, RANDOM.random(100)) for _ in range(50))
    sample, seen = balanced_sample(parts, 450)
    assert np.bincount(sample.classes).tolist() == [200, 200, 50]
    assert seen.tolist() == [0, 4500, 450, 50]
