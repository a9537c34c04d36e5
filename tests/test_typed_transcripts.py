"""Transcripts as people type them: numerals, unknown words, and the list of guesses."""

import itertools
import logging
from dataclasses import replace

import pytest

from sonorant import registry
from sonorant.asr.inputs import Inputs
from sonorant.asr.language import new_entries, prepare_alignment
from sonorant.asr.model import Model
from sonorant.asr.pronouncing import Guessing, LearnedGuessing, Pronouncer, guessing_options
from sonorant.asr.validation import Validation
from sonorant.data.corpus import Utterance
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.stress import with_stress_of
from sonorant.errors import SonorantError
from sonorant.formats.lexicon import read_lexicon
from sonorant.runtime.outputs import output_folder
from sonorant_annotations.guess_list import report_guesses
from sonorant_validation.text_checks import check_text

ENGLISH = "one two three four five six seven eight nine nineteen ninety and million dollars doctor"
ENGLISH += " in in. r d"
MADE_UP = list(map("".join, itertools.product(["ba", "di", "ku", "mo", "se"], repeat=3)))


def spelled(words):
    """Return a lexicon in which each letter is a phone."""
    return Lexicon.build(Pronunciation(w, tuple(w.upper().replace(".", "X"))) for w in words)


def listed(*lines):
    return Lexicon.build(Pronunciation(line.split()[0], tuple(line.split()[1:])) for line in lines)


@pytest.fixture(scope="module")
def pronouncer():
    lexicon = spelled(ENGLISH.split() + MADE_UP)
    g2p = registry.create("g2p", "joint-sequence").train(list(lexicon.entries()))
    return Pronouncer(lexicon, g2p, Guessing())


def variants(pronounced, word):
    return ["".join(entry.phones).lower() for entry in pronounced.entries if entry.word == word]


def utterance(text):
    return Utterance("a", "a.wav", "speaker", tuple(text.split()))


def test_words_keep_their_spelling_and_get_their_readings(pronouncer):
    text = "“Dr. Moku,” & R&D: $5 million (a cough) 1990, in."
    pronounced = pronouncer.pronounce([text.split()])
    assert pronounced.texts == [
        ("Dr", "Moku", "&", "R&D", "$5", "million", "(a_cough)", "1990", "in")
    ]
    expected = {"Dr": "doctor", "Moku": "moku", "&": "and", "R&D": "randd", "$5": "five"}
    expected |= {"million": "milliondollars", "1990": "nineteenninety", "in": "in"}
    assert all(speech in variants(pronounced, word) for word, speech in expected.items())
    assert not variants(pronounced, "(a_cough)")
    assert set(pronounced.guesses.variants) == {"dr", "moku", "&", "r&d", "$5", "1990"}


def test_numerals_are_not_read_in_another_language():
    lexicon = spelled([*MADE_UP, "nine", "six", "and"])
    pronounced = Pronouncer(lexicon, None, Guessing()).pronounce([["9", "&", "six"]])
    assert pronounced.texts == [("9", "six")]
    assert [entry.word for entry in pronounced.entries] == ["six"]


def test_guessing_can_be_turned_off():
    options, rest = guessing_options(LearnedGuessing, {"guess": "false", "g2p.letters": 2, "a": 1})
    assert (options.g2p.letters, rest) == (2, {"a": 1})
    assert not Pronouncer(spelled(ENGLISH.split()), None, options).pronounce([["9"]]).entries


def test_a_corrected_list_of_guesses_is_kept_and_new_guesses_go_beside_it(pronouncer, tmp_path):
    def write(text):
        with output_folder(tmp_path) as output:
            report_guesses(pronouncer.pronounce([text.split()]).guesses, output, {})
        return {path.name: read_lexicon(path).words[1:] for path in tmp_path.glob("*.dict")}

    assert write("Moku #1 1990") == {"guessed.dict": ("1990", "moku")}
    (tmp_path / "guessed.dict").write_text("moku M U\n")
    assert write("Badi") == {"guessed.dict": ("moku",), "guessed-2.dict": ("badi",)}
    assert write("one") == {"guessed.dict": ("moku",)}


def test_training_adds_unknown_words_and_validate_says_so():
    utterances = [utterance("Moku badiku [noise] mokuse")]
    inputs = Inputs.of(utterances, spelled(MADE_UP), None, None)
    guessed = inputs.with_guesses(utterances, LearnedGuessing())
    assert guessed.lexicon.entries_of("moku")[0].phones == tuple("MOKU")
    assert set(guessed.lexicon.words) - set(inputs.lexicon.words) == {"moku"}
    validation = Validation()
    check_text(validation, utterances, inputs)
    assert validation.warnings[0] == "Training would guess how to say 1 word: moku."


@pytest.mark.parametrize(
    ("model_line", "line", "expected"),
    [
        ("x A0 A1 B", "new B A B A", ["B A1 B A0", "B A0 B A1"]),
        ("x A0 A1 B", "X A A B", ["A0 A1 B"]),
        ("x A0 A1 B", "new A1 B A", ["A1 B A0"]),
        ("x A B", "new B A1 B A0", ["B A B A"]),
    ],
)
def test_stress_digits_are_fitted_to_the_model(model_line, line, expected):
    entries = with_stress_of(listed(model_line), listed(line))
    assert [" ".join(entry.phones) for entry in entries] == expected


@pytest.fixture(scope="module")
def guessing_model(model):
    """The demonstration's model, with a G2P that knows a made-up spelling of its phones."""
    loaded = Model.load(model)
    sounds = dict(zip("badikumose", loaded.recogniser.lexicon.phones[2:], strict=False))
    entries = [Pronunciation(word, tuple(map(sounds.get, word))) for word in MADE_UP]
    return replace(loaded, g2p=registry.create("g2p", "joint-sequence").train(entries)), sounds


def test_a_bare_word_list_is_pronounced(guessing_model, tmp_path):
    model, sounds = guessing_model
    (path := tmp_path / "words.txt").write_text("Moku\n")
    assert new_entries(model, path) == [Pronunciation("Moku", tuple(map(sounds.get, "moku")))]
    path.write_text("Moku\nжук\n", encoding="utf-8")
    with pytest.raises(SonorantError, match="line 2: the model cannot guess"):
        new_entries(model, path)


def test_a_correction_replaces_a_guess_and_the_rest_is_noise(guessing_model, tmp_path, caplog):
    model, sounds = guessing_model
    (path := tmp_path / "fixed.dict").write_text(f"moku {sounds['a']}\n")
    with caplog.at_level(logging.WARNING, "sonorant"):
        small, typed, guesses = prepare_alignment(
            model, [utterance("Moku, Badi Жук!")], path, Guessing(), {}
        )
    phones = {entry.word: entry.phones for entry in small.recogniser.lexicon.entries()}
    assert typed[0].words == ("Moku", "Badi", "Жук")
    assert phones == {
        "Moku": (sounds["a"],),
        "Badi": tuple(map(sounds.get, "badi")),
        "Жук": ("SPN",),
    }
    assert list(guesses.variants) == ["badi"]
    assert "not in the lexicon: Жук" in caplog.text
