"""The parts of acoustic training, on synthetic frames whose truth is known."""

import shutil
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from scipy.special import log_softmax

import sonorant
import support
from sonorant.data.alignment import BatchAlignment
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.hmm import Topology
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.phones import SINGLE, WORD_POSITIONS
from sonorant.interfaces.acoustics import Training
from sonorant_decoder.decoder import BeamDecoder
from sonorant_hmm.fmllr import Fmllr
from sonorant_hmm.projection import LdaMllt
from sonorant_hmm.trainers import Monophones, Triphones
from sonorant_network.perceptron import Perceptron
from sonorant_systems.acoustics import Acoustics
from sonorant_systems.aligner import TranscriptAligner
from sonorant_systems.pronunciations import learnt_lexicon
from support import write

SOUNDS = {"SIL": [0, 0, 0], "a": [6, 0, 0], "b": [0, 6, 0], "c": [0, 0, 6], "d": [-5, -5, 0]}
ENTRIES = [*(Pronunciation(p, (p,)) for p in "abcd"), Pronunciation("d", ("c", "a", "b"))]
LEXICON = Lexicon.build([*ENTRIES, Pronunciation("unheard", ("z",))])


def synthetic_batch(seed):
    """Return utterances in which b is raised after a, and the phone of each frame."""
    random, utterances, frames, truth = np.random.default_rng(seed), [], [], []
    for n in range(40):
        words = random.permutation(list("abcd"))[:3].tolist()
        phones = ["SIL", *words[:2], *["SIL"] * (n % 2), words[2], "SIL"]
        means = np.array([SOUNDS[phone] for phone in phones], float)
        means[1:, 2] += [3 * (pair == ("a", "b")) for pair in pairwise(phones)]
        lengths = random.integers(5, 10, len(phones))
        frames.append(np.float32(random.normal(means.repeat(lengths, axis=0), 0.5)))
        truth += np.repeat([LEXICON.phones.index(phone) for phone in phones], lengths).tolist()
        utterances.append(Utterance(f"{seed}-{n}", str(seed), "", tuple(words)))
    return Batch.join(utterances, frames, 0.01), np.array(truth)


@pytest.fixture
def trained(workspace):
    aligner, batches = (
        TranscriptAligner(BeamDecoder(), LEXICON, workspace),
        [synthetic_batch(n)[0] for n in range(4)],
    )
    model = Monophones(gaussians=30).train(Training(batches, aligner, workspace))
    return Training(batches, aligner, workspace, model, aligner.align(model, batches))


def test_a_flat_start_finds_phones_and_optional_pauses(trained):
    batch, truth = synthetic_batch(9)
    (alignment,) = trained.aligner.align(trained.previous, [batch])
    assert np.mean(alignment.labels // WORD_POSITIONS == truth) > 0.99
    every_state = np.arange(trained.previous.tree.state_count)
    assert np.isfinite(trained.previous.log_scores(batch.frames, every_state)).all()


def test_another_topology_is_trained_and_keeps_its_shape(trained):
    class SkippingMonophones(Monophones):
        def topology(self, phone_count, hmm_size):
            chain = Topology.left_to_right(phone_count, hmm_size)
            transitions = chain.transitions + 0.25 * np.eye(hmm_size, hmm_size + 1, 2)
            return Topology(chain.sizes, transitions / transitions.sum(axis=2, keepdims=True))

    model = SkippingMonophones(gaussians=30).train(trained)
    assert (model.topology.transitions[2:, 0, 2] > 0).all()
    assert (model.topology.transitions[2:, 2, 0] == 0).all()
    batch, truth = synthetic_batch(9)
    (alignment,) = trained.aligner.align(model, [batch])
    assert np.mean(alignment.labels // WORD_POSITIONS == truth) > 0.99


def test_the_tree_finds_the_context_that_matters(trained):
    model = Triphones(states=trained.previous.tree.state_count + 3, state_frames=20).train(trained)
    a, b, c, d = (LEXICON.phones.index(phone) * WORD_POSITIONS + SINGLE for phone in "abcd")
    after_a, after_c, after_d = model.tree.states(np.array([[a, b, c], [c, b, a], [d, b, c]]), 3)
    assert (after_c == after_d).all() and (after_a != after_c).sum() >= 2


def test_unused_pronunciations_become_unlikely(trained, workspace):
    acoustics = Acoustics((), trained.previous)
    learnt = learnt_lexicon(
        TranscriptAligner(BeamDecoder(), LEXICON, workspace), trained.batches, acoustics
    )
    used, unused = (entry.probability for entry in learnt.entries() if entry.word == "d")
    assert used == 1 and unused < 0.01


def test_fmllr_undoes_an_affine_distortion_and_backs_off(trained):
    batch, alignment = trained.batches[0], trained.alignments[0]
    mixing = np.eye(3) + 0.2 * np.random.default_rng(0).normal(size=(3, 3))
    distorted = batch.with_frames(batch.frames @ mixing + 1)
    adapted = Fmllr(prior_frames=0.1).adapt(trained.previous, distorted, alignment, batch)
    assert (
        abs(adapted.frames - batch.frames).mean()
        < 0.1
        < 1
        < abs(distorted.frames - batch.frames).mean()
    )
    unheard = BatchAlignment.join([None] * 40, batch.offsets)
    unmoved = Fmllr().adapt(trained.previous, distorted, unheard, distorted)
    np.testing.assert_allclose(unmoved.frames, distorted.frames, atol=1e-3)
    assert (
        Fmllr().has_enough(batch, alignment).all() and not Fmllr().has_enough(batch, unheard).any()
    )


def test_lda_ignores_loud_dimensions_that_tell_nothing(trained):
    random = np.random.default_rng(0)
    noisy = [
        b.with_frames(np.hstack([b.frames, random.normal(0, 9, b.frames.shape)]))
        for b in trained.batches
    ]
    training = Training(
        noisy, trained.aligner, trained.workspace, trained.previous, trained.alignments
    )
    matrix = abs(LdaMllt(3).fit(training).matrix)
    assert 9 * matrix[:, 3:].max() < 0.2 * matrix[:, :3].max(axis=1).min()


def test_network_gradients_equal_finite_differences():
    random = np.random.default_rng(0)
    network, inputs = Perceptron.random([3, 8, 8, 2], random), random.normal(size=(5, 3))
    for biases in network.biases:
        biases += 0.3  # at zero, a unit without inputs would sit on its corner
    layers = network.activations(inputs, 0.25, 7)
    error = np.exp(log_softmax(layers[-1], axis=1)) - np.float32([1, 0])
    gradients = network.gradients(layers, error, 0.25)
    for values, gradient in zip((*network.weights, *network.biases), gradients, strict=True):
        direction, losses = np.float32(1e-3 * random.normal(size=values.shape)), []
        for sign in (1, -2):
            values += sign * direction
            losses.append(
                -log_softmax(network.activations(inputs, 0.25, 7)[-1], axis=1)[:, 0].sum()
            )
        values += direction
        assert (losses[0] - losses[1]) / 2 == pytest.approx((gradient * direction).sum(), abs=2e-5)


def test_a_phone_without_data_and_digital_silence_leave_a_finite_model(speech, tmp_path):
    data = shutil.copytree(speech / "test", tmp_path / "data")
    soundfile.write(data / "43/silent.wav", np.zeros(16000), 8000)
    write(data / "43/silent.txt", "one")
    lexicon = write(tmp_path / "lexicon.txt", support.LEXICON.read_text() + "never NG ZH\n")
    model = sonorant.train(data, tmp_path / "model", lexicon=lexicon)
    mixtures = model.recogniser.acoustics.model.mixtures
    assert np.isfinite(mixtures.means).all() and (mixtures.variances > 0).all()
    aligned = model.align_text(*soundfile.read(data / "43/AD-43.p1.opus"), "never")
    assert aligned.words == ("never",)
