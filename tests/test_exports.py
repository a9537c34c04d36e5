"""What `align` and `decode` write for people: ELAN files, subtitles, tables and the page."""

import csv
import html
import logging
import re
import shutil
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from pympi import Eaf

import sonorant
from sonorant.asr.exports import export_choice, exported
from sonorant.cli import main
from sonorant.data.corpus import Utterance
from sonorant.data.lattice import NBest, Weights
from sonorant.data.phones import word_labels
from sonorant.data.tiers import Interval, Tier
from sonorant.data.transcript import Transcript, Unspoken
from sonorant.data.words import Vocabulary, composed
from sonorant.evaluation.clips import MOST_BYTES
from sonorant.formats.annotations import read_tiers, write_textgrid
from sonorant.formats.folder import read_data
from sonorant.interfaces.annotations import ExportJob
from sonorant.runtime.outputs import output_folder
from sonorant.testing import tone_corpus
from sonorant_annotations.spoken_words import spoken_words
from sonorant_htk.slf import read_slf
from support import call, refusal, shown, write

PHONES = ("SIL", "SPN", "a", "b")
FOR_PEOPLE = ["elan", "srt", "vtt", "csv"]


def even_transcript(words, **fields):
    """Each word has two phones, and takes a quarter of a second."""
    edges = np.arange(2 * len(words) + 1)
    segments = np.column_stack([word_labels([2, 3]) * len(words), edges[:-1], edges[1:]])
    nbest = NBest((tuple(words),), {}, segments, np.array([0, len(segments)]))
    return Transcript(nbest, Weights(), 0.125, **fields)


def job_for(utterances, output=None, with_phones=True):
    model = SimpleNamespace(recogniser=SimpleNamespace(lexicon=SimpleNamespace(phones=PHONES)))
    return ExportJob(output, model, {u.id: u for u in utterances}, {}, True, with_phones)


def tokenised(utterance):
    typed = Vocabulary(()).typed_words(utterance.words)
    return replace(utterance, words=tuple("_".join(word.typed.split()) for word in typed))


def export_text(folder, text, names, stem="talk", **fields):
    """Export a typed transcript as if each of its words had been aligned in turn."""
    write(folder / f"data/{stem}.txt", text)
    noise = np.random.default_rng(0).normal(0, 0.1, 2000 * (len(text.split()) + 8))
    soundfile.write(folder / f"data/{stem}.wav", noise, 8000)
    (typed,) = read_data(folder / "data", transcripts=True)
    utterance = tokenised(typed)
    positions = fields.get("reference_positions", range(len(utterance.words)))
    transcript = even_transcript([utterance.words[n] for n in positions], **fields)
    with output_folder(folder / "out") as output:
        exported(export_choice(names, {})[0], job_for([typed], output), [(utterance, transcript)])
    return folder / "out"


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def cues_by_ffmpeg(path):
    """Return the start, the end and the text of each cue, as a player would show them."""
    program = shutil.which("ffmpeg") or pytest.skip("needs ffmpeg")
    script = call(program, "-v", "error", "-i", path, "-f", "ass", "-", encoding="utf-8")
    rows = [line.split(",", 9) for line in script.splitlines() if line.startswith("Dialogue:")]

    def seconds(clock):
        return float(np.dot([3600, 60, 1], [float(part) for part in clock.split(":")]))

    return [
        (seconds(r[1]), seconds(r[2]), r[9].replace("\\N", "\n").replace("\u2060", ""))
        for r in rows
    ]


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    tone_corpus(folder := tmp_path_factory.mktemp("tones"))
    sonorant.train(
        folder / "train", folder / "model", lexicon=folder / "lexicon.txt", system="mono"
    )
    return folder


@given(st.text("aB é́漢字。「」'’.,-_()[]<>$5 \"«»ß", min_size=1, max_size=40))
def test_the_pieces_of_a_transcript_make_up_what_was_typed(text):
    typed = Utterance("u", "u", "", tuple(f"so {text}".split()))
    utterance = tokenised(typed)
    words = spoken_words(job_for([typed]), utterance, even_transcript(utterance.words))
    assert "".join(word.typed for word in words).split() == list(map(composed, typed.words))
    assert all(part in word.typed for word in words for part in word.word.split("_"))


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_cues_break_at_sentences_and_speakers_and_keep_the_typing(tmp_path, name):
    text = "Ana: “Well, Dr. Ng paid $5.50!” Really?\nBen: - Yes\nAna: so… ¿qué?"
    path = export_text(tmp_path, text, name) / f"talk.{name}"
    ana, ben = ("Ana: ", "Ben: ") if name == "srt" else ("", "")
    assert cues_by_ffmpeg(path) == [
        (0.0, 1.25, f"{ana}“Well, Dr. Ng paid $5.50!”"),
        (1.25, 1.5, "Really?"),
        (1.5, 1.75, f"{ben}- Yes"),
        (1.75, 2.0, f"{ana}so…"),
        (2.0, 2.25, "¿qué?"),
    ]
    assert name == "srt" or "<v Ben>- Yes" in path.read_text("utf-8")


@pytest.mark.parametrize(
    "sentences",
    [
        ["Saturday, Aug. 15th.", "It took 10 yrs. and more.", "That was in Aug.", "We left."],
        ["Ask Capt. Ng for No. 7.", "20 came."],
        ["it was late.", "we left on aug. 15."],
    ],
)
def test_an_abbreviation_ends_no_cue(tmp_path, sentences):
    path = export_text(tmp_path, " ".join(sentences), "srt") / "talk.srt"
    assert [cue[2] for cue in cues_by_ffmpeg(path)] == sentences


def test_a_note_that_was_left_out_leaves_its_punctuation(tmp_path):
    text = "Yes (laughs). “[a sigh] Well.”"
    path = export_text(tmp_path, text, "srt", reference_positions=(0, 3)) / "talk.srt"
    assert [cue[2] for cue in cues_by_ffmpeg(path)] == ["Yes.", "“Well.”"]


def test_notes_are_not_among_the_doubtful_words(tmp_path):
    out = export_text(tmp_path, "one (laughs)", "review", posteriors=np.array([1, 0.5]))
    assert "There are none" in (out / "review.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_markup_in_a_transcript_stays_text(tmp_path, name):
    text = "a <i>b</i> & c --> d <cough> &amp;"
    assert cues_by_ffmpeg(export_text(tmp_path, text, name) / f"talk.{name}")[0][2] == text


def test_a_long_sentence_fills_short_lines_and_breaks_at_a_comma_and_a_pause(tmp_path):
    text = " ".join(["eleven"] * 9 + ["comma,"] + ["twelve"] * 8 + ["after"] * 60)
    times = np.arange(156)[:, None] / 8 + [0, 0.125]
    times[36:] += 2
    cues = cues_by_ffmpeg(
        export_text(tmp_path, text, "srt", exact_times=times, duration=22) / "talk.srt"
    )
    assert " ".join(cue[2] for cue in cues).split() == text.split()
    assert cues[0][2].endswith("comma,") and cues[1][2].endswith("twelve") and cues[2][0] == 6.5
    assert all(len(line) <= 42 for cue in cues for line in cue[2].split("\n"))
    assert all(cue[2].count("\n") <= 1 and cue[1] - cue[0] <= 7 for cue in cues)
    assert all(cue[1] <= following[0] for cue, following in pairwise(cues))


def test_elan_files_keep_the_schemas_rules_and_link_their_media(tmp_path):
    out = export_text(tmp_path, "A: R&D <x>\nB: é\nA: [no\x01te]", ["elan", "textgrid"], "my talk")
    document, grid = (
        Eaf(out / "my_talk.eaf", suppress_version_warning=True),
        read_tiers(out / "my_talk.TextGrid"),
    )
    assert list(document.tiers) == ["A - words", "A - phones", "B - words", "B - phones"]
    assert document.get_annotation_data_for_tier("B - words") == [(500, 750, "é")]
    assert read_tiers(out / "my_talk.eaf")[1:] == grid[1:]
    (media,) = document.media_descriptors
    assert (out / media["RELATIVE_MEDIA_URL"]).samefile(tmp_path / "data/my talk.wav")
    root = ElementTree.parse(out / "my_talk.eaf").getroot()
    assert [e.tag for e in root] == ["HEADER", "TIME_ORDER", *["TIER"] * 4, "LINGUISTIC_TYPE"]
    assert {"AUTHOR", "DATE", "VERSION"} <= root.attrib.keys()
    times = [int(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")]
    ids = [annotation.get("ANNOTATION_ID") for annotation in root.iter("ALIGNABLE_ANNOTATION")]
    assert times == sorted(times) and len(set(ids)) == len(ids) == len(times) / 2
    assert root.findtext("HEADER/PROPERTY") == str(len(ids))


def test_the_table_has_words_and_phones_and_runs_no_formula(tmp_path):
    out = export_text(tmp_path, "A: one\nB: -5", "csv", "=sum", posteriors=np.array([1, 0.5]))
    rows = rows_of(out / "intervals.csv")
    assert [row["label"] for row in rows] == ["one", "a", "b", "'-5", "a", "b"]
    assert list(rows[5].values()) == [
        "'=sum",
        "'=sum",
        "B",
        "phone",
        "b",
        "0.375",
        "0.5",
        "0.125",
        "0.495",
        "'-5",
    ]


def test_what_was_skipped_is_said_everywhere(tmp_path, caplog, chromium):
    skips = {
        "reference_positions": (0, 3, 4),
        "unspoken": (Unspoken(1, ("<script>", "said"), 0.25),),
        "untranscribed": ((1.0, 2.5),),
        "duration": 3.0,
    }
    names = ["textgrid", "flagged", "review", "srt"]
    with caplog.at_level(logging.WARNING, "sonorant"):
        out = export_text(tmp_path, "A: One <script> said.\nB: Two, three.", names, **skips)
    assert "talk from 0:01.0 to 0:02.5" in caplog.text and "2 in talk at 0:00.2" in caplog.text
    (row,) = rows_of(out / "flagged.csv")
    assert (row["worst second"], row["speech without text"]) == ("0.25", "1.00 to 2.50")
    assert row["text not spoken"] == "at 0.25: <script> said"
    tiers = read_tiers(out / "talk.TextGrid")
    assert [word.text for word in tiers[2].intervals] == ["Two", "three"]
    places = [
        Interval(0.15, 0.35, "not spoken: <script> said"),
        Interval(1, 2.5, "speech without text"),
    ]
    assert tiers[4:] == [Tier("not aligned", places)]
    assert [cue[2] for cue in cues_by_ffmpeg(out / "talk.srt")] == ["A: One", "B: Two, three."]
    page = shown(chromium, out / "review.html", tmp_path / "profile")
    assert page.count("<audio") == 2 and html.escape("<script> said") in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    # The new tier is no speaker when the TextGrid serves as a transcript.
    write_textgrid(tmp_path / "data/talk.TextGrid", tiers, 3)
    (tmp_path / "data/talk.txt").unlink()
    assert [u.words for u in read_data(tmp_path / "data", True)] == [("One",), ("Two", "three")]


def test_the_page_stays_small_however_much_is_doubtful(tmp_path):
    confidences = np.linspace(0.4, 0, 1500)
    out = export_text(tmp_path, "word " * 1499 + "worst", "review", posteriors=confidences, doubt=2)
    page = (out / "review.html").read_text("utf-8")
    assert "100 of 1500" in page and "worst (confidence 0.00)" in page and len(page) < MOST_BYTES


def test_a_clean_run_has_no_further_tier_and_loads_no_library_for_its_page(tones, tmp_path):
    script = "import sys, sonorant; sonorant.align(*sys.argv[1:], jobs=1); print(*sys.modules)"
    modules = call(sys.executable, "-c", script, tones / "model", tones / "test", tmp_path).split()
    assert not {"matplotlib", "jinja2", "PIL"} & set(modules)
    assert "There are none" in (tmp_path / "review.html").read_text()
    assert [tier.name for tier in read_tiers(tmp_path / "f-0.TextGrid")] == ["words", "phones"]


def test_exports_beside_the_audio_are_not_read_back_and_a_correction_is_kept(tones, tmp_path):
    data = shutil.copytree(tones / "test/f", tmp_path / "data")
    flags = [f"--export={name}" for name in (*FOR_PEOPLE, "htk", "kaldi")]
    command = ["align", str(tones / "model"), str(data), "--out", str(data), *flags]
    assert main(command) == 0
    first = (data / "f-0.eaf").read_bytes()
    corrected = write(data / "f-1.eaf", (data / "f-1.eaf").read_text().replace("a1", "a01"))
    edited = corrected.read_bytes()
    assert main(command) == 1
    assert (data / "f-0.eaf").read_bytes() == first and corrected.read_bytes() == edited
    for transcript in data.glob("*.txt"):
        transcript.unlink()
    sources = {u.id: Path(u.annotation).suffix for u in read_data(data, transcripts=True)}
    assert (sources["f-0"], sources["f-1"]) == (".TextGrid", ".eaf")


def test_decode_exports_and_drops_an_earlier_runs_files(tones, tmp_path, capsys):
    model, data = tones / "model", tones / "test"
    settings = {"srt.line_length": 10}
    decoded = sonorant.decode(
        model, data, tmp_path, export=[*FOR_PEOPLE, "htk", "kaldi"], settings=settings
    )
    transcript = decoded.transcripts["f-0"]
    text = " ".join(cue[2] for cue in cues_by_ffmpeg(tmp_path / "f-0.srt"))
    assert text.split() == list(transcript.words) and (tmp_path / "lat.gz").exists()
    assert len(read_tiers(tmp_path / "f-0.eaf")[0].intervals) == len(transcript.words)
    times = read_slf(tmp_path / "f-0.slf").times
    assert set(transcript.word_times.round(4).ravel()) <= set(times)
    sonorant.decode(model, data, tmp_path, export="textgrid")
    assert {file.suffix for file in tmp_path.iterdir()} == {"", ".TextGrid"}
    assert "'srt'" in refusal(capsys, "decode", model, data, "--out", tmp_path, "--export", "srtt")


def test_labelled_turns_get_their_own_tiers(tones, tmp_path):
    first, *rest = (tones / "test/f/f-0.txt").read_text().split()
    write(tmp_path / "f.txt", f"[00:00] Dr. Ng: {first.title()}.\nSPEAKER 2: " + "\n".join(rest))
    shutil.copy(tones / "test/f/f-0.wav", tmp_path / "f.wav")
    sonorant.align(tones / "model", tmp_path / "f.wav", tmp_path / "out")
    tiers = {t.name: [i.text for i in t.intervals] for t in read_tiers(tmp_path / "out/f.TextGrid")}
    assert (tiers["Dr. Ng - words"], tiers["SPEAKER 2 - words"]) == ([first.title()], rest)
    assert tiers["Dr. Ng - phones"] == list(first) and len(tiers) == 4


@pytest.mark.parametrize("out", ["data", "elsewhere"])
def test_a_textgrid_that_is_the_only_transcript_survives(tones, tmp_path, out):
    data, out = shutil.copytree(tones / "test/f", tmp_path / "data"), tmp_path / out
    sonorant.align(tones / "model", data, out)
    grids = {name: (out / name).read_bytes() for name in ("f-0.TextGrid", "f-1.TextGrid")}
    (data / "f-0.txt").unlink()
    write(data / "f-1.txt", "")
    sonorant.align(tones / "model", data, out)
    sonorant.decode(tones / "model", data, out, textgrid=out == data)
    assert grids == {name: (out / name).read_bytes() for name in grids}
    if out == data:
        assert not sonorant.align(tones / "model", data, tmp_path / "again").faults


def test_decode_keeps_its_copy_of_the_users_tiers(tones, tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    write_textgrid(data / "f-0.TextGrid", [ana := Tier("Ana", [Interval(0, 0.5, "hello")])], 0)
    shutil.copy(tones / "test/f/f-0.wav", data)
    sonorant.decode(tones / "model", data, out)
    shutil.copy(tones / "test/f/f-0.wav", out)
    assert "is kept" in sonorant.decode(tones / "model", out, out, phones=True).faults["f-0"]
    assert read_tiers(out / "f-0.TextGrid")[0] == ana
