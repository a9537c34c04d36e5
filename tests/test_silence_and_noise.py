"""Digital silence, and channels or recordings without speech, change nothing that is heard."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, lfilter

import sonorant
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.levels import ChannelActivity
from sonorant.formats.folder import read_data
from sonorant_authoring.miniature import RATE, tone_corpus, tone_speech
from sonorant_features.transforms import Normalise
from support import DEMO, call, write

WORDS = ("re", "mi", "do", "re")
RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    tone_corpus(folder := tmp_path_factory.mktemp("tones"))
    return sonorant.train(folder / "train", folder / "model", system="mono", jobs=1)


@pytest.mark.parametrize("value", [0, 0.1])
def test_padding_changes_neither_words_nor_times(tones, value):
    samples = value + tone_speech(WORDS) / 32768
    padded = np.pad(samples, 3 * RATE, constant_values=value)
    assert "".join(tones.transcribe(padded, RATE).words) == "".join(WORDS)  # "dore" is a word too.
    plain, late = (tones.align_text(x, RATE, " ".join(WORDS)) for x in (samples, padded))
    np.testing.assert_allclose(late.word_times - 3, plain.word_times, atol=0.021)


@pytest.mark.parametrize("variance", [False, True])
def test_the_amount_of_digital_silence_does_not_move_cmvn(variance):
    frames = np.random.default_rng(0).normal(20, 3, (300, 5)).astype(np.float32)

    def normalised(count):
        batch = Batch.join([Utterance("u", "s", "")], [np.pad(frames, ((0, count), (0, 0)))], 0.01)
        return Normalise(variance=variance).apply(batch).frames

    np.testing.assert_array_equal(normalised(50)[:300], normalised(5000)[:300])
    assert np.abs(normalised(5000)).max() < 15


def beside(speech, rate):
    times = np.arange(len(speech)) / rate
    notes = np.take([220, 330, 262, 392], (4 * times).astype(int), mode="wrap")
    melody = sum(np.sin(2 * np.pi * k * notes * times) / k for k in range(1, 8))
    return {
        "beeps": 9000 * np.sin(2 * np.pi * 1000 * times) * (times % 0.5 < 0.15),
        "music": 6000 * melody * np.exp(-14 * (times % 0.25)),
        "throat": 5 * lfilter(*butter(4, 300, fs=rate), speech),
    }


@pytest.mark.parametrize("kind", ["beeps", "music", "throat"])
def test_a_channel_without_usable_speech_is_left_out(kind):
    speech, rate = soundfile.read(DEMO / "speech/AD-43.p1.opus")
    speech *= 5000 / np.abs(speech).max()
    channels = np.column_stack(
        [beside(speech, rate)[kind], speech + RANDOM.normal(0, 15, len(speech))]
    )
    assert ChannelActivity.of([(channels, rate)]).channels == [1]


def test_a_muffled_speaker_with_a_turn_of_their_own_is_kept():
    speech, rate = soundfile.read(DEMO / "speech/AD-43.p1.opus")
    speech *= 5000 / np.abs(speech).max()
    muffled = beside(speech, rate)["throat"]
    channels = np.column_stack([np.append(speech, 0 * speech), np.append(0 * speech, muffled)])
    assert ChannelActivity.of([(channels, rate)]).channels == [0, 1]


def test_validate_is_not_ready_if_words_have_no_speech(tmp_path):
    sounds = {"good": tone_speech(WORDS), "fine": tone_speech(WORDS, 1), "mute": np.zeros(3 * RATE)}
    sounds |= {"hiss": RANDOM.normal(0, 30, 3 * RATE), "noise": RANDOM.normal(0, 30, 3 * RATE)}
    for name, samples in sounds.items():
        soundfile.write(tmp_path / f"{name}.wav", samples / 32768, RATE)
        write(tmp_path / f"{name}.txt", "[noise]" if name == "noise" else " ".join(WORDS))
    validation = sonorant.validate(tmp_path, jobs=1)
    assert validation.speechless == ["hiss", "mute"] and "Ready" not in validation.verdict


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_kaldi_and_sonorant_hear_the_same_in_a_written_directory(kaldi, tmp_path):
    (folder := tmp_path / "in").mkdir()
    speech = np.pad(tone_speech(WORDS), (0, 2 * RATE)) / 32768
    soundfile.write(folder / "third.wav", np.column_stack([0 * speech, 0 * speech, speech]), RATE)
    soundfile.write(folder / "both.wav", np.column_stack([speech, speech[::-1] / 2]), RATE)
    soundfile.write(folder / "float.wav", speech, RATE, "FLOAT")
    soundfile.write(folder / "it's.aiff", speech, RATE)
    sonorant.features(folder, out := tmp_path / "out", preset="kaldi-mfcc", jobs=1)
    options = ("--dither=0", f"--sample-frequency={RATE}")
    call(kaldi / "compute-mfcc-feats", *options, "scp:wav.scp", "ark:theirs", cwd=out)
    sonorant.features(out, tmp_path / "again", preset="kaldi-mfcc", jobs=1)
    ours = sonorant.read_archive(out / "feats.scp")
    assert len(ours) == 4 and all(Path(u.audio).parent == folder for u in read_data(out))
    for other in map(sonorant.read_archive, (out / "theirs", tmp_path / "again/feats.scp")):
        for key, frames in ours.items():
            np.testing.assert_allclose(other[key], frames, atol=0.5)


def test_features_names_a_rate_too_low_without_blaming_a_model(tmp_path):
    for name, rate in {"a": 16000, "b": 16000, "c": 6000}.items():
        soundfile.write(tmp_path / f"{name}.wav", tone_speech(WORDS) / 32768, rate)
    fault = sonorant.features(tmp_path, tmp_path / "out", jobs=1)["c"]
    assert "features at 6000 Hz" in fault and "the model" not in fault
