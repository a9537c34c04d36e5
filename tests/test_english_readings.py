"""English numerals, symbols and abbreviations, read aloud."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonorant_g2p.english import English

SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
SMALL += " fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
VALUES = {word: n for n, word in enumerate(SMALL.split())} | {"a": 1, "and": 0}
VALUES |= {word: 20 + 10 * n for n, word in enumerate(TENS.split())}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}


def value_of(words):
    total = group = 0
    for word in words:
        if word in SCALES:
            total, group = total + group * SCALES[word], 0
        else:
            group = group * 100 if word == "hundred" else group + VALUES[word]
    return total + group


def can_be_said(text, speech):
    """Whether some choice of a reading for each word gives `speech`."""
    starts, words = {""}, text.split()
    for word, readings in zip(words, English().readings(words), strict=True):
        ways = [" ".join(reading) for reading in readings] or [word.lower()]
        starts = {f"{start} {way}".strip() for start in starts for way in ways}
    return speech in starts


@settings(derandomize=True, deadline=None)
@given(st.integers(1000, 10**15 - 1))
def test_every_reading_of_an_amount_has_its_value(number):
    (readings,) = English().readings([f"{number:,}"])
    assert {value_of(reading) for reading in readings} == {number}


@pytest.mark.parametrize(
    ("text", "speech"),
    [
        ("1990", "nineteen ninety"),
        ("1990", "one thousand nine hundred and ninety"),
        ("1905", "nineteen oh five"),
        ("2008", "two thousand eight"),
        ("1960s", "nineteen sixties"),
        ("007", "double oh seven"),
        ("42", "four two"),
        ("112th", "hundred and twelfth"),
        ("-0.25", "minus zero point two five"),
        ("2½", "two and a half"),
        ("1 3/4", "one and three quarters"),
        ("9:05am", "nine oh five a. m."),
        ("15:45", "quarter to four"),
        ("$1.01", "one dollar and one cent"),
        ("$5 million", "five million dollars"),
        ("£2.5bn", "two point five billion pounds"),
        ("5–10%", "five to ten percent"),
        ("555-0134", "five five five oh one three four"),
        ("4/7/1976", "the fourth of july nineteen seventy six"),
        ("June 3", "june third"),
        ("MP3", "m. p. three"),
        ("COVID-19", "covid nineteen"),
        ("R&D", "r. and d."),
        ("me@example.org", "me at example dot org"),
        ("Dr. Lee", "doctor lee"),
        ("Elm St", "elm street"),
        ("e.g.", "for example"),
        ("1 km", "one kilometer"),
        ("10 yrs.", "ten years"),
        ("a few wks", "a few weeks"),
        ("No. 7", "number seven"),
        ("Henry VIII", "henry the eighth"),
        ("the WHO", "the w. h. o."),
    ],
)
def test_a_usual_way_to_say_it_is_offered(text, speech):
    assert can_be_said(text, speech)


@pytest.mark.parametrize("text", ["no I am in it", "WHO DID MIX IT", "well-known don't"])
def test_ordinary_words_have_no_readings(text):
    assert not any(English().readings(text.split()))


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.text("0011259,.:/-$%'stm²٣½é ", max_size=12), max_size=3))
def test_any_text_gets_a_bounded_number_of_readings(words):
    readings = English().readings(words)
    assert len(readings) == len(words)
    assert all(len(ways) <= 12 and all(ways) for ways in readings)
