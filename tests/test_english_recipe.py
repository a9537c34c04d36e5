"""The recipe of the bundled model, on a miniature of its corpora made of synthetic speech."""

import json

import numpy as np
import pytest
import soundfile
from sonorant_recipes.english import without_stress
from sonorant_recipes.english_corpus import OpenEnglish

import sonorant
from sonorant import registry
from sonorant.data.phones import WORD_POSITIONS
from sonorant.formats.lexicon import read_lexicon
from support import DEMO, LEXICON, write

PARTS = {
    "librispeech-5h/train": range(1, 9),
    "librispeech-speakers/train": range(9, 13),
    "librispeech-5h/dev": [13],
    "librispeech-5h/test": [14],
    "librispeech-speakers/test": [15],
    "commonvoice-en": range(16, 22),
}
WRONG_CLIP = "AD-18.p1"


def stressed(phones):
    """Give the first vowel primary stress, and the others secondary."""
    digits = iter("12222")
    return [f"{p}{next(digits)}" if p[0] in "AEIOU" else p for p in map(str.upper, phones)]


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("english") / "corpora"
    demo = registry.create("corpus", "alphadigits").read(DEMO)
    utterances, rows = [*demo.train, *demo.dev, *demo.test], ["client_id\tpath\tsentence"]
    for part, speakers in PARTS.items():
        (clips := folder / part / "clips").mkdir(parents=True)
        chosen = [u for u in utterances if int(u.id[3:].partition(".")[0]) in speakers]
        names = {u.id[3:].replace(".", "-"): u for u in chosen}
        for name, utterance in names.items():
            soundfile.write(clips / f"{name}.flac", *soundfile.read(utterance.audio))
            words = utterance.words[::-1] if utterance.id == WRONG_CLIP else utterance.words
            if part == "commonvoice-en":
                rows.append(f'{utterance.speaker}\t{name}.flac\t"{" ".join(words)}."')
        write(
            clips / "a.trans.txt", "".join(f"{n} {' '.join(u.words)}\n" for n, u in names.items())
        )
    write(folder / "commonvoice-en/validated.tsv", "\n".join(rows))
    entries = read_lexicon(LEXICON).entries()
    write(
        folder / "cmudict", "".join(f"{e.word} {' '.join(stressed(e.phones))}\n" for e in entries)
    )
    write(folder / "text.txt", "".join(f"{' '.join(u.words)}\n" for u in demo.train))
    sonorant.lm_train(folder / "text.txt", folder / "lm.arpa")
    return folder


@pytest.fixture(scope="module")
def finished(corpora):
    out, files = corpora.parent / "out", {"lexicon": corpora / "cmudict", "lm": corpora / "lm.arpa"}
    settings = {"corpus.held_out": 6, "states": 200, "gaussians": 800, "refiner.rounds": 1}
    sonorant.run("english", out, corpus=corpora, settings=settings, jobs=1, **files)
    return out


def test_no_speaker_is_in_two_parts(corpora):
    corpus = OpenEnglish(str(corpora / "cmudict"), str(corpora / "lm.arpa"), 6).read(corpora)
    parts = [{u.speaker for u in part} for part in (corpus.train, corpus.dev, corpus.test)]
    assert list(map(len, parts)) == [16, 2, 3]
    assert len(set.union(*parts)) == 21


def test_it_recognises_new_speakers_and_leaves_out_a_wrong_clip(finished):
    results = json.loads((finished / "results.json").read_text())
    assert len(results["systems"]) == 3
    assert np.mean([figures["wer"] for figures in results["systems"].values()]) < 30
    assert "18-p1" in results["skipped"]
    assert len(results["skipped"]) < 5


def test_the_model_is_finished_but_for_its_graph(finished):
    model = sonorant.Model.load(finished / "model")
    assert model.refiner and model.recogniser.language.graph is None
    assert model.transcribe(*soundfile.read(DEMO / "speech/AD-1.p1.opus")).words


def test_degrees_of_stress_share_their_states_and_act_alike_as_contexts(finished):
    recogniser = sonorant.Model.load(finished / "model").recogniser
    phones, tree = recogniser.lexicon.phones, recogniser.acoustics.model.tree
    merged = list(map(without_stress, phones))
    first_variants = np.array([merged.index(phone) for phone in merged])
    assert (first_variants != np.arange(len(phones))).any()
    contexts = np.random.default_rng(0).integers(WORD_POSITIONS * len(phones), size=(5000, 3))
    numbers, positions = np.divmod(contexts, WORD_POSITIONS)
    others = WORD_POSITIONS * first_variants[numbers] + positions
    assert (tree.states(contexts, 3) == tree.states(others, 3)).all()
