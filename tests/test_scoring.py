"""Word errors against sclite, and the measures that are built on them."""

import json
import re
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sonorant_recipes.dissertation.errors import class_wer, difference
from sonorant_recipes.experiments.outcome import Outcome

import sonorant
from sonorant.cli import main
from sonorant.data.corpus import Utterance
from sonorant.data.lattice import NBest, Weights
from sonorant.data.phones import SINGLE, WORD_POSITIONS
from sonorant.data.transcript import Transcript
from sonorant.evaluation import wer
from sonorant.formats.transcripts import read_transcripts
from sonorant_combine.linear import Linear
from sonorant_scoring.significance import compared, ratio_interval
from support import call, refusal, write

SENTENCES = st.lists(st.sampled_from("abcd"), max_size=8)


def listed(probabilities):
    """Return a list in which each letter is a word of ten frames."""
    segments = [
        (2 * WORD_POSITIONS + SINGLE, 10 * n, 10 * n + 10)
        for s in probabilities
        for n in range(len(s))
    ]
    scores = {"lm": np.log(list(probabilities.values())), "acoustic": np.zeros(len(probabilities))}
    first = np.cumsum([0, *map(len, probabilities)])
    return NBest(tuple(map(tuple, probabilities)), scores, np.array(segments), first)


def outcome_of(reference, probabilities):
    transcript = Transcript(listed(probabilities), Weights(), 0.01)
    return Outcome([Utterance("u", "s", "", tuple(reference))], {"u": transcript})


def test_counts_equal_sclites(sclite, tmp_path):
    random = np.random.default_rng(0)
    for name in ("ref", "hyp"):
        texts = (" ".join(random.choice(list("abcd"), random.integers(1, 12))) for _ in range(500))
        write(tmp_path / name, "".join(f"{text} (s_{n})\n" for n, text in enumerate(texts)))
    files = "-r", "ref", "trn", "-h", "hyp", "trn"
    table = call(*sclite, *files, "-i", "spu_id", "-o", "rsum", "stdout", cwd=tmp_path)
    _, words, _, *kinds = map(int, re.findall(r"\d+", re.search(r"\| Sum .*", table)[0])[:6])
    assert sonorant.score(tmp_path / "ref", tmp_path / "hyp") == wer.Errors(words, *kinds)
    in_memory = (read_transcripts(tmp_path / name) for name in ("ref", "hyp"))
    assert sonorant.score(*in_memory) == wer.Errors(words, *kinds)


@given(st.lists(st.tuples(SENTENCES, SENTENCES), max_size=9), st.integers(1, 90))
def test_texts_side_by_side_have_the_errors_that_they_have_alone(monkeypatch, pairs, most_cells):
    monkeypatch.setattr("sonorant.evaluation.edits._SIDE_BY_SIDE", 4)
    monkeypatch.setattr("sonorant.evaluation.edits._MOST_CELLS", most_cells)
    assert wer.count_errors_in_pairs(pairs) == [wer.count_errors(*pair) for pair in pairs]


def test_scoring_sentences_does_not_import_numba(tmp_path):
    files = write(tmp_path / "ref", "u a b c\n"), write(tmp_path / "hyp", "u a c\n")
    code = "import sys, sonorant.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
    printed = call(sys.executable, "-c", code, "score", *files)
    assert printed.startswith("WER 33.33") and "numba" not in printed.split()


@given(SENTENCES, SENTENCES)
def test_an_alignment_holds_both_sentences_and_its_counts(said, heard):
    pairs = wer.align(said, heard)
    assert [a for a, _ in pairs if a] == said and [b for _, b in pairs if b] == heard
    assert sum(a != b for a, b in pairs) == wer.count_errors(said, heard).errors


def test_the_command_ignores_case_and_punctuation_and_counts_missing_lines(tmp_path, capsys):
    said = write(tmp_path / "ref", "\ufeffu1\tHello, World.\r\n\r\nu2 two words\r\nu3 a b\r\n")
    heard = write(tmp_path / "hyp", "u3 a x b\nu1 hello word\n")
    assert main(["score", str(said), str(heard), "--json"]) == 0
    counts = {"errors": 4, "words": 6, "substitutions": 1, "deletions": 2, "insertions": 1}
    assert json.loads(capsys.readouterr().out) == {"wer": 66.67, **counts}
    assert "u2" in refusal(capsys, "score", heard, said)


def test_intervals_cover_the_true_rate():
    random, speakers = np.random.default_rng(0), np.repeat(np.arange(30), 5).astype(str)
    trials = (random.binomial(10, np.repeat(random.beta(2, 18, 30), 5)) for _ in range(60))
    intervals = [ratio_interval(errors, np.full(150, 10), speakers) for errors in trials]
    assert 50 <= sum(low < 10 < high for low, high in intervals) < 60


def test_confidences_and_their_cross_entropy():
    outcome = outcome_of("ac", {"ab": 0.6, "ac": 0.3, "dc": 0.1})
    np.testing.assert_allclose(outcome.transcripts["u"].confidences, [0.891, 0.594])
    assert outcome.normalised_cross_entropy == pytest.approx(1 + np.log2(0.891 * 0.406) / 2)
    assert (outcome.total.errors, outcome.oracle.total.errors) == (1, 0)
    assert (class_wer(outcome, "a"), class_wer(outcome, "c"), class_wer(outcome, "z")) == (
        0,
        100,
        None,
    )


def test_minimum_risk_prefers_the_hypothesis_that_others_resemble():
    nbest = listed({"ab": 0.35, "cd": 0.25, "ce": 0.2, "fd": 0.2})
    assert Linear(minimum_risk=False).rank(nbest, Weights()).words[0] == ("a", "b")
    assert Linear(minimum_risk=True).rank(nbest, Weights()).words[0] == ("c", "d")


def test_tuning_trusts_the_score_that_knows():
    random, lists = np.random.default_rng(0), []
    for _ in range(200):
        nbest = listed({"a": 0.5, "b": 0.5}).with_score("noise", random.normal(0, 2, 2))
        lists.append(nbest.with_score("signal", np.array([1, -1]) + random.normal(0, 1, 2)))
    start = Weights(extra={"noise": 1.0, "signal": 1.0})
    extra = Linear().tune(lists, [np.array([0, 1])] * 200, start).extra
    assert extra["signal"] > 5 * extra["noise"]


def test_kinds_of_segmentation_error():
    truth = np.array([[0, 0, 5], [11, 5, 20], [13, 20, 30]])
    assert difference(truth, np.array([[16, 3, 22], [13, 22, 30]]), 3) == "alike"
    assert difference(truth, np.array([[11, 5, 24], [13, 24, 30]]), 3) == "type A"
    assert difference(truth, np.array([[14, 5, 30]]), 3) == "type B"


@pytest.mark.parametrize(
    ("reference", "hypothesis", "glm", "lenient"),
    [
        ("csrnab.ref", "csrnab.hyp", None, False),
        ("csrnab1.ref", "csrnab1.hyp", None, False),
        ("tests.ref", "tests.hyp", None, False),
        ("tests.ref", "tests.hyp", None, True),
        ("lvc_ref.stm", "lvc_hyp.ctm", None, False),
        ("lvc_ref.stm", "lvc_hypc.ctm", None, True),
        ("lvc_refe.stm", "lvc_hyp.ctm", None, False),
        ("lvc_refm.stm", "lvc_hypm.ctm", None, False),
        ("tima_ref.ctm", "tima_hyp.ctm", None, False),
        ("lvc_refe.stm", "lvc_hyp.ctm", "example.glm", True),
        ("lvc_refe.stm", "lvc_hyp.ctm", "en20030506.glm", True),
        ("csrnab.ref", "csrnab.hyp", "en20030506.glm", True),
    ],
)
def test_nists_samples(shared, nist_counts, reference, hypothesis, glm, lenient):
    files = [
        name and shared / "formats/nist-scoring" / name for name in (reference, hypothesis, glm)
    ]
    found = sonorant.score(*files[:2], glm=files[2], lenient=lenient)
    assert found.as_dict() == nist_counts(*files, ("-F", "-D") * lenient)


def test_each_speakers_counts_equal_those_that_nist_ships(shared, capsys):
    folder = shared / "formats/nist-scoring/test1.base"
    files = folder / "lvc_refe.stm", folder / "lvc_hyp.ctm", "--glm", folder / "example.glm"
    assert main(["score", *map(str, files), "--by-speaker", "--json"]) == 0
    table = (folder / "lvc_hyp.ctm.filt.raw").read_text()
    speakers = json.loads(capsys.readouterr().out)["speakers"]
    assert len(speakers) == 4
    for name, counts in speakers.items():
        _, words, _, *kinds = map(int, re.findall(r"\d+", re.search(f"{name}(.*)", table)[1])[:6])
        assert counts == wer.Errors(words, *kinds).as_dict()


def test_random_alternatives_count_as_in_sclite(nist_counts, tmp_path):
    random = np.random.default_rng(0)
    parts = [*"abcabc", "(a)", "ab-", "abc", "{ a / b c }", "{ c / @ }", "{ b / a { c / @ } b }"]
    for name in ("ref", "hyp"):
        texts = (" ".join(random.choice(parts, random.integers(1, 9))) for _ in range(500))
        write(tmp_path / name, "".join(f"{text} (s_{n})\n" for n, text in enumerate(texts)))
    files = tmp_path / "ref", tmp_path / "hyp"
    assert sonorant.score(*files, lenient=True).as_dict() == nist_counts(*files, flags=["-F", "-D"])


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=9))
def test_the_paired_test_equals_trying_every_swap(extra):
    sums = np.abs([np.dot(signs, extra) for signs in product((1, -1), repeat=len(extra))])
    found = compared(np.add(extra, 3), [3] * len(extra), ["s"] * len(extra))
    assert found.p == pytest.approx(np.mean(sums >= abs(sum(extra))), abs=0.015)


def test_the_command_compares_two_systems_and_counts_characters(tmp_path, capsys):
    said, worse = (
        write(tmp_path / name, "".join(f"s{n}-1 ab {last}\n" for n in range(12)))
        for name, last in (("ref", "cd"), ("hyp", "cx"))
    )
    assert main(["score", str(said), str(worse), "--against", str(said), "--characters"]) == 0
    printed = capsys.readouterr().out
    assert "CER 25.00 %" in printed and "; significant by speaker" in printed
