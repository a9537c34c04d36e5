"""Noise, music and speech outside a grammar give no words, and confidences are calibrated."""

import runpy

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant import SonorantError, registry
from sonorant_systems import speech_network
from sonorant_systems.confidence import UNCHANGED, fitted_calibration, logistic
from sonorant_systems.speech_detection import speech_runs, spoken_span
from support import DEMO, ROOT, write

SOUNDS = runpy.run_path(str(ROOT / "benchmarks/sounds.py"))
sound, RATE = SOUNDS["sound"], SOUNDS["RATE"]
COMMANDS = ["yes", "no", "go", "stop", "repeat", "enter 7", "enter 21", "enter 30"]


@pytest.fixture(scope="module")
def english():
    return sonorant.Model.load("english")


@pytest.fixture(scope="module")
def an4(shared):
    """The file of each sentence of AN4's test speakers, whom `english` has never heard."""
    folder = shared / "corpora/an4"
    names = (folder / "etc/an4_test.fileids").read_text().split()
    lines = (folder / "etc/an4_test.transcription").read_text().lower().splitlines()
    texts = (line.partition("(")[0].strip() for line in lines)
    return {text: folder / f"wav/{name}.flac" for text, name in zip(texts, names, strict=True)}


def detected(samples, features="mfcc"):
    extracted = registry.create("features", features).extract(samples.astype(np.float32), RATE)
    return bool(speech_runs(extracted.frames, extracted.shift))


@pytest.mark.parametrize("kind", [*SOUNDS["NOISES"], *SOUNDS["MUSIC"]])
def test_synthetic_noise_and_music_are_not_speech(kind):
    assert not detected(sound(kind, 20, seed=0))
    assert not detected(sound(kind, 35, seed=1))


@pytest.mark.parametrize("features", ["mfcc", "plp", "fbank", "kaldi-mfcc", "kaldi-plp", "htk"])
def test_one_word_is_speech_however_quiet_noisy_or_padded(an4, features):
    for word in ("yes", "no", "go", "stop"):
        samples = soundfile.read(an4[word], dtype="int16")[0].astype(float)
        padded, noise = np.pad(samples, 4 * RATE), sound("pink", 20, 0).astype(float)
        noisy = padded + noise[: len(padded)] * samples.std() / noise.std() / 2
        for variant in (samples, (samples / 50).round(), padded, noisy, np.tile(samples, 6)):
            assert detected(variant, features)


def test_a_brief_file_is_rejected_only_if_it_is_steady(shared):
    popping = soundfile.read(shared / "corpora/an4/wav/an4_clstk/fkdo/an134-fkdo-b.flac")[0]
    extractor = registry.create("features", "mfcc")
    for samples, is_kept in ((32768 * popping, True), (sound("pink", 20, 0, 1.5), False)):
        features = extractor.extract(samples.astype(np.float32), RATE)
        assert bool(spoken_span(features.frames, features.shift)) == is_kept


@pytest.mark.parametrize("length", [1, 5, 83, 400])
def test_the_odds_of_speech_ignore_each_cepstrums_offset_and_scale(length):
    random = np.random.default_rng(length)
    frames = random.normal(size=(length, 13)).cumsum(axis=0)
    moved = frames * random.uniform(0.5, 20, 13) + random.normal(0, 50, 13)
    odds = speech_network.log_odds(frames)
    assert odds.shape == (length,)
    np.testing.assert_allclose(speech_network.log_odds(moved), odds, atol=0.05)


def test_noise_gives_no_words_and_spoils_no_speech_beside_it(tmp_path):
    model, folder = sonorant.Model.load(ROOT / "tests/format-1/0.3.0/sat"), tmp_path / "audio"
    folder.mkdir()
    samples, rate = soundfile.read(DEMO / "speech/AD-43.p1.opus")
    soundfile.write(folder / "speech.wav", samples, rate, "FLOAT")
    soundfile.write(folder / "music.wav", sound("piano", 15, 0), RATE)
    transcripts = sonorant.decode(model, folder, jobs=1).transcripts
    alone = model.transcribe(samples, rate)
    assert transcripts["music"].words == ()
    np.testing.assert_array_equal(transcripts["speech"].phone_segments, alone.phone_segments)
    assert model.with_settings({"reject": False}).transcribe(sound("piano", 15, 0), RATE).words


def test_commands_are_recognised_and_other_sentences_rejected(english, an4):
    model = english.with_grammar(COMMANDS)
    texts = "stop", "repeat", "enter twenty one", "enter seven one five four", "w o o d"
    transcripts = [model.transcribe(*soundfile.read(an4[text])) for text in texts]
    assert [transcript.text for transcript in transcripts] == ["stop", "repeat", "enter 21", "", ""]
    assert transcripts[1].confidences.min() > 0.5
    forced = model.with_settings({"reject": False})
    assert forced.transcribe(*soundfile.read(an4[texts[3]])).words


def test_decode_takes_a_grammar_and_further_words(english, an4, tmp_path):
    files = "".join(f"{key} {an4[text]}\n" for key, text in (("a", "repeat"), ("b", "w o o d")))
    (tmp_path / "data").mkdir()
    write(tmp_path / "data/wav.scp", files)
    grammar = write(tmp_path / "g.gram", "#JSGF V1.0;\npublic <s> = [please]* (rpt | stop);")
    words, out = {"rpt": "R IH0 P IY1 T"}, tmp_path / "out"
    sonorant.decode(english, tmp_path / "data", out, grammar=grammar, add_words=words, jobs=1)
    assert (out / "text").read_text().split() == ["a", "rpt", "b"]
    with pytest.raises(SonorantError, match="without --lm"):
        sonorant.decode(english, tmp_path / "data", grammar=grammar, lm=grammar)


def test_calibration_agrees_with_scikit_learn():
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(0)
    cues = np.column_stack([np.ones(5000), random.normal(size=(5000, 5))])
    correct = random.random(5000) < logistic(cues @ [2, 0.5, -1, 0, 0.3, -0.7])
    oracle = LogisticRegression(C=1e6, fit_intercept=False).fit(cues, correct).coef_[0]
    np.testing.assert_allclose(fitted_calibration(cues, correct, UNCHANGED), oracle, atol=0.03)


def test_a_fit_that_learns_only_chance_is_dropped():
    random = np.random.default_rng(0)
    cues = np.column_stack([np.ones(600), random.normal(3, 2, 600), random.normal(size=(600, 4))])
    correct = random.random(600) < logistic(cues @ UNCHANGED)
    assert fitted_calibration(cues, correct, UNCHANGED) == UNCHANGED


def test_training_stores_a_calibration(model):
    assert len(sonorant.Model.load(model).recogniser.ranking.calibration) == len(UNCHANGED)


def test_the_one_wrong_word_of_a_long_command_has_a_low_confidence(english, an4):
    model = english.with_grammar(["enter four five two two one"]).with_settings({"least_match": 0})
    transcript = model.transcribe(*soundfile.read(an4["enter four five eight two one"]))
    assert transcript.confidences[3] < 0.1 < 0.5 < np.median(transcript.confidences)


def test_long_loud_noise_at_the_ends_changes_only_the_times(english, an4):
    model, noise = english.with_grammar(COMMANDS), sound("white", 25, 0, seconds=6)
    speech = soundfile.read(an4["enter twenty one"], dtype="int16")[0]
    alone = model.transcribe(speech, RATE)
    surrounded = model.transcribe(np.concatenate([noise, speech, noise]), RATE)
    assert surrounded.text == "enter 21"
    np.testing.assert_allclose(surrounded.word_times, alone.word_times + 6, atol=0.1)
    assert surrounded.phone_times[[0, -1], [0, 1]] == pytest.approx([0, surrounded.seconds])


def test_with_grammar_takes_further_words_and_refuses_to_align(english, tmp_path):
    model = english.with_grammar(["rpt"], write(tmp_path / "words.txt", "rpt R IH0 P IY1 T\n"))
    assert model.recogniser.lexicon.entries_of("rpt")[0].phones == ("R", "IH0", "P", "IY1", "T")
    with pytest.raises(SonorantError, match="original model"):
        model.align_text(sound("white", 25, 0, seconds=1), RATE, "rpt")
