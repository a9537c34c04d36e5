"""N-gram models against OpenGrm, KenLM and brute force."""

import json
import re
import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sonorant
from sonorant.cli import main
from sonorant.data.ngram import GramIndex, NGramModel
from sonorant.data.numbered_text import NumberedText
from sonorant.formats.arpa import read_arpa, write_arpa
from sonorant_decoder.kneser_ney import KneserNey
from sonorant_decoder.pruning import EntropyPruner, _normalised, losses
from support import call, refusal, write

SEEDS = st.integers(0, 10**6)


def random_lm(seed, order):
    random = np.random.default_rng(seed)
    text = [random.choice(list("abc"), random.integers(1, 6)).tolist() for _ in range(30)]
    return KneserNey(order).train(text, "abcd")


def after(lm, history):
    """Return the probability of each word but <s>."""
    return np.exp(lm.conditionals(np.array([[*history, n] for n in range(1, len(lm.words))])))


@pytest.fixture(scope="module")
def books(shared, tmp_path_factory):
    """The transcripts of two parts of LibriSpeech, as text files."""
    folder = tmp_path_factory.mktemp("books")
    for part in ("train", "dev"):
        files = sorted((shared / "corpora/librispeech-5h" / part).rglob("*.trans.txt"))
        lines = (line.split(" ", 1)[1] for f in files for line in f.read_text().splitlines(True))
        # OpenGrm would take a quotation mark at a word's edge as part of the word.
        write(folder / part, re.sub(r"(?<!\w)'|'(?!\w)", "", "".join(lines).lower()))
    return folder


@given(SEEDS, st.integers(1, 4), st.integers(7, 200))
def test_probabilities_add_up_to_one_before_and_after_pruning(seed, order, size):
    whole = random_lm(seed, order)
    pruned = EntropyPruner().prune(whole, size)
    assert pruned.size == min(size, whole.size)
    for lm, history in product((whole, pruned), product(range(3, 7), repeat=order - 1)):
        assert after(lm, history).sum() == pytest.approx(1, abs=1e-4)
    assert all((pruned.find(grams[:, :-1]) >= 0).all() for grams in pruned.grams[1:])


@given(SEEDS)
def test_a_loss_is_the_relative_entropy_of_removing_the_n_gram(seed):
    lm = random_lm(seed, 3)
    row = np.flatnonzero(lm.grams[2][:, 0] > 0)[seed % 5]
    history = lm.grams[2][row, :2]
    parts = lm.grams, lm.log_probabilities, lm.backoffs
    less = _normalised(NGramModel(lm.words, *((*t[:2], np.delete(t[2], row, 0)) for t in parts)))
    chance = after(lm, [])[history[0] - 1] * after(lm, history[:1])[history[1] - 1]
    before = after(lm, history)
    entropy = chance * before @ np.log(before / after(less, history))
    assert losses(lm, 3)[row] == pytest.approx(entropy, abs=1e-6)


@given(SEEDS, st.integers(1, 6), st.sampled_from(["lm.arpa", "lm.gz"]))
def test_a_written_model_reads_back(tmp_path, seed, order, name):
    lm, sentences = random_lm(seed, order), ["abcabc", "dd", "", "xa"]
    write_arpa(tmp_path / name, lm)
    scores = read_arpa(tmp_path / name).token_scores(sentences)
    np.testing.assert_allclose(scores, lm.token_scores(sentences), atol=1e-4)


@given(SEEDS, st.integers(1, 9), st.sampled_from([3, 1000, 2**31 - 3]))
def test_an_index_finds_the_first_equal_row_however_wide_its_keys(seed, width, largest):
    random, numbers = np.random.default_rng(seed), np.array([0, 1, largest], np.int32)
    table = random.choice(numbers, (200, width))
    wanted = np.vstack([table, random.choice([*numbers, 2, -1, largest + 1], (200, width))])
    first = {tuple(row): n for n, row in reversed(list(enumerate(table.tolist())))}
    index = GramIndex(table)
    assert index.find(wanted).tolist() == [first.get(tuple(row), -1) for row in wanted.tolist()]
    assert index.has_repeats() == (len(first) < len(table))


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=6).map(tuple)), st.integers(2, 8))
def test_the_n_grams_are_those_of_the_sentences_in_sorted_order(sentences, order):
    text = NumberedText.of(sentences)
    assert list(text) == sentences and text[-2:] == sentences[-2:]
    lm = KneserNey(order).train(text, "ab")
    rows = [lm.encode(["<s>", *sentence, "</s>"]).tolist() for sentence in sentences]
    expected = [
        sorted({tuple(row[n : n + length]) for row in rows for n in range(len(row) - length + 1)})
        for length in range(2, order + 1)
    ]
    assert [[*map(tuple, grams.tolist())] for grams in lm.grams[1:]] == [*filter(None, expected)]


def test_perplexity_does_not_hold_the_text_in_memory(tmp_path, monkeypatch):
    def measured(copies):
        text = write(tmp_path / "text", "a b c x a\nc c\n" * copies)
        tracemalloc.start()
        figures = sonorant.lm_perplexity(tmp_path / "lm", text)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return figures, peak

    monkeypatch.setattr("sonorant.api.lm._BATCH", 99)
    write_arpa(tmp_path / "lm", random_lm(0, 3))
    (short, _), (_, small_peak), (long, large_peak) = map(measured, (1, 500, 5000))
    assert long.perplexity == pytest.approx(short.perplexity)
    assert (long.sentences, long.words, long.unknown) == (10_000, 35_000, 5000)
    assert large_peak < 2 * small_peak


def archive(opengrm, text, symbols, far):
    call(opengrm / "farcompilestrings", f"--symbols={symbols}", "--keep_symbols", text, far)
    return far


@pytest.mark.parametrize("order", [2, 3, 4])
def test_kneser_ney_equals_opengrms(opengrm, books, tmp_path, order):
    """OpenGrm leaves unigrams undiscounted, which slightly moves whatever backs off to them."""
    ours = sonorant.lm_train(books / "train", tmp_path / "ours", settings={"lm.order": order})
    symbols, far, counts, model, arpa = (tmp_path / name for name in "abcde")
    call(opengrm / "ngramsymbols", books / "train", symbols)
    far = archive(opengrm, books / "train", symbols, far)
    call(opengrm / "ngramcount", f"--order={order}", far, counts)
    call(opengrm / "ngrammake", "--method=kneser_ney", "--bins=3", counts, model)
    call(opengrm / "ngramprint", "--ARPA", model, arpa)
    theirs = read_arpa(arpa)
    rows = [ours.find(ours.encode(theirs.words)[grams]) for grams in theirs.grams]
    assert [sorted(own) for own in rows[1:]] == [list(range(len(g))) for g in ours.grams[1:]]
    for n, own in enumerate(rows):
        np.testing.assert_allclose(ours.backoffs[n][own], theirs.backoffs[n], atol=1e-4)
        gaps = np.exp(ours.log_probabilities[n][own]) - np.exp(theirs.log_probabilities[n])
        assert np.abs(gaps).max() < 1e-4


def test_kneser_ney_equals_kenlms_on_its_own_sample(shared):
    theirs = read_arpa(shared / "formats/arpa/kenlm/toy0.arpa")
    ours, sentences = KneserNey(3).train(["baab", "aaba"], "ab"), ["ab", "bbb", "aaba", "x"]
    np.testing.assert_allclose(ours.token_scores(sentences), theirs.token_scores(sentences), 1e-5)


def test_perplexity_and_pruning_from_the_command(opengrm, books, tmp_path, capsys):
    def perplexity(name, text=books / "dev"):
        assert main(["lm", "perplexity", str(tmp_path / name), str(text), "--json"]) == 0
        return json.loads(capsys.readouterr().out.splitlines()[-1])["perplexity"]

    assert main(["lm", "train", str(books / "train"), "--out", str(tmp_path / "whole")]) == 0
    for size in (20_000, 8_000):
        sonorant.lm_prune(tmp_path / "whole", tmp_path / str(size), size=size)
    figures = [perplexity(name) for name in ("whole", "20000", "8000")]
    assert figures == sorted(figures) and figures[2] < 1.3 * figures[0]
    symbols, far, model = (tmp_path / name for name in "abc")
    call(opengrm / "ngramread", "--ARPA", tmp_path / "8000", model)
    call(opengrm / "fstsymbols", f"--save_isymbols={symbols}", model, tmp_path / "copy")
    far = archive(opengrm, books / "train", symbols, far)
    said = call(opengrm / "ngramperplexity", model, far)
    expected = float(re.search(r"perplexity = ([\d.]+)", said)[1])
    assert perplexity("8000", books / "train") == pytest.approx(expected, rel=1e-3)
    assert "is kept" in refusal(capsys, "lm", "train", books / "dev", "--out", books / "train")


def test_sentence_probabilities(shared):
    assert NGramModel.open_loop("abc").log_probability("ab") == pytest.approx(3 * np.log(1 / 4))
    lm = read_arpa(shared / "formats/arpa/kaldi/input.arpa")
    # Kaldi's own test of this file gives a cost of 59.2649.
    assert lm.log_probability(["b", "b", "b", "a"]) == pytest.approx(-59.2649, abs=1e-3)


def test_other_toolkits_files_are_read(shared):
    files = sorted((shared / "formats/arpa").glob("*/*.arpa"))
    assert len(files) == 8 and all(read_arpa(file).order >= 2 for file in files)
