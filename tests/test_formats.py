"""HTK's, NIST's and Praat's files: other programs' samples, and round trips."""

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import sonorant
from sonorant.data.corpus import Utterance
from sonorant.data.graph import Graph, make_arcs
from sonorant.data.tiers import Interval, Tier
from sonorant.data.word_lattice import WordLattice, WordLink
from sonorant.formats.annotations import read_tiers, write_textgrid
from sonorant.formats.audio import read_audio
from sonorant.formats.folder import read_data
from sonorant.formats.htk import features as htk_features
from sonorant.formats.htk import labels as htk_labels
from sonorant.formats.kaldi import openfst
from sonorant.formats.nist import ctm
from sonorant_htk import slf as htk_lattice
from sonorant_htk.mlf import write_mlf
from sonorant_htk.word_alignment import word_lattice
from sonorant_scoring.ctm import read_ctm
from support import LEXICON, write
from test_decoder import LEXICON as TOY
from test_lattices import SEEDS, WEIGHTS, every_path, searched

WORDS = st.text("aé\"'\\.=/<語", min_size=1, max_size=5)
INTERVALS = st.lists(WORDS, max_size=5).map(
    lambda words: [Interval(n / 4, (n + 1) / 4, word) for n, word in enumerate(words)]
)


def test_sphere_with_shorten_mu_law_and_a_law_equals_sph2pipes(shared):
    files = sorted((shared / "formats/sphere/sph2pipe").glob("*.sph"))
    assert len(files) == 7
    for file in files:
        expected = soundfile.read(
            file.with_name(file.stem[:9] + ".wav"), dtype="int16", always_2d=True
        )
        for channel, samples in enumerate(expected[0].T):
            found = read_audio(Utterance("u", "s", str(file), channel=channel))
            np.testing.assert_equal(found, (samples, expected[1]))


@pytest.mark.parametrize("encoding", ["MP3", "OGG", "ULAW", "ALAW"])
def test_lossy_audio_gives_the_samples_of_its_decoded_copy(tmp_path, encoding):
    tone = np.sin(np.arange(8000) / 3) / 2
    how = {"subtype": encoding} if "LAW" in encoding else {"format": encoding}
    soundfile.write(tmp_path / "a.wav", tone, 8000, **how)
    found = read_audio(Utterance("u", "s", str(tmp_path / "a.wav")))[0] / 32768
    np.testing.assert_allclose(found, soundfile.read(tmp_path / "a.wav")[0], atol=1e-4)
    assert np.corrcoef(found[:8000], tone)[0, 1] > 0.99


def test_praats_and_elans_textgrids_in_both_forms(shared, tmp_path):
    found = {f.stem: read_tiers(f) for f in (shared / "formats/textgrid").glob("*.TextGrid")}
    assert len(found) == 8 and found["mary"] == found["mary_longfile"]
    assert [row.text for row in found["bobby_words"][0].intervals] == [
        "BOBBY",
        "RIPPED",
        "THE",
        "LEDGER",
    ]
    write_textgrid(tmp_path / "a", found["mary"], 0)
    (tmp_path / "b").write_bytes(
        (tmp_path / "a").read_text().encode("utf-16")
    )  # as Praat saves IPA
    assert read_tiers(tmp_path / "b") == found["mary"]


@given(st.lists(INTERVALS, min_size=1, max_size=3))
def test_textgrids_read_back(tmp_path, lists):
    tiers = [Tier(f"tier {n}", intervals) for n, intervals in enumerate(lists)]
    write_textgrid(tmp_path / "a", tiers, 9)
    assert read_tiers(tmp_path / "a") == tiers


@given(st.dictionaries(st.text("ab.é", min_size=1), INTERVALS))
def test_master_label_files_read_back(tmp_path, labels):
    write_mlf(tmp_path / "a", labels)
    assert htk_labels.read_mlf(tmp_path / "a") == labels


def test_htks_own_labels_and_lattice(shared, tmp_path):
    folder = shared / "formats/htk-labels"
    assert sonorant.score(folder / "phones0.mlf", folder / "aligned.mlf").insertions > 0
    assert htk_labels.read_mlf(folder / "words.mlf")["sample1"][0].text == "DIAL"
    lattice = htk_lattice.read_slf(shared / "formats/htk-slf/lattice.slf")
    assert (len(lattice.times), len(lattice.links), lattice.times[-1]) == (24, 39, 2.85)
    assert ("elaborate", -5847.54, -62.72) in [link[2:] for link in lattice.links]
    assert htk_labels.read_words(write(tmp_path / "a", "0 900000 hi -3\n900000 950000 x")) == (
        "hi",
        "x",
    )
    assert htk_labels.read_words(write(tmp_path / "a", "1 2 3")) == ("1", "2", "3")


@given(st.lists(WORDS, min_size=1, max_size=5))
def test_slf_reads_back(tmp_path, words):
    links = [WordLink(n, n + 1, word, -n / 2, -0.25) for n, word in enumerate([*words, ""])]
    lattice = WordLattice(links, [n / 4 for n in range(len(links) + 1)])
    htk_lattice.write_slf(tmp_path / "a", "u", lattice)
    assert htk_lattice.read_slf(tmp_path / "a") == lattice


@given(SEEDS)
def test_joining_phones_into_words_keeps_each_strings_best_score(seed):
    lattice, expected = searched(seed)[0], {}
    for cost, words, _ in every_path(lattice):
        expected.setdefault(tuple(TOY.words[n] for n in words), cost)
    joined = word_lattice(lattice, TOY, WEIGHTS, 0.01)
    best = [{(): 0.0}, *({} for _ in joined.times[1:])]
    for source, target, word, acoustic, lm in joined.links:
        for words, cost in best[source].items():
            key, cost = (*words, word) if word else words, cost + 0.3 * bool(word) - acoustic - lm
            best[target][key] = min(cost, best[target].get(key, np.inf))
    assert best[-1] == pytest.approx(expected, abs=1e-3)


@given(INTERVALS)
def test_ctm_reads_back(tmp_path, intervals):
    words = [ctm.TimedWord("r", "A", start, end - start, text) for start, end, text in intervals]
    ctm.write_ctm(tmp_path / "a", words)
    assert read_ctm(tmp_path / "a") == words


@given(SEEDS)
def test_fsts_read_back(tmp_path, seed):
    random = np.random.default_rng(seed)
    labels, words, sources, targets = random.integers(5, size=(4, seed % 9))
    graph = Graph.from_arcs(sources, make_arcs(labels, words, 0.5, targets), random.random(5), 3)
    openfst.write_fst(tmp_path / "a", graph)
    np.testing.assert_equal(vars(openfst.read_fst(tmp_path / "a")), vars(graph))


@given(SEEDS, st.sampled_from(["USER", "MFCC_C", "PLP_K", "FBANK_C_K"]))
def test_htk_features_read_back(tmp_path, seed, kind):
    frames = np.random.default_rng(seed).normal(size=(1 + seed % 7, 3)).astype("f4")
    htk_features.write_htk(tmp_path / "a", frames, 0.01, htk_features.ParameterKind.parse(kind))
    found, shift = htk_features.read_htk(tmp_path / "a")
    assert shift == 0.01 and found == pytest.approx(frames, abs=1e-3)


def test_htk_features_and_an_mlf_train_a_model(speech, tmp_path):
    sonorant.features(speech / "train", tmp_path / "htk", format="htk")
    labels = {u.id: [Interval(0, 0, w) for w in u.words] for u in read_data(speech / "train", True)}
    write_mlf(tmp_path / "htk/words.mlf", labels)
    model = sonorant.train(tmp_path / "htk", tmp_path / "model", lexicon=LEXICON, system="mono")
    sonorant.decode(model, tmp_path / "htk", tmp_path / "out")
    assert sonorant.score(tmp_path / "htk/words.mlf", tmp_path / "out/text").wer < 20
