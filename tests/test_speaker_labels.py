"""Speakers' labels and timestamps in typed transcripts."""

from itertools import pairwise

import pytest

import sonorant
from sonorant.formats.folder import read_data
from support import write


def read(folder, text):
    write(folder / "a.wav", "")
    write(folder / "a.txt", text)
    (utterance,) = read_data(folder, transcripts=True)
    return utterance


def turns_of(utterance):
    turns = [(0, ""), *utterance.turns, (len(utterance.words), "")]
    texts = ((name, " ".join(utterance.words[a:b])) for (a, name), (b, _) in pairwise(turns))
    return "|".join(f"{name}={text}" for name, text in texts if text)


@pytest.mark.parametrize(
    ("text", "turns"),
    [
        ("A: one\nB: two\nthree\n\nA: four", "A=one|B=two three|A=four"),
        ("Interviewer: why?\r\nDr. Smith: so.", "Interviewer=why?|Dr. Smith=so."),
        (
            "SPEAKER 1: one\nSPEAKER 2: two\nSpeaker 1: three",
            "SPEAKER 1=one|SPEAKER 2=two|SPEAKER 1=three",
        ),
        ("SPEAKER_00: one", "SPEAKER_00=one"),
        ("[00:01:23] Ana: one [00:01:25] two\nBen (1:30): three", "Ana=one two|Ben=three"),
        ("00:01:23 Ana: one\nBen: [00:02] at 10:30\n00:03:00\nsharp", "Ana=one|Ben=at 10:30 sharp"),
        ("Ana [00:01]: one\nBen 00:02: two\n#00:00:03-1#", "Ana=one|Ben=two"),
        ("Speaker 1  0:05\none\n\nAna Lee  0:09\ntwo", "Speaker 1=one|Ana Lee=two"),
        ("**Ana:** one\n**Ben**: two\nAna (laughs): three", "Ana=one|Ben=two|Ana=three"),
        ("Jan de Vries:\none\nÉloïse :\ttwo", "Jan de Vries=one|Éloïse=two"),
        ("ana: one\nben: two\nana: three\nben: four", "ana=one|ben=two|ana=three|ben=four"),
        ("A:one\nB:two\nA:three", "A=one|B=two|A=three"),
        ("甲：你好。\n乙：好。", "甲=你好。|乙=好。"),
        ("A title\nAna: one\nBen: two\nAna: three", "=A title|Ana=one|Ben=two|Ana=three"),
        (
            "A: one\nI said: two\nNote: three\nB: four: five",
            "A=one I said: two Note: three|B=four: five",
        ),
        ("A: ta:ka\nma: ti\nB: ku:", "A=ta:ka ma: ti|B=ku:"),
        ("[00:01] one\n[00:02] two", "=one two"),
        ("INT\tone\nP1\ttwo\tthree\nfour", "INT=one|P1=two three four"),
        ("1\t0:05\tAna Lee\tone\n2\t0:09\tBen\ttwo", "Ana Lee=one|Ben=two"),
        ("Q. One?\nA. Two: three.", "Q=One?|A=Two: three."),
        ("A title\nA) one\nB) two\nA) three", "=A title|A=one|B=two|A=three"),
        ("Ana - one\nBen – two\nAna - three\nBen - four", "Ana=one|Ben=two|Ana=three|Ben=four"),
        (
            "[Tom] one\n[Laughs] two\n[Mary] three\n[Tom]\nfour",
            "Tom=one [Laughs] two|Mary=three|Tom=four",
        ),
        ("Tom: a. Mary: b? Tom: c. So: d. Mary: e", "Tom=a.|Mary=b?|Tom=c. So: d.|Mary=e"),
        ("Dr. Li: a\nMr. Ng: b\nDr. Li: c\nMr. Ng: d", "Dr. Li=a|Mr. Ng=b|Dr. Li=c|Mr. Ng=d"),
        ("J. Li: a\nRev. Ng: b\nJ. Li: c\nRev. Ng: d", "J. Li=a|Rev. Ng=b|J. Li=c|Rev. Ng=d"),
        ("(Tom) one\n(Mary) two", "Tom=one|Mary=two"),
    ],
)
def test_labels_and_timestamps_are_not_words(tmp_path, text, turns):
    assert turns_of(read(tmp_path, text)) == turns


@pytest.mark.parametrize(
    "text",
    [
        "Note: this is spoken",
        "Question: what is spoken?",
        "It was late.\nReminder: lock up.\nWe left.",
        "He said: go\nShe said: no",
        "ta: ka:na\nma: ti",
        "Ta: ka:na.\nMa: ti.",
        "A:na tu:\nA:ki ma",
        "他说：“走。”\n她说：“不。”",
        "he said: go\nshe said: no\nhe said: go",
        "ba: ko\nba: ti",
        "10:30 is late\n11:45 is later",
        "We met at 10:30\nand left",
        "https://example.org is it\nhttps://example.com is not",
        "Yes. We did.\nNo. We did not.\nYes. Twice.\nNo. Once.",
        "Mr. Lee came.\nDr. Ng left.\nMr. Lee sat.\nDr. Ng ran.",
        "A. Wash it.\nB. Dry it.\nC. Fold it.",
        "A. B. C.\nB. B. C.\nA. M.",
        "[Music] one\n[Applause] two\n[Music] three\n[Applause]",
        "[um] one\n[door] two\n[um] three",
        "Paris - a city\nRome - another",
        "we met\tat ten\nand left\tat two",
    ],
)
def test_what_only_looks_like_a_label_stays(tmp_path, text):
    utterance = read(tmp_path, text)
    assert (utterance.words, utterance.turns) == (tuple(text.split()), ())


def test_a_long_vowel_in_htks_labels_is_no_speaker(tmp_path):
    assert read(tmp_path, "0 900000 A:\n900000 1900000 E:").words == ("A:", "E:")


def test_labels_are_not_scored(tmp_path):
    read(tmp_path / "data", "A: one\n[00:01] B: two")
    score = sonorant.score(tmp_path / "data", write(tmp_path / "text", "a one two\n"))
    assert (score.words, score.errors) == (2, 0)
