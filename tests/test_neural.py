"""The TDNN: MMI against brute force, numpy against torch, and the system from end to end."""

import itertools
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import sonorant
from sonorant import SonorantError
from sonorant.evaluation.wer import Errors, count_errors
from sonorant.formats import storage
from sonorant.formats.folder import read_data
from sonorant.interfaces.acoustics import scores_between
from sonorant_neural import mmi
from sonorant_neural.chunks import Disturbance
from sonorant_neural.network import NUMPY, STRIDE, Tdnn
from support import LEXICON, call

PDFS, FRAMES = 3, 6
SMALL = {"network.width": 32, "network.blocks": 2, "network.least_steps": 120, "network.epochs": 1}
SMALL |= {"speeds": "", "noisy_speeds": "1.05", "examples": 1000, "refine": False}


def random_bigram(random):
    pairs = np.flatnonzero((random.random((PDFS, PDFS)) < 0.6) | np.eye(PDFS, dtype=bool))
    return mmi.Bigram.of(pairs, random.integers(1, 9, len(pairs)), PDFS)


def posteriors_of(paths, weights):
    posteriors = np.zeros((FRAMES, PDFS))
    for path, weight in zip(paths, weights, strict=True):
        posteriors[range(FRAMES), path] += weight / sum(weights)
    return posteriors


def all_paths(bigram, likelihoods):
    transitions = np.tile(1e-5 * bigram.occupancy, (PDFS, 1))
    transitions[bigram.sources, bigram.targets] += bigram.probabilities
    paths = np.array(list(itertools.product(range(PDFS), repeat=FRAMES)))
    weights = bigram.occupancy[paths[:, 0]] * transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    return posteriors_of(paths, weights * likelihoods[range(FRAMES), paths].prod(axis=1))


def near_paths(bigram, likelihoods, pdfs, tolerance):
    runs = np.cumsum(np.diff(pdfs, prepend=-1) != 0) - 1
    run_pdfs = pdfs[np.diff(pdfs, prepend=-1) != 0]
    near = [set(runs[max(t - tolerance, 0) : t + tolerance + 1]) for t in range(FRAMES)]
    paths, weights = [], []
    for visited in map(np.array, itertools.product(*near)):
        if set(np.diff(visited)) <= {0, 1}:
            paths.append(run_pdfs[visited])
            loops = bigram.staying[paths[-1][1:][np.diff(visited) == 0]].prod()
            weights.append(loops * likelihoods[range(FRAMES), paths[-1]].prod())
    return posteriors_of(paths, weights)


@given(st.integers(0, 1000), st.integers(0, 2), st.sampled_from([0.0, 0.5]), st.floats(0, 1))
def test_the_gradient_is_that_of_enumerating_every_path(seed, tolerance, boost, smoothing):
    random = np.random.default_rng(seed)
    bigram, pdfs = random_bigram(random), random.integers(PDFS, size=(FRAMES, 2))
    logits = 4 * random.standard_normal((PDFS, FRAMES, 2), np.float32)
    gradient = logits.copy()
    mmi.Mmi(bigram, 0.3, boost, smoothing, tolerance).to_gradient(gradient, pdfs)
    for chunk in range(2):
        odds = np.exp(logits[:, :, chunk].T.astype(float))
        likelihoods = (odds / bigram.occupancy) ** 0.3
        right = near_paths(bigram, likelihoods, pdfs[:, chunk], tolerance)
        rivals = all_paths(bigram, likelihoods * np.exp(-boost * right))
        expected = (1 - smoothing) * rivals + smoothing * odds / odds.sum(1, keepdims=True) - right
        np.testing.assert_allclose(gradient[:, :, chunk].T, expected, atol=1e-4)


def test_a_gradient_stays_finite_when_the_network_is_sure_of_impossible_paths():
    bigram = mmi.Bigram.of(np.array([0, 4, 8]), np.ones(3), PDFS)
    logits = np.zeros((PDFS, 180, 2), np.float32)
    logits[np.arange(180) % PDFS, range(180)] = 1e4
    mmi.Mmi(bigram, 0.3, 0.1, 0.1, 3).to_gradient(logits, np.zeros((180, 2), int))
    assert np.isfinite(logits).all() and np.abs(logits.sum(axis=0)).max() < 1e-4


@given(st.integers(1, 5), st.integers(0, 60))
def test_an_embedding_depends_on_exactly_the_stated_context(blocks, seed):
    network, random = Tdnn.random(4, 16, blocks, 5, seed), np.random.default_rng(seed)
    frames = random.standard_normal((101, 4), np.float32)
    moved = frames.copy()
    moved[50] += 100
    changed = np.flatnonzero((network.embeddings(moved) != network.embeddings(frames)).any(axis=1))
    assert (changed[0], changed[-1]) == (50 - network.context, 50 + network.context)


def test_torch_trains_the_function_that_numpy_decodes_with():
    torch = pytest.importorskip("torch")
    from sonorant_neural.learning import TorchOperations

    network = Tdnn.random(4, 16, 3, 5, 0)
    frames = np.random.default_rng(0).standard_normal((66, 4), np.float32)
    in_torch = network.converted(torch.from_numpy).steps(
        torch.from_numpy(frames[:, None]), STRIDE, TorchOperations(0.0, torch.Generator())
    )
    np.testing.assert_allclose(in_torch[:, 0], network.steps(frames, 1, NUMPY)[::3], atol=1e-4)


def test_muon_keeps_the_singular_vectors_and_evens_out_the_values():
    torch = pytest.importorskip("torch")
    from sonorant_neural.muon import orthogonalised

    left, _, right = np.linalg.svd(np.random.default_rng(0).standard_normal((4, 9)), False)
    matrix = left * [10, 5, 1, 0.3] @ right
    values = left.T @ orthogonalised(torch.from_numpy(matrix[None]))[0].numpy() @ right.T
    np.testing.assert_allclose(values, np.eye(4), atol=0.35)
    np.testing.assert_allclose(values, np.diag(np.diag(values)), atol=1e-9)


@given(st.integers(1, 50), st.floats(0, 1), st.integers(0, 100))
def test_masks_hide_no_more_than_they_may(width, share, most_frames):
    disturbance = Disturbance(0.0, 0.0, 0.0, share, most_frames)
    kept = disturbance.applied(np.ones((4, 186, width), np.float32), np.random.default_rng(0))
    assert set(np.unique(kept)) <= {0, 1}
    for chunk in kept[kept.any(axis=(1, 2))]:
        assert (~chunk.any(axis=0)).sum() <= 2 * round(share * width)
        assert (~chunk.any(axis=1)).sum() <= 2 * most_frames


@pytest.fixture(scope="module")
def neural(speech, tmp_path_factory):
    """A small model whose first training was interrupted, and the rounds that each run learnt."""
    pytest.importorskip("torch")
    from sonorant_neural.trainer import TdnnTrainer

    folder, learn, rounds = tmp_path_factory.mktemp("neural"), TdnnTrainer._round, []

    def interrupted_once(*arguments):
        rounds.append(arguments[-1])
        if len(rounds) == 5:
            raise KeyboardInterrupt
        return learn(*arguments)

    def train():
        sonorant.train(speech / "train", folder, lexicon=LEXICON, system="neural", settings=SMALL)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TdnnTrainer, "_round", interrupted_once)
        with pytest.raises(KeyboardInterrupt):
            train()
        train()
    return folder, rounds


def test_training_resumes_in_the_round_that_was_interrupted(neural):
    numbers = [*range(1, 6), *range(5, 13)]
    assert neural[1][:-1] == [f"network, round {n} of 12" for n in numbers]


def test_the_network_alone_recognises_new_speakers(neural, speech):
    model = sonorant.Model.load(neural[0])
    hmms = model.recogniser
    acoustics = replace(hmms.acoustics, model=replace(hmms.acoustics.model, base_weight=0.0))
    ranking = replace(hmms.ranking, rescorers=(), weights=hmms.search.weights)
    model = replace(model, recogniser=replace(hmms, acoustics=acoustics, ranking=ranking))
    spoken = read_data(speech / "test", transcripts=True)
    pairs = [(u.words, model.transcribe(*soundfile.read(u.audio)).words) for u in spoken]
    # These speakers are synthetic, and an untrained network gets about 100 % of their words wrong.
    assert sum(itertools.starmap(count_errors, pairs), Errors()).wer < 50


def test_decoding_needs_no_torch(neural, speech, tmp_path):
    code = (
        "import sys; sys.modules['torch'] = None; import sonorant; sonorant.decode(*sys.argv[1:])"
    )
    call(sys.executable, "-c", code, neural[0], speech / "test", tmp_path / "without")
    sonorant.decode(neural[0], speech / "test", tmp_path / "with")
    assert (tmp_path / "without/text").read_text() == (tmp_path / "with/text").read_text()


def test_scores_do_not_depend_on_how_the_frames_are_cut(neural):
    model = sonorant.Model.load(neural[0]).recogniser.acoustics.model
    frames = np.random.default_rng(0).standard_normal((200, len(model.mean)), np.float32)
    pdfs = np.array([7, 0, 3])
    parts = [scores_between(model, frames, a, b, pdfs) for a, b in [(0, 1), (1, 101), (101, 200)]]
    whole = model.log_scores(frames, np.arange(model.tree.state_count))
    np.testing.assert_allclose(np.vstack(parts), whole[:, pdfs], atol=1e-3)


def test_its_weights_are_plain_arrays(neural):
    networks = sonorant.Model.load(neural[0]).recogniser.acoustics.model.networks
    assert "tensor" not in str(storage.encode(networks, []))


def test_it_streams_what_it_transcribes(neural, speech):
    model, audio = (
        sonorant.Model.load(neural[0]),
        read_data(speech / "test", transcripts=True)[0].audio,
    )
    samples, rate = soundfile.read(audio, dtype="int16")
    stream = model.stream(rate)
    for start in range(0, len(samples), rate // 10):
        stream.accept(samples[start : start + rate // 10])
    assert stream.finish().words == model.transcribe(samples, rate).words != ()


def test_without_torch_training_says_what_to_install_before_any_work(monkeypatch, speech):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SonorantError, match=r"pip install 'sonorant\[neural\]'"):
        sonorant.train(speech / "train", lexicon=LEXICON, system="neural")
