"""Whisper's encoder against plain transformers, on `whisper-tiny` and on a small random model."""

import shutil
from importlib.util import find_spec

import numpy as np
import pytest
import soundfile

import sonorant
from conftest import required
from sonorant.asr.front_end import FrontEnd, extract_batch
from sonorant.data.corpus import Utterance
from sonorant.formats.audio import read_audio
from sonorant.testing import check
from sonorant_pretrained import encoder
from sonorant_pretrained.features import Pretrained
from support import LEXICON, refusal
from test_pretrained import NOISE, forgetful, relative_error, rewritten, with_bfloat16  # noqa: F401

TINY = "openai/whisper-tiny"
RATE, HOP = 16000, 320


@pytest.fixture(scope="module")
def random_model(tmp_path_factory):
    """It has 128 mel bands, as the largest models do."""
    required(find_spec("transformers"), "the extra pretrained")
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"d_model": 32, "num_mel_bins": 128, "init_std": 0.1}
    for half in "encoder", "decoder":
        sizes |= {f"{half}_layers": 2, f"{half}_attention_heads": 1, f"{half}_ffn_dim": 32}
    folder = tmp_path_factory.mktemp("whisper")
    transformers.WhisperModel(transformers.WhisperConfig(**sizes)).save_pretrained(folder)
    transformers.WhisperFeatureExtractor(128).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def runs(random_model, forgetful, monkeypatch):  # noqa: F811
    """For each run of the network, the number of waveforms in its window."""
    from sonorant_pretrained.whisper import Whisper

    counts, hidden = [], Whisper.hidden

    def counted(self, waveforms, layers):
        counts.append(len(waveforms))
        return hidden(self, waveforms, layers)

    monkeypatch.setattr(Whisper, "hidden", counted)
    return counts


def plain_states(model, samples):
    """Return the (T, width) outputs of each layer, for the frames that have speech."""
    import torch
    import transformers

    prepare = transformers.AutoFeatureExtractor.from_pretrained(model)
    inputs = prepare(samples / 32768, sampling_rate=RATE, return_tensors="pt")
    with torch.inference_mode():
        network = transformers.AutoModel.from_pretrained(model).encoder
        outputs = network(inputs.input_features, output_hidden_states=True)
    return [states[0, : len(samples) // HOP].numpy() for states in outputs.hidden_states]


def our_states(model, layers, sounds, bfloat16=False):
    encoder._output_cache.cache_clear()
    weights = Pretrained(model, bfloat16=bfloat16).weights
    return [
        each.frames for each in encoder.hidden_layers(weights, layers, [(s, RATE) for s in sounds])
    ]


@pytest.fixture(scope="module")
def sentences(shared):
    paths = sorted((shared / "corpora/commonvoice-fa/clips").iterdir())[:2]
    return [read_audio(Utterance("", "", str(path)), rate=RATE)[0] for path in paths]


def test_the_real_model_equals_transformers(random_model, sentences, with_bfloat16):  # noqa: F811
    expected = np.hstack(plain_states(TINY, sentences[0]))
    np.testing.assert_allclose(our_states(TINY, range(5), sentences[:1])[0], expected, atol=1e-3)
    assert (
        1e-4 < relative_error(our_states(TINY, range(5), sentences[:1], True)[0], expected) < 0.05
    )


def test_an_utterance_keeps_its_features_beside_another(random_model, sentences):
    (alone,), (_, packed) = (our_states(TINY, [3], s) for s in (sentences[1:], sentences))
    alone, packed = (frames - frames.mean(axis=0) for frames in (alone, packed))
    cosines = (alone * packed).sum(axis=1) / np.linalg.norm([alone, packed], axis=2).prod(axis=0)
    assert np.median(cosines) > 0.8


@pytest.mark.parametrize("length", [HOP, 20_001, 479_000, 480_000])
def test_a_sound_alone_equals_transformers_at_any_length(length, random_model):
    expected = np.hstack(plain_states(random_model, NOISE[:length]))
    actual = our_states(random_model, range(3), [NOISE[:length]])[0]
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_packed_sounds_get_their_own_frames_whatever_their_neighbours(random_model, runs):
    """Layer 0 has no context, so it differs from that of a sound alone only by its position."""
    random = np.random.default_rng(0)
    lengths, gains = random.integers(HOP, 9 * RATE, 12), 10.0 ** random.integers(-5, 1, 12)
    sounds = [gain * NOISE[n : n + lengths[n]] for n, gain in enumerate(gains)]
    network = encoder.network_of(Pretrained(random_model, bfloat16=False).weights)
    network._model.embed_positions.weight = type(network._model.conv1.bias)(
        0 * network._model.embed_positions.weight
    )
    packed = our_states(random_model, [0], sounds)
    assert sum(runs) == 12 and len(runs) <= lengths.sum() / (30 * RATE) + 1.5
    for sound, frames in zip(sounds, packed, strict=True):
        np.testing.assert_allclose(
            frames[1:], our_states(random_model, [0], [sound])[0][1:], atol=1e-4
        )
    encoder._network.cache_clear()


def test_each_sound_is_encoded_once_and_an_empty_one_never(random_model, runs):
    plugin, sounds = Pretrained(random_model), [NOISE[:9000], NOISE[:399], NOISE[:5000]]
    first = plugin.extract_each(sounds, RATE)
    assert [each.frames.shape for each in first] == [(54, 32), (0, 32), (29, 32)]
    again = plugin.extract_each([NOISE[:7000], sounds[2]], RATE)
    np.testing.assert_array_equal(again[1].frames, first[2].frames)
    assert FrontEnd(plugin, RATE).width == 32 and runs == [2, 1]


@pytest.mark.parametrize("moment", [0.52, 25.0, 61.3])  # The second is where two chunks meet.
def test_a_click_in_long_audio_is_found_at_its_time(moment, random_model):
    plugin, times = Pretrained(random_model, layers=(0,)), np.arange(65 * 8000) / 8000
    click = 9000 * np.exp(-(((times - moment) / 0.002) ** 2)) * np.cos(6000 * (times - moment))
    hum = 9000 * np.sin(2 * np.pi * 100 * times)  # It gives both sounds the same floor.
    heard, quiet = (plugin.extract(sound.astype(np.float32), 8000) for sound in (hum + click, hum))
    change = np.linalg.norm(heard.frames - quiet.frames, axis=1) ** 2
    assert np.average(heard.times, weights=change) == pytest.approx(moment, abs=0.008)


def test_a_bad_file_spoils_none_of_its_window(random_model, runs, tmp_path):
    for name, length in {"a": 9000, "brief": 100, "z": 5000}.items():
        soundfile.write(tmp_path / f"{name}.wav", NOISE[:length] / 32768, RATE)
    group = [Utterance(n, "", str(tmp_path / f"{n}.wav")) for n in ("a", "absent", "brief", "z")]
    batch, faults = extract_batch(FrontEnd(Pretrained(random_model), RATE), group)
    assert [(u.id, len(frames)) for u, frames in batch] == [("a", 54), ("z", 29)]
    assert set(faults) == {"absent", "brief"} and runs == [2]


def test_the_features_command_packs_its_files(random_model, runs, speech, tmp_path):
    settings = {"features.model": random_model}
    sonorant.features(speech / "test/43", tmp_path, preset="pretrained", settings=settings)
    assert len((tmp_path / "feats.scp").read_text().splitlines()) == sum(runs) == 12
    assert len(runs) <= 3


def test_it_conforms(random_model):
    check("features", "pretrained", {"model": random_model})


def test_the_default_commands_train_on_it_and_decode_one_file(
    random_model, speech, tmp_path, monkeypatch
):
    monkeypatch.setattr("sonorant_pretrained.features._MULTILINGUAL", random_model)
    settings = {"features": "pretrained", "mono.iterations": 6, "tri.iterations": 2}
    sonorant.train(speech / "test", tmp_path / "m", lexicon=LEXICON, settings=settings)
    model = sonorant.Model.load(tmp_path / "m")
    assert (model.system, model.front_end.extractor.weights.source) == ("tri", random_model)
    file = min(path for path in (speech / "test/43").iterdir() if path.suffix != ".txt")
    (transcript,) = sonorant.decode(model, file).transcripts.values()
    assert transcript.words


def test_missing_layers_give_one_message(random_model, speech, tmp_path, capsys):
    folder = shutil.copytree(random_model, tmp_path / "model")
    rewritten(folder / "config.json", encoder_layers=3)
    flags = "--preset=pretrained", f"--set=features.model={folder}", "--out", tmp_path / "out"
    assert "lacks layers.2" in refusal(capsys, "features", speech / "test", *flags)
