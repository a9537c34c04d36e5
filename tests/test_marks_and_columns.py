"""Marks that belong to a word or to no word, and lexicon lines with odd columns."""

import pytest

from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.words import Vocabulary
from sonorant.errors import SonorantError
from sonorant.formats.lexicon import read_lexicon
from support import write


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ma˥ ma˧˥, ka˞", "ma˥ ma˧˥ ka˞"),
        ("Ինչպե՞ս ես։ Ա՜խ", "ինչպես ես ախ"),
        ("two :( six eight :) one", "two six eight one"),
        ("two:-( six (: eight :) <3 one -> ten", "two six eight 3 one ten"),
        ("so:(long pause) yes", "so (long_pause) yes"),
        ("x [a [b] c] y", "x [a_[b]_c] y"),
        ("((maybe))", "(maybe)"),
        ('{\\an8}<i>six</i> <font color="red">one</font> <cough>', "six one <cough>"),
    ],
)
def test_marks_stay_in_their_word_or_leave_no_word(text, words):
    assert Vocabulary(()).tokenise(text.split()) == tuple(words.split())


def test_a_listed_tag_is_a_word():
    assert Vocabulary(["<b>"]).tokenise(["<b>", "<i>"]) == ("<b>",)


def test_tones_and_hooks_are_spelled_with_their_letter():
    assert GraphemeG2p().phones("ma˧˥ka˞") == ["m", "a˧˥", "k", "a˞"]


def test_the_modifier_apostrophe_matches_the_plain_one_unless_both_are_listed():
    vocabulary = Vocabulary(["don't", "мʼяч", "kʼa", "k'a"])
    typed = ["Donʼt", "м’яч", "Kʼa", "K'a"]
    assert vocabulary.tokenise(typed) == ("don't", "мʼяч", "kʼa", "k'a")


@pytest.mark.parametrize(
    ("line", "word", "phones"),
    [
        ('"NEW YORK" N UW', "NEW_YORK", "N UW"),
        ('"NEW YORK" [NY] N UW', "NEW_YORK", "N UW"),
        ('"QUOTE K W OW T', '"QUOTE', "K W OW T"),
        ("five F\tAY V", "five", "F AY V"),
        ("thigh TH\tAY", "thigh", "TH AY"),
        ("plan B\tP L AE N B IY", "plan_B", "P L AE N B IY"),
        ("vitamin K\tV AY T AH M IH N K EY", "vitamin_K", "V AY T AH M IH N K EY"),
        ("ma\tm\ta\t55", "ma", "m a 55"),
    ],
)
def test_the_headword_ends_where_the_phones_start(tmp_path, line, word, phones):
    lexicon = read_lexicon(write(tmp_path / "lexicon", f"fork\tF AO R K\n{line}\n"))
    assert [entry.phones for entry in lexicon.entries_of(word)] == [tuple(phones.split())]


def test_a_column_of_counts_is_named(tmp_path):
    with pytest.raises(SonorantError, match="line 1: the column '120' follows the phones"):
        read_lexicon(write(tmp_path / "lexicon", "one\tW AH N\t120\n"))
