"""Which files and tiers in a folder give a recording's words."""

import numpy as np
import pytest
import soundfile
from pympi import Eaf

from sonorant import SonorantError
from sonorant.data.tiers import Interval, Tier
from sonorant.formats.annotations import write_textgrid
from sonorant.formats.folder import read_data
from support import DEMO, write


def speech(number):
    (path,) = DEMO.glob(f"*/AD-{number}.p1.opus")
    return soundfile.read(path)[0][:16_000]


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "a.wav", speech(1), 8000)
    return tmp_path


def texts(folder):
    return [" ".join(utterance.words) for utterance in read_data(folder, transcripts=True)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1.300000\t2.000000\tthree\n\\\t1.0\t2.0\n0.100000\t1.300000\tone two\n", "one two three"),
        ("0,100000\t1,300000\tA: one", "one"),
        ("0.0 0.1 sil\n0.1 0.5 one\n0.5 0.6 sp", "one"),
        ("0 16000 One two.", "One two."),
        ("0 900000 sil\n900000 1900000 one", "one"),
        ("sil\none\nsp\ntwo", "one two"),
        ("0 800123 is my number", None),
        ("2.5 3.5 metres", None),
        ("pau is a word", None),
    ],
)
def test_times_and_silences_in_label_files_are_not_words(folder, text, words):
    write(folder / "a.txt", text)
    assert texts(folder) == [words or text]


@pytest.mark.parametrize("blank", ["", " ...\n"])
def test_a_blank_text_hides_no_other_transcript(folder, blank):
    write(folder / "a.txt", blank)
    write_textgrid(folder / "a.TextGrid", [Tier("Ana", [Interval(0, 1, "one")])], 2)
    assert texts(folder) == ["one"]
    write(folder / "a.lab", "two")
    assert texts(folder) == ["two"]


def test_a_namesake_of_another_length_is_named_and_a_copy_is_not(folder):
    for samples, named in ((speech(1), []), (speech(2)[:9000], ["a.mp3"])):
        soundfile.write(folder / "a.mp3", samples, 8000)
        faults = {}
        assert [u.audio[-5:] for u in read_data(folder, faults=faults)] == ["a.wav"]
        assert list(faults) == named


def test_a_listener_is_a_speaker_and_a_note_or_a_translation_is_not(folder):
    ana = Tier("Ana", [Interval(0, 1.7, "one two"), Interval(1.8, 2, "three")])
    write_textgrid(folder / "a.TextGrid", [ana, Tier("Ben", [Interval(0.5, 0.7, "mhm")])], 2)
    assert texts(folder) == ["one two", "three", "mhm"]
    for other in (Tier("notes", [Interval(0.5, 0.7, "x")]), Tier("es", [Interval(1.8, 2, "tres")])):
        write_textgrid(folder / "a.TextGrid", [ana, other], 2)
        with pytest.raises(SonorantError, match="--tier"):
            texts(folder)


def test_two_who_speak_at_once_need_a_channel_each(folder):
    write_textgrid(folder / "a.TextGrid", [Tier(n, [Interval(0, 2, n)]) for n in ("A", "B")], 2)
    soundfile.write(folder / "a.wav", np.column_stack([speech(1), speech(2)]), 8000)
    assert texts(folder) == ["A", "B"]
    soundfile.write(folder / "a.wav", np.column_stack([speech(1), speech(1) / 2]), 8000)
    with pytest.raises(SonorantError, match="--tier"):
        texts(folder)


def test_the_child_of_an_empty_tier_is_the_transcript(folder):
    document = Eaf()
    document.add_linguistic_type("text", "Symbolic_Association", timealignable=False)
    document.add_tier("tx", "text", parent="default")
    document.add_annotation("default", 0, 1000, "")
    document.add_ref_annotation("tx", "default", 1, "one")
    document.to_file(folder / "a.eaf")
    assert texts(folder) == ["one"]
