"""Synthetic music, noise and knocking give no words, and leave the speech beside them whole."""

import runpy

import numpy as np
import pytest
import soundfile
import soxr

import sonorant
from sonorant import registry
from sonorant.evaluation.wer import count_errors
from sonorant_systems.speech_detection import spans_between
from support import DEMO, ROOT

SOUNDS = runpy.run_path(str(ROOT / "benchmarks/sounds.py"))
sound, RATE = SOUNDS["sound"], SOUNDS["RATE"]


@pytest.fixture(scope="module")
def trained():
    return sonorant.Model.load(ROOT / "tests/format-1/0.3.0/sat")


@pytest.fixture(scope="module")
def sentence():
    samples, rate = soundfile.read(DEMO / "speech/AD-43.p1.opus", dtype="int16")
    return soxr.resample(samples, rate, RATE)


def streamed(model, *parts):
    stream = model.stream(RATE)
    return stream.accept(np.concatenate(parts)), stream.finish()


@pytest.mark.parametrize("kind", ["white", "pink", "piano"])
def test_the_edges_of_a_sound_are_found_within_a_tenth_of_a_second(sentence, kind):
    other = sound(kind, 20, seed=1, seconds=7)
    samples = np.concatenate([other, sentence, other]).astype(np.float32)
    features = registry.create("features", "mfcc").extract(samples, RATE)
    span = max(spans_between(features.frames, features.shift), key=lambda s: s.stop - s.start)
    times = np.array([span.start, span.stop]) * features.shift
    np.testing.assert_allclose(times, [7, 7 + len(sentence) / RATE], atol=0.1)


@pytest.mark.parametrize(("kind", "most_errors"), [("white", 1), ("piano", 2)])
def test_a_stream_gives_the_speech_on_both_sides_of_a_sound(trained, sentence, kind, most_errors):
    alone, other = streamed(trained, sentence)[1], sound(kind, 20, seed=1, seconds=7)
    finals, whole = streamed(trained, sentence, other, sentence, other)
    assert len(alone.words) > 4
    assert all(count_errors(alone.words, final.words).errors <= most_errors for final in finals)
    assert whole.words == finals[0].words + finals[1].words
    assert len(finals) == 2  # Neither result waits for the sound to stop.
    starts = [final.word_times[0, 0] - alone.word_times[0, 0] for final in finals]
    np.testing.assert_allclose(starts, [0, 7 + len(sentence) / RATE], atol=0.1)


def test_knocking_gives_no_words_but_a_quiet_voice_after_it_does(trained, sentence):
    times, hiss = np.arange(8 * RATE) / RATE, np.random.default_rng(1).normal(size=8 * RATE)
    thumps = np.convolve(hiss, np.ones(20) / 20, "same") * np.exp(-25 * ((times + 0.7) % 1.3))
    knocking = (30 * hiss + 20000 * thumps).astype(np.int16)
    assert trained.transcribe(knocking, RATE).words == ()
    assert streamed(trained, knocking)[1].words == ()
    assert trained.transcribe(np.append(knocking, sentence // 10), RATE).words
    assert streamed(trained.with_settings({"reject": False}), knocking)[1].words
