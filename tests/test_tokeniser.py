"""The one tokeniser, in many scripts and styles, with and without a lexicon."""

import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sonorant
from sonorant.asr.inputs import Inputs
from sonorant.data.corpus import Utterance
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.words import Vocabulary
from sonorant.evaluation.wer import count_errors
from support import call, write


def tokenised(text, listed=""):
    return " ".join(Vocabulary(listed.split()).tokenise(text.split()))


def spelled(text, table=None):
    utterances = [Utterance("u", "s", "u.wav", tuple(text.split()))]
    lexicon = Inputs.of(utterances, None, GraphemeG2p(table or {}), None).lexicon
    return {entry.word: " ".join(entry.phones) for entry in lexicon.entries()}


@pytest.mark.parametrize("joiner", ["—", "–", "--", "-", "‑", "...", "…", ",", "/", ".", "_", ":"])
def test_joined_words_are_split_where_only_the_parts_are_listed(joiner):
    assert tokenised(f"Nine{joiner}ten.", "NINE TEN") == "NINE TEN"
    assert tokenised(f"Nine{joiner}ten.", f"nine ten nine{joiner}ten") == f"nine{joiner}ten"


def test_every_mark_around_a_word_is_ignored():
    characters = map(chr, range(sys.maxunicode + 1))
    for mark in (
        c for c in characters if unicodedata.category(c) in ("Cf", "Pc", "Pd", "Po", "Pi")
    ):
        for listed in ("", "word"):
            assert tokenised(f"{mark}Word{mark} {mark}", listed) == "word", ascii(mark)


@pytest.mark.parametrize(
    ("text", "listed", "expected"),
    [
        ("**so** _so_ `so` ~so~ ‹so› 「so」 《so》 <<so>> ‘so’:", "", "so " * 8 + "so"),
        ("“'Em,” Dr., dogs’ cats'", "'em em dr. dogs' dogs cats", "'em dr. dogs' cats"),
        ("l’eau don't Ann's", "l' eau don t ann 's", "l' eau don't ann 's"),
        (
            "ex-mother-in-law nine-zog zog-zig",
            "ex mother-in-law nine",
            "ex mother-in-law nine zog zog-zig",
        ),
        ("!xo,!xo", "!xo xo", "!xo !xo"),
        ("می\u200cروم", "میروم", "میروم"),
        ("میروم؟", "می\u200cروم", "می\u200cروم"),
        ("می\u200cروم", "می روم", "می روم"),
        ("soft\xadly ﬁne ＯＫ", "", "softly fine ok"),
        ("Maße Masse MASSE", "masse maße", "maße masse masse"),
        ("Maße", "masse", "maße"),
        ("STRASSE fuß", "straße FUSS", "straße FUSS"),
        ("ΛΟΓΟΣ Λόγος", "", "λογος λόγος"),
        ("İzmir Işık", "", "izmir ışık"),
        ("ILIK İLİK Irmak", "ilik ılık ırmak", "ılık ilik ırmak"),
        ("(Pause), [laughs] <cough> no(pause)", "pause no", "(pause) [laughs] <cough> no (pause)"),
        ("a (long  pause). [Door slams]", "a long pause", "a (long_pause) [door_slams]"),
        ("[NOISE]. <s> </s> <sil>", "[noise] s <sil>", "[noise]"),
        ("(a b", "", "a b"),
        ("{ab cd}", "{ab cd}", "{ab cd}"),
        ("研究生命，很好。", "研究 研究生 生命 很", "研究 生命 很 好"),
        ("买T恤（笑）3件", "T恤", "买 T恤 （笑） 3 件"),
        ("コーヒーを飲む", "コーヒー 飲む", "コーヒー を 飲む"),
        ("กินข้าว", "กิน ข้าว", "กิน ข้าว"),
        ("กินข้าว", "", "กิ น ข้ า ว"),
        ("안녕 하세요.", "", "안녕 하세요"),
        (
            "$5.50, 1990s 50%. 1,000 10:30 -5 .5 3/4",
            "5 50 1",
            "$5.50 1990s 50% 1,000 10:30 -5 .5 3/4",
        ),
        ("New York, new car", "new_york new car", "new_york new car"),
        (
            "St. Louis new-york New York City",
            "st._louis new_york new_york_city",
            "st._louis new_york new_york_city",
        ),
    ],
)
def test_words_of_typed_text(text, listed, expected):
    assert tokenised(text, listed) == expected


PIECES = [*"abAIıİß5$%-.'’:_,()[]<> 中文ก้", "\u0301", "\u200c", "…", " ", " "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=1500)
@given(TEXTS, st.sampled_from(["", "a b ab a_b a. 'b 中文 [a] a-b-a 5 ss"]))
def test_tokenising_twice_changes_nothing(text, listed):
    once = tokenised(text, listed)
    assert tokenised(once, listed) == once
    typed = Vocabulary(listed.split()).typed_words(text.split())
    assert [word.word for word in typed] == once.split()


def test_each_word_comes_with_its_typed_text():
    vocabulary = Vocabulary(["maße", "dr.", "new_york", "a", "b"])
    tokens = ["“Maße,”", "(a", "pause)", "Dr.", "$5.50.", "New", "York", "A—b"]
    assert vocabulary.typed_words(tokens) == [
        ("maße", "Maße", 0),
        ("(a_pause)", "(a pause)", 1),
        ("dr.", "Dr.", 3),
        ("$5.50", "$5.50", 4),
        ("new_york", "New York", 5),
        ("a", "A", 7),
        ("b", "b", 7),
    ]


def test_spelling_without_a_lexicon():
    assert spelled("t͡ʃʰaː ˈⁿda.kʷi (long pause) घर। it's ʻa") == {
        "t͡ʃʰaː": "t͡ʃʰ aː",
        "ˈⁿda.kʷi": "ⁿd a kʷ i",
        "घर": "घ र",
        "it's": "i t s",
        "ʻa": "ʻ a",
    }
    table = {"'": ("ʔ",), "きゃ": ("ky", "a")}
    assert spelled("’a, a きゃく", table) == {"'a": "ʔ a", "a": "a", "きゃ": "ky a", "く": "く"}


def test_a_model_that_lacks_a_letter_uses_the_nearest():
    entries = GraphemeG2p().entries(["aß", "aς", "tʰ", "ж"], ["a", "s", "σ", "t"])
    assert [" ".join(entry.phones) for entry in entries] == ["a s s", "a σ", "t", "SPN"]


@pytest.mark.parametrize(
    ("reference", "hypothesis", "errors", "words"),
    [
        ("वह आया। «هل؟»", "वह आया هل", 0, 3),
        ("我很好，谢谢！", "我 很 冷 谢谢", 1, 5),
        ("die Maße", "die Masse", 1, 2),
        ("six-ten (long pause) [laughs] New York", "six ten new_york [noise]", 0, 4),
        ("5.50 a", "5 50 <unk>", 3, 2),
    ],
)
def test_scoring_uses_the_tokeniser(reference, hypothesis, errors, words):
    counts = count_errors(reference.split(), hypothesis.split())
    assert (counts.errors, counts.words) == (errors, words)


def test_a_language_model_keeps_spellings(tmp_path):
    lm = sonorant.lm_train(write(tmp_path / "text", "Der Fuß—ο λόγος.\n"), tmp_path / "lm")
    assert set(lm.words) == {"<s>", "</s>", "<unk>", "der", "fuß", "ο", "λόγος"}


def test_ascii_text_does_not_load_the_script_tables():
    code = "from sonorant.data.words import Vocabulary as V; V(['a']).tokenise(['A-b,', '(c)'])"
    assert (
        call(sys.executable, "-c", f"import sys; {code}; print('regex' in sys.modules)")
        == "False\n"
    )
