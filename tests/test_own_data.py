"""A folder of recordings, as a linguist has it."""

import os
import shutil
import unicodedata

import numpy as np
import pytest
import soundfile
from pympi import Eaf

import sonorant
from sonorant import SonorantError
from sonorant.cli import main
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.tiers import Interval, Tier
from sonorant.evaluation.wer import count_errors
from sonorant.formats.annotations import read_tiers, write_textgrid
from sonorant.formats.folder import Reading, read_data
from sonorant.formats.htk.labels import read_mlf
from sonorant.formats.letters import read_letters
from support import LEXICON, SONORANT, call, refusal, write

CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")


def joined(folder, speakers, path, rounds=1):
    """Write the speakers' sentences in turn as one recording, and return a tier for each."""
    parts, tiers, now = [], {speaker: [] for speaker in speakers}, 0
    for n in list(range(1, 13)) * rounds:
        for speaker, intervals in tiers.items():
            source = folder / f"{speaker}/AD-{speaker}.p{n}.opus"
            samples = soundfile.read(source)[0]
            text = source.with_suffix(".txt").read_text().strip()
            intervals.append(Interval(now / 8000, (now + len(samples)) / 8000, text))
            parts += [samples, np.tile(samples[:400], 20)]
            now += len(samples) + 8000
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.concatenate(parts), 8000)
    return [Tier(f"Speaker {speaker}", intervals) for speaker, intervals in tiers.items()]


def text_of(tiers):
    return " ".join(row.text for row in sorted(row for tier in tiers for row in tier.intervals))


@pytest.fixture
def talk(speech, tmp_path):
    """A conversation whose TextGrid also has a translation and points."""
    tiers = joined(speech / "test", [43, 44], tmp_path / "data/talk.wav")
    gloss = Tier("gloss", [row._replace(text='a "free" one') for row in tiers[0].intervals])
    tiers += [gloss, Tier("tones", [Interval(1.0, 1.0, "H*")], points=True)]
    write_textgrid(tmp_path / "data/talk.TextGrid", tiers, 0)
    return tiers


def test_three_commands_without_a_lexicon_in_another_script(speech, tmp_path, capsys):
    data, model, out = (
        shutil.copytree(speech / "train", tmp_path / "данные"),
        tmp_path / "m",
        tmp_path / "o",
    )
    for file in data.rglob("*.txt"):
        write(file, "\ufeff" + file.read_text().strip().translate(CYRILLIC).capitalize() + ".\r\n")
    text = write(tmp_path / "text", "Сихты они\n")
    assert main(["validate", str(data)]) == 0
    assert main(["train", str(data), "--text", str(text), "--out", str(model)]) == 0
    write(data / "1/AD-1.p1.txt", (data / "1/AD-1.p1.txt").read_text() + " сен")
    assert main(["align", str(model), str(data), "--out", str(out)]) == 0
    printed = capsys.readouterr().out
    assert "36 words spelled out" in printed and ". (144×)" in printed and "CER" in printed
    words, phones = read_tiers(out / "AD-1.p1.TextGrid")
    assert (words.name, words.intervals[-1].text) == ("words", "сен")
    assert (
        "".join(row.text for row in phones.intervals) == text_of([words]).replace(" ", "").lower()
    )
    assert words.intervals[0].text.istitle()
    loaded = sonorant.Model.load(model)
    assert loaded.held_out["wer"] < 60 and "они" in loaded.recogniser.lm.words


def test_letters_with_digraphs_and_marks(tmp_path):
    g2p = read_letters(write(tmp_path / "t", "ng ŋ\nngg ŋ g\nx k s\nh\nQ q\n! ǃ\na: aː\n"))
    typed = ["Nggax,", "Qa:q", "!ah", unicodedata.normalize("NFD", "Né."), "[cough]", "ha-ha"]
    assert {e.word: " ".join(e.phones) for e in g2p.lexicon(typed).entries()} == {
        "nggax": "ŋ g a k s",
        "Qa:q": "q aː q",
        "!ah": "ǃ a",
        "né": "n é",
        "ha-ha": "a a",
    }
    assert len(GraphemeG2p().phones("한글")) == 6 and GraphemeG2p().phones("ą́ɲ") == ["ą́", "ɲ"]


def test_tiers_are_speakers_and_are_kept(model, talk, tmp_path, capsys):
    data, out = tmp_path / "data", tmp_path / "out"
    assert "--tier" in refusal(capsys, "align", model, data, "--out", out)
    assert "Speaker 43, Speaker 44" in refusal(
        capsys, "align", model, data, "--tier=x", "--out", out
    )
    assert {u.speaker for u in read_data(data, how=Reading(["speaker*"]))} == {
        "Speaker_43",
        "Speaker_44",
    }
    sonorant.align(model, data, out, tiers=["Speaker 43", "Speaker 44"])
    tiers = read_tiers(out / "talk.TextGrid")
    assert tiers[:4] == talk and [tier.name for tier in tiers[4:6]] == [
        "Speaker 43 - words",
        "Speaker 43 - phones",
    ]
    for n, word in enumerate(tiers[4].intervals):
        sentence = talk[0].intervals[n // 6]
        assert (
            sentence.start - 1e-3 <= word.start < word.end <= sentence.end
            and word.text in sentence.text
        )
    sonorant.decode(model, data, out, tiers=["Speaker 44"], phones=True)
    words, phones = read_tiers(out / "talk.TextGrid")[4:]
    assert count_errors(text_of(talk[1:2]).split(), text_of([words]).split()).wer < 30
    assert (phones.name, len((out / "phones").read_text().splitlines())) == ("phones", 12)


def test_elan_gives_what_praat_does(talk, tmp_path):
    expected = read_data(tmp_path / "data", True, how=Reading(["Speaker*"]))
    document = Eaf()
    document.add_linguistic_type("free", "Symbolic_Association", timealignable=False)
    for tier in talk[:2]:
        document.add_tier(tier.name)
        document.add_tier(f"tx@{tier.name}", "free", parent=tier.name)
        for start, end, text in tier.intervals:
            document.add_annotation(tier.name, round(1000 * start), round(1000 * end), "a number")
            document.add_ref_annotation(f"tx@{tier.name}", tier.name, round(1000 * start) + 1, text)
    document.to_file(tmp_path / "data/talk.eaf")
    (tmp_path / "data/talk.TextGrid").unlink()
    for ours, theirs in zip(
        read_data(tmp_path / "data", True, how=Reading(["tx@*"])), expected, strict=True
    ):
        assert ours.words == theirs.words and ours.start == pytest.approx(theirs.start, abs=1e-3)


def test_a_long_recording_is_split_to_decode_and_whole_to_align(model, speech, tmp_path):
    (tier,) = joined(speech / "test", [45], tmp_path / "data/long.wav", rounds=16)
    assert tier.intervals[-1].end > 600
    hypothesis = sonorant.decode(model, tmp_path / "data", tmp_path / "decoded").transcripts["long"]
    assert count_errors(text_of([tier]).split(), hypothesis.words).wer < 25
    assert (
        read_tiers(tmp_path / "decoded/long.TextGrid")[0].intervals[-1].start
        > tier.intervals[-1].start
    )
    write(tmp_path / "data/long.txt", text_of([tier]))
    times = (
        sonorant.align(model, tmp_path / "data", tmp_path / "out").transcripts["long"].word_times
    )
    edges = np.repeat([row[:2] for row in tier.intervals], 6, axis=0)
    assert ((edges[:, 0] < times.mean(1)) & (times.mean(1) < edges[:, 1])).all()
    start = tier.intervals[70].start
    write(tmp_path / "data/long.txt", " ".join(i.text for i in tier.intervals if i.start != start))
    gapped = sonorant.align(model, tmp_path / "data", tmp_path / "out").transcripts["long"]
    ((gap_start, gap_end),) = gapped.untranscribed
    assert start - 1 < gap_start < gap_end < tier.intervals[71].start + 1


def test_new_words_at_align_and_decode(model, speech, tmp_path):
    data = shutil.copytree(speech / "test/43", tmp_path / "data")
    first = (data / "AD-43.p1.txt").read_text().split()[0]
    sounds = next(
        line for line in LEXICON.read_text().splitlines() if line.split()[0] == first
    ).split()[1:]
    write(data / "AD-43.p1.txt", (data / "AD-43.p1.txt").read_text().replace(first, "Novel", 1))
    new = write(tmp_path / "new", f"novel {' '.join(sounds)}\n")
    sonorant.align(model, data, tmp_path / "a", lexicon=new, export="htk")
    assert [
        row.text for row in read_mlf(tmp_path / "a/phones.mlf")["AD-43.p1"] if row.text != "SIL"
    ][: len(sounds)] == sounds
    write(new, f"{new.read_text()}{first} {' '.join(sounds * 9)}\n")
    for _ in range(2):
        decoded = sonorant.decode(model, data, tmp_path / "b", add_words=new)
        assert decoded.transcripts["AD-43.p1"].words[0] == "novel"
    assert len(list((tmp_path / "b/cache").glob("*.npz"))) == 1
    with pytest.raises(SonorantError, match="phones that the model lacks: QQ"):
        sonorant.align(model, data, tmp_path / "a", lexicon=write(new, "a QQ\n"))


def test_a_wrong_transcript_is_flagged(model, speech, tmp_path):
    data = shutil.copytree(speech / "train", tmp_path / "data")
    shutil.copy(data / "1/AD-1.p1.txt", data / "2/AD-2.p5.txt")
    assert list(sonorant.align(model, data, tmp_path / "out").flagged) == ["AD-2.p5"]
    assert "AD-2.p5" in (tmp_path / "out/flagged.csv").read_text()


def test_lattices_go_out_and_come_back_and_a_larger_lm_is_obeyed(model, speech, tmp_path):
    data = speech / "test/44"
    first = sonorant.decode(model, data, tmp_path / "a", export="htk").transcripts
    again = sonorant.decode(model, data, tmp_path / "b", lattices=tmp_path / "a").transcripts
    assert np.mean([first[key].words == again[key].words for key in first]) > 0.9
    key = max(first, key=lambda key: len(first[key].nbest))
    wanted = first[key].nbest.words[1]
    sonorant.lm_train(
        write(tmp_path / "t", f"{' '.join(wanted)}\n" * 99), tmp_path / "lm", lexicon=LEXICON
    )
    assert (
        sonorant.decode(model, data, tmp_path / "c", rescore_lm=tmp_path / "lm")
        .transcripts[key]
        .words
        == wanted
    )


def test_validate_lists_every_fault_at_once(speech, tmp_path, capsys):
    data = shutil.copytree(speech / "test", tmp_path / "data")
    write(data / "43/AD-43.p1.opus", "broken")
    (data / "43/AD-43.p2.txt").unlink()
    write(data / "43/AD-43.p3.txt", "seven " * 200)
    (data / "43/AD-43.p4.txt").write_bytes("café".encode("cp1252"))
    write(data / "43/AD-43.p5.txt", "zebra!")
    report = sonorant.validate(data, lexicon=LEXICON)
    assert sorted(report.faults) == [f"AD-43.p{n}" for n in range(1, 5)] and not report.errors
    assert "zebra" in report.warnings[-1] and "! (1×)" in report.warnings[0]
    files = (
        "--lexicon",
        write(tmp_path / "lexicon", "a\nb B\nc\n"),
        "--lm",
        write(tmp_path / "lm", "x"),
    )
    assert main(["validate", str(data), *map(str, files)]) == 1
    printed = capsys.readouterr().out
    assert all(
        cause in printed for cause in ("line 1", "line 3", "not an ARPA", "AD-43.p1", "UTF-8")
    )
    assert sonorant.validate(data, lexicon=write(tmp_path / "lexicon", "a A\n")).errors


@pytest.mark.parametrize("speakers", ["one", "each"])
def test_one_speaker_or_one_utterance_each(speech, tmp_path, speakers):
    folder = tmp_path / "data" / ("ann" if speakers == "one" else "")
    for number in range(1, 5):
        shutil.copytree(speech / f"train/{number}", folder, dirs_exist_ok=True)
    model = sonorant.train(tmp_path / "data", tmp_path / "model", lexicon=LEXICON, jobs=8)
    sonorant.decode(model, tmp_path / "data", tmp_path / "out")
    assert sonorant.score(tmp_path / "data", tmp_path / "out/text").wer < 10


def test_a_full_disk_leaves_earlier_results_whole(model, speech, tmp_path, capsys):
    resource = pytest.importorskip("resource")
    sonorant.decode(model, speech / "test", tmp_path)
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        message = refusal(capsys, "decode", model, speech / "test", "--out", tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "free space" in message
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_aligning_into_the_data_keeps_the_users_textgrid(model, talk, tmp_path, capsys):
    data = tmp_path / "data"
    assert "is kept" in refusal(capsys, "align", model, data, "--tier=Sp*", "--out", data)
    assert read_tiers(data / "talk.TextGrid") == talk


def test_output_survives_a_terminal_without_the_letters(speech, tmp_path):
    lexicon = write(tmp_path / "lexicon.txt", LEXICON.read_text() + "thé θ e\n")
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "u03b8" in call(
        *SONORANT, "validate", speech / "test", "--lexicon", lexicon, env=ascii_only
    )
