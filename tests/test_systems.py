"""The systems as wholes: how they rank, how recipes use their steps, and what they can read."""

import json
import shutil
import sys

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant import registry
from sonorant.options import describe
from support import DEMO, LEXICON, ROOT, call, copy_speakers, refusal, write, write_reference


def test_the_systems_rank_on_real_speech_as_the_manual_says(shared, tmp_path):
    """Thirty of AN4's training speakers train, and twenty others test."""
    an4 = registry.create("corpus", "an4").read(shared / "corpora/an4")
    speakers = sorted({utterance.speaker for utterance in an4.train})
    parts = {
        "train": speakers[0::5] + speakers[1::5],
        "test": (speakers[2::5] + speakers[3::5])[:20],
    }
    for name, chosen in parts.items():
        utterances = [utterance for utterance in an4.train if utterance.speaker in chosen]
        write(tmp_path / name / "wav.scp", "".join(f"{u.id} {u.audio}\n" for u in utterances))
        write(tmp_path / name / "utt2spk", "".join(f"{u.id} {u.speaker}\n" for u in utterances))
        write(
            tmp_path / name / "text", "".join(f"{u.id} {' '.join(u.words)}\n" for u in utterances)
        )
    results = sonorant.run(
        "custom",
        tmp_path / "out",
        corpus=tmp_path,
        lexicon=shared / "corpora/an4/etc/an4.dic",
        lm=shared / "corpora/an4/etc/an4.lm",
        settings={"systems": "mono,tri,tri+svm,sat,best", "examples": 6000, "speeds": ()},
    )
    wer = {name: figures["wer"] for name, figures in results.systems.items()}
    assert wer["mono"] > wer["tri"] > wer["sat"] > wer["best"]
    assert wer["tri"] > wer["tri+svm"] > wer["best"]


def test_an_edited_copy_of_a_recipe_runs_from_any_folder(tmp_path):
    source = (ROOT / "recipes/alphadigits.py").read_text()
    write(tmp_path / "mine.py", source.replace('"gamma": 0.7', '"gamma": 0.25'))
    corpus = copy_speakers(DEMO, range(1, 9), tmp_path / "corpus")
    flags = "--corpus", corpus, "--out", "out", "--set", "systems=dissertation"
    call(sys.executable, "mine.py", *flags, cwd=tmp_path)
    options = json.loads((tmp_path / "out/results.json").read_text())["options"]["dissertation"]
    model = sonorant.Model.load(tmp_path / "out/models/dissertation")
    assert options["classifier.gamma"] == 0.25
    assert model.recogniser.ranking.rescorers[0].classifier.machine.kernel.gamma == 0.25


def test_a_group_of_options_adds_no_prefix():
    keys = {key for key, _, _ in describe(registry.create("system", "best"))}
    assert {"features", "sat.states", "rough.beam", "classifier.C", "speeds"} <= keys
    assert not {"common", "svm"} & keys


def test_a_corpus_plugin_serves_train_decode_and_align(speech, tmp_path, capsys):
    corpus = shutil.copytree(speech, tmp_path / "corpus")
    shutil.copy(LEXICON, corpus / "words.dict")
    plugin = {"corpus": "custom", "corpus.lexicon": "words.dict"}
    model = sonorant.train(corpus, tmp_path / "model", system="mono", settings=plugin)
    assert "IY" in model.recogniser.lexicon.phones and model.held_out["wer"] < 50
    decoded = sonorant.decode(model, corpus, tmp_path / "decoded", settings=plugin)
    reference = write_reference(corpus / "test", tmp_path / "reference")
    assert len(decoded.transcripts) == 36
    assert sonorant.score(reference, tmp_path / "decoded/text").wer < 50
    aligned = sonorant.align(model, corpus, tmp_path / "aligned", settings=plugin)
    assert len(aligned.transcripts) == 180
    flags = "--set", "corpus=custom", "--set", "part=dev", "--out", tmp_path / "none"
    assert "no dev part" in refusal(capsys, "decode", tmp_path / "model", corpus, *flags)


@pytest.mark.parametrize("sound", ["digital silence", "offset", "hiss"])
def test_words_aligned_to_no_speech_are_flagged(model, speech, tmp_path, sound):
    data = shutil.copytree(speech / "test/43", tmp_path / "data")
    noise = np.random.default_rng(0).normal(0, 0.02, 16000)
    samples = {"digital silence": 0 * noise, "offset": 0 * noise + 0.1, "hiss": noise}[sound]
    soundfile.write(data / "empty.wav", samples, 8000)
    write(data / "empty.txt", "one two three")
    aligned = sonorant.align(model, data, tmp_path / "out")
    assert list(aligned.flagged) == ["empty"]
    assert aligned.transcripts["empty"].confidences.max() < 0.1
