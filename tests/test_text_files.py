"""Lexicons, transcripts and scoring files, as other programs write them."""

from pathlib import Path

import pytest

import sonorant
from sonorant import SonorantError
from sonorant.asr.language import chosen_language
from sonorant.formats.htk.labels import read_words
from sonorant.formats.lexicon import read_lexicon
from support import write

OLD_MODEL = Path(__file__).parent / "format-1" / "best"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no\t1\t0.1\t1\t1.2\tn oʊ\ngo\tɡ oʊ\n", {"no": "n oʊ", "go": "ɡ oʊ"}),
        ("no\t1\tn o\ngo\tg o\nso 0.5 0 1 1 s o\n", {"no": "n o", "go": "g o", "so": "s o"}),
        ("y 1 t\nty t 1\nearth 3 T\n", {"y": "1 t", "ty": "t 1", "earth": "3 T"}),
        ("NO [no] n ow sp\n\\'EM ['em] 0.5 m\nEND [] sil\n", {"NO": "n ow sp", "'EM": "m"}),
        ("<eps>\tsil\n<unk>\tspn\n[cough]\tspn\n", {"[cough]": "SPN"}),
        (
            "il y a\ti l j a\ny\ty\nroute 66\tr u\n",
            {"il_y_a": "i l j a", "y": "y", "route_66": "r u"},
        ),
        (
            "san jose\tS AE N\nsan S\tAE N\nan AE N\n",
            {"san_jose": "S AE N", "san": "S AE N", "an": "AE N"},
        ),
    ],
)
def test_lexicons_of_other_programs(tmp_path, text, expected):
    entries = read_lexicon(write(tmp_path / "lexicon", text)).entries()
    assert {entry.word: " ".join(entry.phones) for entry in entries} == expected


def test_a_headword_of_several_words_matches_in_transcripts(tmp_path):
    lexicon = read_lexicon(write(tmp_path / "lexicon", "Hà Nội\th a n o j\nở\tə\n"))
    assert lexicon.vocabulary.tokenise(["Ở", "hà", "nội."]) == ("ở", "Hà_Nội")


def test_joined_files_may_have_several_byte_order_marks(tmp_path):
    lexicon = read_lexicon(write(tmp_path / "lexicon", "\ufeffa A\n\ufeff;; more\n\ufeffb B\n"))
    assert lexicon.words[1:] == ("a", "b")


def test_a_line_that_is_not_utf8_is_named(tmp_path):
    (tmp_path / "lexicon").write_bytes(b"a A\n" * 5000 + "né N E\n".encode("latin-1"))
    with pytest.raises(SonorantError, match="line 5001 is not UTF-8"):
        read_lexicon(tmp_path / "lexicon")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("7 90210 E L M", None),
        ("0 90210 elm", None),
        ("310 5550199 call me", None),
        ("7 90210 elm\n8 90211 oak", None),
        ("0 4000000 elm", "elm"),
        ("0 4000000 elm -20.5\n4000000 6000000 oak -9.1", "elm oak"),
    ],
)
def test_numbers_are_times_only_where_they_can_be(tmp_path, text, words):
    assert list(read_words(write(tmp_path / "a.lab", text))) == (words or text).split()


@pytest.mark.parametrize("shares_a_word", [False, True])
def test_a_lexicon_replaces_and_added_words_add(tmp_path, shares_a_word):
    model = sonorant.Model.load(OLD_MODEL)
    trained = model.recogniser.lexicon
    words = ["novel", trained.words[1]] if shares_a_word else ["novel"]
    path = write(tmp_path / "lexicon", "".join(f"{w} {trained.phones[2]}\n" for w in words))
    lexicon, lm = chosen_language(model, path, None, None)
    assert set(lexicon.words[1:]) == set(words) and "novel" in lm.words
    assert set(chosen_language(model, None, path, None)[0].words) == {*trained.words, "novel"}


def counts(folder, reference, hypothesis, names=("ref", "hyp"), **options):
    files = write(folder / names[0], reference), write(folder / names[1], hypothesis)
    score = sonorant.score(*files, **options)
    return score.errors, score.words


@pytest.mark.parametrize("with_glm", [False, True])
def test_asides_and_doubled_parentheses_of_eval2000(tmp_path, with_glm):
    stm = "r A s 0 9 <O> <B_ASIDE> SIT <E_ASIDE> ((WH-) WELL\n"
    ctm = "r A 1 0.2 sit\nr A 5 0.2 well\n"
    glm = write(tmp_path / "a.glm", "UM => %HESITATION / [ ] __ [ ]\n") if with_glm else None
    assert counts(tmp_path, stm, ctm, ("a.stm", "a.ctm"), glm=glm, lenient=True) == (0, 3)


def test_sphinxs_hypotheses_have_scores(tmp_path):
    hypothesis = "<s> go(2) on </s> (u-1 -5120)\n(u-2 0)\n"
    assert counts(tmp_path, "go on (u-1)\nstop (u-2)\n", hypothesis) == (1, 3)


def test_a_last_note_is_no_id_and_optional_words_still_count(tmp_path):
    assert counts(tmp_path, "u1 go on (laughs)\n", "u1 go on\n") == (0, 2)
    assert counts(tmp_path, "u1 go (you know)\n", "u1 go\n", lenient=True) == (0, 3)
    assert counts(tmp_path, "go (uh) on (u1)\n", "go on (u1)\n") == (1, 3)
    assert counts(tmp_path, "u1 go (uh) [door slams] on\n", "u1 go on\n", lenient=True) == (0, 3)


def test_an_mlf_may_have_one_stem_in_two_folders(tmp_path):
    reference = '#!MLF!#\n"/c/ann/x.lab"\nGO\n.\n"/c/bo/x.lab"\nNO\nNO\n.\n'
    assert counts(tmp_path, reference, reference.replace("/c/", "out/")) == (0, 3)
    assert counts(tmp_path, reference, '#!MLF!#\n"*/bo/x.rec"\nNO\nNO\n.\n') == (1, 3)
    assert counts(tmp_path, reference, "ann-x go\nbo-x no so\n") == (1, 3)
