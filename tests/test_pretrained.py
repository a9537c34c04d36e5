"""Pretrained features against plain transformers, on tiny random models and on a real one."""

import json
import shutil
import sys
import tracemalloc
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
import soxr

import sonorant
from conftest import required
from sonorant import registry
from sonorant.asr.fitting import fitted_to_tracks
from sonorant.data.corpus import Utterance
from sonorant.formats.audio import read_audio
from sonorant.interfaces.features import LabelledExample
from sonorant.options import configured
from sonorant.testing import check, tone_takes
from sonorant_pretrained import choosing, encoder, output_cache, weights
from sonorant_pretrained.features import Pretrained
from support import DEMO, LEXICON, call, copy_speakers, refusal, write, write_reference

ENGLISH = "facebook/wav2vec2-base-960h"
SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 32, "conv_dim": [24] * 7, "num_conv_pos_embeddings": 8}
SIZES |= {"num_conv_pos_embedding_groups": 2}
STABLE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
KINDS = {
    "wav2vec2": ("Wav2Vec2ForCTC", {}),
    "xls-r": ("Wav2Vec2ForPreTraining", STABLE),
    "hubert": ("HubertModel", {}),
    "wavlm": ("WavLMModel", {}),
    "wavlm-large": ("WavLMForCTC", STABLE),
}
NOISE = np.random.default_rng(0).normal(0, 3000, 16000 * 70).astype(np.float32)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder with a random model of each kind."""
    required(find_spec("transformers"), "the extra pretrained")
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    for seed, (kind, (name, options)) in enumerate(KINDS.items()):
        torch.manual_seed(seed)
        build = getattr(transformers, name)
        build(build.config_class(**SIZES, **options)).save_pretrained(folder / kind)
        normalise = kind != "wavlm"
        transformers.Wav2Vec2FeatureExtractor(do_normalize=normalise).save_pretrained(folder / kind)
    return folder


@pytest.fixture
def forgetful():
    """A test starts as a new process would."""
    encoder._network.cache_clear()
    encoder._output_cache.cache_clear()


def plain_states(model, samples):
    import torch
    import transformers

    prepare = transformers.AutoFeatureExtractor.from_pretrained(model)
    given = prepare(samples / 32768, sampling_rate=16000, return_tensors="pt")
    with torch.inference_mode():
        found = transformers.AutoModel.from_pretrained(model)(**given, output_hidden_states=True)
    return [states[0].numpy() for states in found.hidden_states]


@pytest.mark.parametrize("kind", KINDS)
def test_layers_equal_transformers(kind, tiny):
    expected = plain_states(tiny / kind, NOISE[:20_000])
    for layers in (0,), (2,), (1, 2):
        plugin = Pretrained(str(tiny / kind), layers=layers, shift_ms=20, bfloat16=False)
        found = plugin.extract(NOISE[:20_000], 16000)
        np.testing.assert_allclose(
            found.frames, np.hstack([expected[n] for n in layers]), atol=1e-4
        )


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.fixture
def with_bfloat16(forgetful, monkeypatch):
    """A CPU that lacks bfloat16 emulates it."""
    monkeypatch.setattr("sonorant_pretrained.network.cpu_has_bfloat16", lambda: True)
    yield
    encoder._network.cache_clear()


@pytest.mark.parametrize("kind", KINDS)
def test_bfloat16_changes_the_layers_only_a_little(kind, tiny, with_bfloat16):
    frames = Pretrained(str(tiny / kind), layers=(2,), shift_ms=20).extract(NOISE[:9000], 16000)
    assert 1e-4 < relative_error(frames.frames, plain_states(tiny / kind, NOISE[:9000])[2]) < 0.02


def test_the_english_model_equals_transformers_on_speech(tiny, shared):
    samples = read_audio(Utterance("", "", str(shared / "corpora/mocha-sample/fsew0_001.wav")))[0]
    expected, found = (
        plain_states(ENGLISH, samples)[8],
        Pretrained(bfloat16=False).extract(samples, 16000),
    )
    np.testing.assert_allclose(found.frames[::2], expected, atol=1e-3)
    between = (expected[:-1] + expected[1:]) / 2
    np.testing.assert_allclose(found.frames[1::2][: len(between)], between, atol=1e-3)
    assert relative_error(Pretrained().extract(samples, 16000).frames, found.frames) < 0.03


@pytest.mark.parametrize(
    ("given", "task", "model", "may_round"),
    [
        ({}, "recognition", "openai/whisper-small", True),
        ({}, "inversion", ENGLISH, False),
        ({"revision": "22aad52"}, "recognition", ENGLISH, True),
        ({"model": "mine", "bfloat16": False}, "recognition", "mine", False),
        ({"model": "mine", "bfloat16": True}, "inversion", "mine", True),
    ],
)
def test_each_task_has_its_own_defaults(given, task, model, may_round, monkeypatch):
    monkeypatch.setattr("sonorant_pretrained.features.weights_of", lambda *arguments: arguments)
    assert Pretrained(**given).for_task(task).weights == (model, given.get("revision"), may_round)


def test_it_conforms(tiny):
    check("features", "pretrained", {"model": tiny / "hubert"})


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
def test_a_click_is_found_at_its_time_at_any_rate(rate, tiny):
    """Layer 0 of this model sees only 25 ms, and a few frames around them."""
    plugin, times = Pretrained(str(tiny / "xls-r"), layers=(0,)), np.arange(45 * rate) / rate
    for moment in (0.5125, 20.0125, 41.3125):  # the second is where two chunks meet
        click = 9000 * np.exp(-(((times - moment) / 0.002) ** 2)) * np.cos(6000 * (times - moment))
        found = plugin.extract(click.astype(np.float32), rate)
        near = np.abs(found.times - moment) < 0.3
        change = np.linalg.norm(found.frames[near] - found.frames[near][0], axis=1)
        assert found.times[near][change.argmax()] == pytest.approx(moment, abs=1e-6)


@pytest.mark.parametrize("count", [0, 399, 400, 559, 560, 719, 720, 16001])
def test_frames_have_the_times_of_cepstra(count, tiny):
    ours = Pretrained(str(tiny / "hubert")).extract(NOISE[:count], 16000)
    cepstra = registry.create("features", "mfcc").extract(NOISE[:count], 16000)
    np.testing.assert_allclose(ours.times, cepstra.times)


def test_telephone_speech_is_heard_as_if_resampled(tiny):
    plugin, narrow = Pretrained(str(tiny / "wavlm")), NOISE[:8000]
    expected = plugin.extract(soxr.resample(narrow, 8000, 16000), 16000).frames
    np.testing.assert_array_equal(plugin.extract(narrow, 8000).frames, expected)


def test_long_audio_goes_in_chunks_that_join_up(tiny, forgetful, monkeypatch):
    """Without attention or normalisation, chunks with margins equal the whole."""
    folder = shutil.copytree(tiny / "xls-r", tiny / "local")
    write(folder / "preprocessor_config.json", '{"do_normalize": false}')
    plugin = Pretrained(str(folder), layers=(0,), shift_ms=20, bfloat16=False)
    network, lengths = encoder.network_of(plugin.weights), []
    whole, hidden = network.hidden([NOISE / 32768], [0])[0][0], network.hidden
    monkeypatch.setattr(network, "hidden", lambda s, n: lengths.append(len(s[0])) or hidden(s, n))
    np.testing.assert_allclose(plugin.extract(NOISE, 16000).frames, whole, atol=1e-4)
    assert len(lengths) == 4 and max(lengths) < 26 * 16000
    plugin.extract(NOISE, 16000)
    assert len(lengths) == 4


def test_later_layers_do_not_run(tiny, forgetful):
    plugin, ran = Pretrained(str(tiny / "wavlm"), layers=(2,)), []
    for n, layer in enumerate(encoder.network_of(plugin.weights)._model.encoder.layers, 1):
        layer.register_forward_pre_hook(lambda *_, n=n: ran.append(n))
    plugin.extract(NOISE[:4000], 16000)
    assert ran == [1, 2]


def test_the_store_keeps_to_its_bound_and_out_of_memory(monkeypatch):
    monkeypatch.setattr(output_cache, "MOST_BYTES", 10 << 20)
    kept = output_cache.OutputCache()
    tracemalloc.start()
    for n in range(20):
        kept.put(n, np.full(1 << 17, float(n)))
    assert tracemalloc.get_traced_memory()[0] < 1 << 20
    tracemalloc.stop()
    assert (kept.get(8) == 8).all() and 10 not in kept


@pytest.mark.parametrize("classes", [True, False])
def test_held_out_examples_choose_the_layer_that_knows_the_targets(classes, workspace, monkeypatch):
    random = np.random.default_rng(0)
    states, table = random.integers(12, size=(12, 300)), random.normal(size=(12, 20))
    outputs = random.normal(size=(12, 6, 300, 20)).astype(np.float32)
    outputs[:, 2] += table[states]
    held = np.arange(12) % 4 == 1
    outputs[~held, 4] += 3 * table[states[~held]]  # better still, but only on what it learns from
    targets = np.stack([2 + states // 3, states], axis=2) if classes else table[states, :3]
    examples = [
        LabelledExample(np.array([n]), 1, np.arange(300), targets[n], held[n]) for n in range(12)
    ]
    monkeypatch.setattr(choosing, "network_of", lambda _: SimpleNamespace(depth=6))

    def frames(_, layers, some, dtype=None):
        return np.vstack([np.hstack(outputs[each.samples[0], list(layers)]) for each in some])

    monkeypatch.setattr(choosing, "_frames", frames)
    layers, mean, matrix = choosing.projection(None, None, None, examples, workspace)
    assert layers == (2,) and mean.shape == (20,) and matrix.shape == (20, 20)


def test_given_layers_and_size_are_kept(tiny, workspace):
    plugin = Pretrained(str(tiny / "hubert"), layers=(1, 3), size=7)
    fitted = fitted_to_tracks(plugin, tone_takes(), workspace)
    assert fitted.layers == (1, 3) and fitted.extract(NOISE[:4000], 16000).frames.shape == (23, 7)
    assert not fitted.weights.may_round


def test_the_users_settings_override_what_it_suggests():
    system = configured("system", "best", {"features": "pretrained", "decoder.beam": 5})
    assert (system.common.decoder.beam, system.tri.variance_floor) == (5, 0.5)
    assert configured("system", "best").tri.variance_floor == 0.01
    copies = configured("system", "neural", {"features": "pretrained"}).network
    assert copies.speeds == copies.noisy_speeds == ()


def test_a_model_needs_its_own_weights(tiny, speech, forgetful, tmp_path, monkeypatch, capsys):
    folder, small = shutil.copytree(tiny / "hubert", tmp_path / "weights"), {"network.layers": 16}
    small |= {"features": "pretrained", "features.model": folder, "network.most_steps": 20}
    small |= {"examples": 500, "features.size": 8, "mono.iterations": 6, "nbest": 3}
    sonorant.train(
        speech / "test", tmp_path / "model", lexicon=LEXICON, system="best", settings=small
    )
    flags = tmp_path / "model", speech / "test/43", "--out", tmp_path / "heard"
    before = {k: t.words for k, t in sonorant.decode(*flags[:2], flags[3]).transcripts.items()}
    moved = folder.rename(tmp_path / "moved")
    encoder._network.cache_clear()
    assert "missing" in refusal(capsys, "decode", *flags)
    shutil.copytree(tiny / "wavlm", folder)
    assert "other weights" in refusal(capsys, "decode", *flags)
    monkeypatch.setenv(weights.MOVED, str(moved))
    after = {k: t.words for k, t in sonorant.decode(*flags[:2], flags[3]).transcripts.items()}
    assert after == before and len(after) == 12


def test_the_real_model_learns_a_few_minutes_of_speech(tiny, speech, tmp_path):
    """The speech is synthetic, at 8 kHz."""
    settings = {"features": "pretrained", "features.model": ENGLISH, "systems": "mono"}
    train = copy_speakers(DEMO, range(1, 6), tmp_path / "train")
    inputs = {"train": train, "test": speech / "test/43", "lexicon": LEXICON}
    results = sonorant.run("custom", tmp_path / "out", **inputs, settings=settings)
    assert results.systems["mono"]["wer"] < 40 and "with pretrained features" in results.corpus


@pytest.mark.parametrize("method", ["paper", "best"])
def test_inversion_takes_them(method, tiny, tmp_path):
    call(sys.executable, "-m", "sonorant_corpora.simulation", tmp_path / "ema", 6)
    settings = {"features": "pretrained", "features.model": tiny / "xls-r", "speaker": "fsim0"}
    settings |= {"folds": 2, "examples": 300} if method == "best" else {}
    trained = sonorant.ema_train(tmp_path / "ema", tmp_path / "m", method=method, settings=settings)
    saved = sonorant.EmaModel.load(tmp_path / "m").predict(NOISE[:9000] / 32768, 16000)
    np.testing.assert_allclose(
        saved.values, trained.model.predict(NOISE[:9000] / 32768, 16000).values
    )
    assert method == "best" or trained.model.inverter.members[0].view.features.weights.digest


def rewritten(path, **changes):
    write(path, json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "could run code"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut off"), "cannot be loaded"),
        (lambda f: (f / "config.json").write_text("{"), "cannot be loaded"),
        (lambda f: rewritten(f / "config.json", model_type="bert"), "Give wav2vec"),
        (lambda f: rewritten(f / "config.json", num_hidden_layers=4), "lacks encoder.layers.3"),
        (lambda f: rewritten(f / "config.json", hidden_size="wide"), "cannot be loaded"),
        (lambda f: rewritten(f / "config.json", num_hidden_layers=1), "layers 0 to 1"),
    ],
)
def test_a_bad_model_gives_one_message(spoil, cause, tiny, speech, tmp_path, capsys):
    spoil(folder := shutil.copytree(tiny / "hubert", tmp_path / "model"))
    chosen = "--preset=pretrained", f"--set=features.model={folder}", "--set=features.layers=2"
    assert cause in refusal(capsys, "features", speech / "test", *chosen, "--out", tmp_path / "out")


def test_a_models_own_code_never_runs(tiny, tmp_path):
    folder = shutil.copytree(tiny / "hubert", tmp_path / "model")
    write(folder / "own.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    rewritten(
        folder / "config.json", auto_map={"AutoModel": "own.Model", "AutoConfig": "own.Config"}
    )
    assert Pretrained(str(folder)).extract(NOISE[:4000], 16000).frames.shape == (23, 32)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("command", ["features", "train"])
def test_without_the_extra_there_is_one_message(command, speech, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(weights, "find_spec", lambda _: None)
    flags = speech / "test", "--set=features=pretrained", "--out", tmp_path
    assert "pip install 'sonorant[pretrained]'" in refusal(capsys, command, *flags)


def test_commands_import_only_what_they_use(model, speech, tmp_path):
    def imported(*command):
        code = "import sys, sonorant.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
        return set(call(sys.executable, "-c", code, *command).splitlines()[-1].split())

    heavy, text = {"torch", "transformers", "huggingface_hub"}, tmp_path / "text"
    assert not heavy & imported("plugins")
    assert not {*heavy, "sklearn"} & imported(
        "decode", model, speech / "test/43", "--out", tmp_path / "o"
    )
    write_reference(speech / "test", text)
    assert "numba" not in imported("lm", "train", text, "--out", tmp_path / "lm.arpa")
