"""The bundled model, on real speech that it never trained on."""

import runpy
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant.data.ngram import NGramModel
from sonorant.evaluation.wer import Errors, count_errors
from sonorant.formats.annotations import read_tiers
from sonorant_corpora.librispeech import utterances_under
from sonorant_english import FOLDER
from sonorant_features.augmentation import Condition
from support import SONORANT, call, write


@pytest.fixture(scope="module")
def english():
    return sonorant.Model.load("english")


@pytest.fixture(scope="module")
def sentences(shared):
    return utterances_under(shared / "corpora/librispeech-speakers/test/1580")[:5]


@pytest.fixture
def recordings(sentences, tmp_path):
    for utterance in sentences:
        write(tmp_path / f"data/ann/{utterance.id}.txt", " ".join(utterance.words).lower())
        shutil.copyfile(utterance.audio, tmp_path / f"data/ann/{utterance.id}.opus")
    return tmp_path / "data"


def word_error_rate(model, sentences):
    """Decode with a loop of the sentences' words and 500 others, whose graph is quick to build."""
    lexicon = model.recogniser.lexicon
    words = {word.lower() for u in sentences for word in u.words} | set(lexicon.words[1::250])
    lm = NGramModel.open_loop(sorted(words & set(lexicon.words)))
    model = replace(model, recogniser=model.recogniser.with_language(None, lm))
    hypotheses = (model.transcribe(*soundfile.read(u.audio)).words for u in sentences)
    references = ([word.lower() for word in u.words] for u in sentences)
    return sum(map(count_errors, references, hypotheses), Errors()).wer


def test_it_is_whole_small_and_credited(english):
    assert english.g2p and english.refiner and english.recogniser.lm.order == 3
    assert len(english.recogniser.lexicon.words) > 120_000
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 25e6
    notice = (FOLDER.parent / "NOTICE.txt").read_text()
    assert "Panayotov" in notice and notice.count("Redistributions in binary form") == 2


def test_its_boundaries_are_near_a_phoneticians(shared, tmp_path):
    pytest.importorskip("praatio")
    timit = shared / "corpora/timit-sample"
    speakers = sorted({file.name[:5] for file in (timit / "boundaries").iterdir()})
    for speaker in speakers:
        shutil.copytree(
            timit / "audio" / speaker, tmp_path / speaker, copy_function=shutil.copyfile
        )
    aligned = sonorant.align("english", tmp_path, tmp_path / "out")
    assert not aligned.faults and not aligned.flagged
    score = runpy.run_path(str(shared / "tools/score_boundaries.py"))["score"]
    figures = score(timit / "boundaries", tmp_path / "out", "phones")
    assert figures["% within 10 ms"] >= 63 and figures["% within 20 ms"] >= 80
    assert figures["mean ms"] <= 14 and not figures["missing files"]


def test_the_command_shows_stress_and_builds_no_graph(recordings, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    call(*SONORANT, "align", "english", recordings, "--out", "out", cwd=tmp_path)
    tiers = (tier for file in tmp_path.glob("out/*.TextGrid") for tier in read_tiers(file))
    phones = {i.text for tier in tiers if tier.name == "phones" for i in tier.intervals}
    assert {"AH0", "IY1", "S"} <= phones
    assert all(phone[-1] in "012" for phone in phones if phone.startswith(tuple("AEIOU")))
    assert not (tmp_path / "cache/sonorant").exists()


@pytest.mark.parametrize(
    "condition",
    [Condition(snr_db=15), Condition(rt60=0.5, direct_db=5), Condition(telephone_rate=8000)],
    ids=["noise", "room", "telephone"],
)
def test_words_stay_in_place_in_worse_conditions(english, sentences, condition):
    shifts = []
    for utterance in sentences:
        clean, text = soundfile.read(utterance.audio), " ".join(utterance.words)
        degraded = condition.apply(*clean, np.random.default_rng(0))
        first, second = (
            english.align_text(*audio, text).word_intervals() for audio in (clean, degraded)
        )
        shifts += [abs(a.start - b.start) for a, b in zip(first, second, strict=True)]
    assert np.mean(np.array(shifts) < 0.03) > 0.8


def test_it_decodes_before_and_after_adapting(english, sentences, recordings, tmp_path):
    assert word_error_rate(english, sentences) < 30
    sonorant.adapt("english", recordings, tmp_path / "adapted")
    adapted = sonorant.Model.load(tmp_path / "adapted")
    assert adapted.recogniser.lm.size == english.recogniser.lm.size
    assert word_error_rate(adapted, sentences) < 30
