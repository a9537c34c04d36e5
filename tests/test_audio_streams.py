"""Streamed, joined, cut and very quiet files are read whole, or else named."""

import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from sonorant import SonorantError
from sonorant.data.corpus import Utterance
from sonorant.formats import audio

RATE = 16000
pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def tone(hz, seconds):
    """The noise at its start makes a variable-rate file's first frames its largest."""
    samples = 0.3 * np.sin(2 * np.pi * hz * np.arange(seconds * RATE) / RATE)
    samples[: RATE // 4] = np.random.default_rng(0).normal(0, 0.2, RATE // 4)
    return samples


@pytest.fixture
def encoded(tmp_path):
    def encode(samples, form, *options, piped=False):
        soundfile.write(tmp_path / "source.wav", samples, RATE)
        command = ["ffmpeg", "-v", "error", "-y", "-i", "source.wav", *options, "-f", form]
        target = "-" if piped else "encoded"
        done = subprocess.run([*command, target], cwd=tmp_path, capture_output=True, check=True)
        return done.stdout or (tmp_path / target).read_bytes()

    return encode


@pytest.fixture
def read(tmp_path):
    def samples_of(data, **fields):
        (tmp_path / "take").write_bytes(data)
        return audio.read_audio(Utterance("u", "s", str(tmp_path / "take"), **fields), rate=RATE)[0]

    return samples_of


def pitch(second):
    return np.abs(np.fft.rfft(second[:RATE], RATE)).argmax()


@pytest.mark.parametrize("form", ["mp3", "flac", "ogg", "au", "caf", "aiff"])
def test_a_file_written_to_a_pipe_is_read_whole(form, encoded, read):
    options = ("-ar", "44100", "-q:a", "4") if form == "mp3" else ()
    samples = read(encoded(tone(500, 4), form, *options, piped=True))
    assert len(samples) / RATE == pytest.approx(4, abs=0.1) and pitch(samples[-RATE:]) == 500


def test_a_segment_of_gsm_audio(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.append(tone(500, 2), tone(900, 2)), RATE, "GSM610")
    assert pitch(audio.read_audio(Utterance("u", "s", str(tmp_path / "a.wav"), start=3))[0]) == 900


def test_a_command_may_write_flac(encoded, tmp_path):
    (tmp_path / "a.flac").write_bytes(encoded(tone(500, 2), "flac", piped=True))
    command = Utterance("u", "s", f"cat '{tmp_path}/a.flac'", kind="command")
    assert len(audio.read_audio(command)[0]) == 2 * RATE


@pytest.mark.parametrize("second", [(), ("-ar", "48000", "-ac", "2")])
@pytest.mark.parametrize("form", ["mp3", "ogg", "opus", "adts", "wav", "flac", "aiff", "caf"])
def test_joined_files_are_read_whole(form, second, encoded, read, capfd):
    samples = read(encoded(tone(500, 2), form) + encoded(tone(900, 3), form, *second))
    assert len(samples) / RATE == pytest.approx(5, abs=0.25)
    assert (pitch(samples[RATE // 2 :]), pitch(samples[-RATE:])) == (500, 900)
    assert not capfd.readouterr().err


def test_mp3s_with_tags_only_at_their_ends_are_read_whole(encoded, read):
    part = encoded(tone(500, 2), "mp3", "-id3v2_version", "0") + b"TAG".ljust(128, b"x")
    assert len(read(part)) == 2 * RATE
    assert len(read(3 * part)) / RATE == pytest.approx(6, abs=0.4)


@pytest.mark.parametrize("form", ["aiff", "au", "caf", "w64", "mp3", "ogg", "opus"])
def test_a_cut_file_is_named(form, encoded, read):
    data = encoded(tone(500, 4), form)
    assert len(read(data)) == 4 * RATE
    with pytest.raises(SonorantError, match="take is cut off"):
        read(data[: len(data) * 8 // 10])


@pytest.mark.parametrize(("subtype", "scale"), [("FLOAT", 1e-6), ("PCM_24", 1e-3)])
def test_a_very_quiet_recording_is_raised_as_a_whole(subtype, scale, tmp_path):
    source = np.concatenate([tone(500, 1), tone(500, 1) / 10])
    soundfile.write(tmp_path / "a.wav", scale * source, RATE, subtype)
    halves = [Utterance("u", "s", str(tmp_path / "a.wav"), None, n, n + 1) for n in (0, 1)]
    samples = np.concatenate([audio.read_audio(half)[0] for half in halves])
    np.testing.assert_allclose(samples, 256 * source / np.abs(source).max(), atol=0.1)


def test_a_few_samples_that_are_not_numbers_cost_nothing(tmp_path):
    source, utterance = tone(500, 1), Utterance("u", "s", str(tmp_path / "a.wav"))
    source[[100, 9000]] = np.nan, np.inf
    soundfile.write(utterance.audio, source, RATE, "FLOAT")
    expected = 32768 * np.nan_to_num(source, posinf=0)
    np.testing.assert_allclose(audio.read_audio(utterance)[0], expected, atol=0.01)
    soundfile.write(utterance.audio, np.full(RATE, np.nan), RATE, "FLOAT")
    with pytest.raises(SonorantError, match="not numbers"):
        audio.read_audio(utterance)
