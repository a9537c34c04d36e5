"""No speech is missed or doubled, whatever its channel or level. The speech is synthetic tones."""

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant.asr.channels import by_channel
from sonorant.asr.pauses import split_at_pauses
from sonorant.asr.recordings import open_recordings
from sonorant.data.corpus import Utterance
from sonorant_authoring.miniature import RATE, tone_corpus, tone_speech
from support import write

FIRST, SECOND = ("re", "mi", "re", "mi"), ("mi", "do", "mi", "re")


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tones")
    tone_corpus(folder)
    return sonorant.train(folder / "train", folder / "model", system="mono", jobs=1)


def turn(words, start, seconds=5):
    """Return the words at `start` seconds, amid the noise that the model was trained in."""
    samples = np.random.default_rng(int(10 * start)).normal(0, 200, seconds * RATE)
    speech = tone_speech(words, int(10 * start))
    samples[int(start * RATE) :][: len(speech)] = speech
    return samples


def saved(folder, *channels):
    path = folder / "in/call.wav"
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.column_stack(channels) / 32768, RATE)
    return path


def call(folder, second_start, bleed):
    first, second = turn(FIRST, 0.5), turn(SECOND, second_start)
    return saved(folder, first + bleed * second, 0.5 * (second + bleed * first))


ONE_SPEAKER = {
    "second only": lambda speech: (0 * speech, speech),
    "beside a loud hum": lambda speech: (9000 * np.sin(np.arange(len(speech)) / 9), speech),
    "third of four": lambda speech: (0 * speech, turn((), 1, 3), speech, 0 * speech),
    "identical": lambda speech: (speech, speech),
    "anti-phase": lambda speech: (speech, -speech),
    "fainter and later": lambda speech: (0.3 * np.roll(speech, 20) + 0.2 * turn((), 1, 3), speech),
}


@pytest.mark.parametrize("name", ONE_SPEAKER)
def test_one_speaker_is_heard_once(tones, tmp_path, name):
    path = saved(tmp_path, *ONE_SPEAKER[name](turn(FIRST, 0.5, 3)))
    decoded = sonorant.decode(tones, path, tmp_path / "out", jobs=1)
    assert decoded.transcripts["call"].words == FIRST
    assert tones.transcribe(*soundfile.read(path)).words == FIRST


@pytest.mark.parametrize(("second_start", "bleed"), [(3, 0), (3, 0.25), (1.1, 0), (1.1, 0.05)])
def test_a_speaker_on_each_channel_is_heard(tones, tmp_path, second_start, bleed):
    path = call(tmp_path, second_start, bleed)
    transcript = sonorant.decode(tones, path, tmp_path / "out", jobs=1).transcripts["call"]
    assert transcript.words == FIRST + SECOND
    sides = by_channel([(Utterance("call", "call", ""), transcript)])
    assert {u.channel: side.words for u, side in sides} == {0: FIRST, 1: SECOND}


def test_one_transcript_for_both_channels(tones, tmp_path):
    write(call(tmp_path, 3, 0).with_suffix(".txt"), " ".join(FIRST + SECOND))
    aligned = sonorant.align(tones, tmp_path / "in", tmp_path / "out", jobs=1)
    starts = aligned.transcripts["call"].word_times[[0, 4], 0]
    np.testing.assert_allclose(starts, [0.59, 3.09], atol=0.05)


@pytest.mark.parametrize(("second_start", "bleed"), [(3, 0.25), (1.1, 0.05)])
def test_each_speaker_finds_their_channel(tmp_path, second_start, bleed):
    path = str(call(tmp_path, second_start, bleed))
    spans = {"ben": (second_start, second_start + 1.5), "zoe": (0.5, 2.0)}
    segments = [Utterance(name, name, path, None, *span) for name, span in spans.items()]
    assert [u.channel for u in open_recordings(segments, {}).utterances] == [1, 0]


def test_one_tier_for_two_speakers_follows_them(tmp_path):
    path = str(call(tmp_path, 3, 0.1))
    spans = [(0.4, 2.2), (2.9, 4.8), (0.4, 4.8)]
    segments = [Utterance(str(span), "both", path, None, *span) for span in spans]
    assert [u.channel for u in open_recordings(segments, {}).utterances] == [0, 1, None]


@pytest.mark.parametrize("noise", [0, 3])
def test_a_quiet_turn_in_a_long_recording_is_searched(tmp_path, noise):
    turns = [turn(FIRST, 0.5, 3) for _ in range(60)]
    turns[20] = turn(SECOND, 0.5, 3) / 10**1.5
    samples = np.concatenate(turns) + np.random.default_rng(0).normal(0, noise, 180 * RATE)
    pieces = split_at_pauses(Utterance("u", "s", str(saved(tmp_path, samples))))
    (quiet,) = [piece for piece in pieces if piece.start < 60.6 and piece.end > 61.3]
    assert quiet.voice != pieces[0].voice


def test_only_a_model_of_speech_rejects_music(tones, model):
    assert not tones.recogniser.rejection.reject_music
    assert sonorant.Model.load(model).recogniser.rejection.reject_music
