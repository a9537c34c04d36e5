"""Slips with `align`, and several runs into one folder. The speech is synthetic."""

import shutil

import pytest

import sonorant
from sonorant.cli import main
from sonorant.formats.lexicon import read_lexicon
from support import LEXICON, refusal, write

DIGITS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def mono(speech, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("mono"), {"refine": False}
    sonorant.train(
        speech / "train", folder, lexicon=LEXICON, system="mono", settings=settings, jobs=1
    )
    return folder


@pytest.fixture
def data(speech, tmp_path):
    """The recordings a and b, each with one numeral that the other lacks."""
    texts = {p: p.read_text().lower().split() for p in sorted(speech.glob("test/43/*.txt"))}
    unused = set(DIGITS)
    for name in "ab":
        path = next(path for path, words in texts.items() if unused.intersection(words))
        words = texts.pop(path)
        digit = min(unused.intersection(words))
        unused.remove(digit)
        words[words.index(digit)] = str(DIGITS.index(digit))
        write(tmp_path / f"data/{name}.txt", " ".join(words))
        shutil.copy(path.with_suffix(".opus"), tmp_path / f"data/{name}.opus")
    return tmp_path / "data"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_transcript_stands_for_its_recording(mono, data, tmp_path):
    sonorant.align(mono, data / "a.opus", tmp_path / "audio")
    sonorant.align(mono, data / "a.txt", tmp_path / "text")
    assert contents(tmp_path / "text") == contents(tmp_path / "audio")
    grid = shutil.copy(tmp_path / "audio/a.TextGrid", data)
    aligned = sonorant.align(mono, grid).transcripts.values()
    assert {transcript.utterance.annotation for transcript in aligned} == {grid}


@pytest.mark.parametrize("name", ["", "a.TextGrid"])
def test_a_transcript_without_a_recording_is_told_where_to_go(mono, data, tmp_path, capsys, name):
    sonorant.align(mono, data, tmp_path / "out")
    message = refusal(capsys, "align", mono, tmp_path / "out" / name, "--out", tmp_path / "new")
    assert "a.TextGrid is a transcript" in message and "recording's folder" in message


@pytest.mark.parametrize("command", [sonorant.align, sonorant.decode])
def test_a_run_without_results_changes_nothing(mono, data, tmp_path, command):
    command(mono, data, tmp_path / "out", export=["csv", "srt", "htk"])
    before = contents(tmp_path / "out")
    write(data / "a.opus", "no longer audio")
    assert list(command(mono, data / "a.opus", tmp_path / "out").faults) == ["a"]
    assert contents(tmp_path / "out") == before


def test_what_was_written_about_other_recordings_stays(mono, data, tmp_path, caplog):
    out = tmp_path / "out"
    sonorant.align(mono, data / "a.opus", out, export=["csv", "srt", "htk", "kaldi"])
    before = contents(out)
    for _ in range(2):
        sonorant.align(mono, data / "b.opus", out)
    changed = {name for name, old in before.items() if contents(out)[name] != old}
    assert changed <= {".sonorant", "ctm", "flagged.csv", "review.html", "guessed.dict"}
    assert set(before["guessed.dict"].splitlines()) < set(
        contents(out)["guessed.dict"].splitlines()
    )
    assert "only this run: ctm, flagged.csv, review.html" in caplog.text
    sonorant.align(mono, data, out)
    assert not {"intervals.csv", "a.srt", "ali.gz"} & set(contents(out))


def test_the_list_of_guesses_has_the_reading_that_was_chosen(mono, data, tmp_path):
    sonorant.align(mono, data / "a.opus", tmp_path)
    (line,) = (tmp_path / "guessed.dict").read_text().splitlines()
    assert line.endswith(f"# {DIGITS[int(line[0])]}; chosen 1 of 1")
    (entry,) = read_lexicon(tmp_path / "guessed.dict").entries()
    assert entry.phones == tuple(line.partition("#")[0].split()[1:])


def test_messages_count_and_suggest(mono, data, tmp_path, capsys):
    assert main(["align", str(mono), str(data / "a.opus"), "--out", str(tmp_path)]) == 0
    assert "Aligned 1 utterance in" in capsys.readouterr().out
    assert "Did you mean 'english'?" in refusal(capsys, "align", "English", data, "--out", tmp_path)


def test_the_help_names_the_bundled_model_and_the_transcripts_place(capsys):
    with pytest.raises(SystemExit):
        main(["align", "--help"])
    text = " ".join(capsys.readouterr().out.split())
    assert "or english" in text and "beside its recording" in text
