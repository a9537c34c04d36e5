"""No command loses a file: only what we last wrote, and do not read, is replaced or removed."""

import json
import shutil
from urllib.parse import unquote

import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import sonorant
from sonorant import SonorantError
from sonorant.formats.files import write_lines
from sonorant.runtime.outputs import file_name, output_folder
from support import LEXICON, SONORANT, call, refusal, write


@pytest.fixture
def data(speech, tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    for number in (1, 2, 3):
        source = speech / f"test/43/AD-43.p{number}"
        shutil.copy(f"{source}.txt", folder / f"{number}.txt")
        soundfile.write(folder / f"{number}.wav", *soundfile.read(f"{source}.opus"))
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*") if file.is_file()}


@pytest.mark.parametrize("fails_now", [False, True])
def test_a_corrected_textgrid_is_kept_and_named(model, data, tmp_path, fails_now):
    out = tmp_path / "out"
    sonorant.align(model, data, out)
    corrected = (out / "1.TextGrid").read_text().replace('"words"', '"Words"')
    write(out / "1.TextGrid", corrected)
    (out / "2.TextGrid").unlink()
    if fails_now:
        write(data / "1.wav", "no longer audio")
    faults = sonorant.align(model, data, out).faults
    assert (out / "1.TextGrid").read_text() == corrected and (out / "2.TextGrid").exists()
    assert list(faults) == ["1"] and (fails_now or "1.TextGrid has been edited" in faults["1"])


def test_our_own_textgrid_goes_when_its_recording_fails(model, data, tmp_path):
    sonorant.align(model, data, tmp_path / "out")
    write(data / "1.wav", "no longer audio")
    sonorant.align(model, data, tmp_path / "out")
    assert not (tmp_path / "out/1.TextGrid").exists()


@pytest.mark.parametrize("out", ["out", "data"])
def test_a_textgrid_made_for_a_failed_recording_is_kept(model, data, tmp_path, out):
    write(data / "1.txt", "one " * 500)
    assert "1" in sonorant.align(model, data, tmp_path / out).faults
    made = shutil.copy(tmp_path / out / "2.TextGrid", tmp_path / out / "1.TextGrid")
    sonorant.align(model, data, tmp_path / out)
    assert made.read_bytes() == (tmp_path / out / "2.TextGrid").read_bytes()


@pytest.mark.parametrize("source", ["kaldi", "data"])
def test_hypotheses_never_replace_references(model, data, tmp_path, capsys, source):
    kaldi = tmp_path / "kaldi"
    sonorant.features(data, kaldi)
    before = contents(kaldi)
    assert "is kept" in refusal(capsys, "decode", model, tmp_path / source, "--out", kaldi)
    assert contents(kaldi) == before


@pytest.mark.parametrize("edited", [False, True])
def test_features_leave_the_tables_that_they_read(data, tmp_path, edited):
    kaldi = tmp_path / "kaldi"
    sonorant.features(data, kaldi)
    if edited:
        write(kaldi / "text", (kaldi / "text").read_text().upper())
    before = contents(kaldi)
    (data / "2.wav").unlink()
    assert list(sonorant.features(kaldi, kaldi)) == ["2"]
    assert all(contents(kaldi)[name] == before[name] for name in ("text", "wav.scp", "utt2spk"))


def test_an_archive_is_not_replaced_while_it_is_read(data, tmp_path):
    sonorant.features(data, tmp_path / "kaldi")
    with pytest.raises(SonorantError, match="input of this command"):
        sonorant.features(tmp_path / "kaldi/feats.scp", tmp_path / "kaldi")


def test_a_language_model_is_not_pruned_in_place(data, tmp_path):
    sonorant.lm_train(data, tmp_path / "lm.arpa")
    sonorant.lm_train(data, tmp_path / "lm.arpa")
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(SonorantError, match="input of this command"):
        sonorant.lm_prune(tmp_path / "link/lm.arpa", tmp_path / "lm.arpa", size=10)


def test_a_second_run_in_one_folder_is_refused(speech, tmp_path):
    with output_folder(tmp_path), pytest.raises(AssertionError, match="Another sonorant command"):
        call(*SONORANT, "train", speech / "test", "--lexicon", LEXICON, "--out", tmp_path)
    with output_folder(tmp_path):
        assert not contents(tmp_path)


def test_training_leaves_other_files_in_its_cache_folder(speech, tmp_path):
    notes = write(tmp_path / "training-cache/notes.txt", "mine")
    sonorant.train(speech / "test", tmp_path, lexicon=LEXICON, system="mono")
    assert list(notes.parent.iterdir()) == [notes]


def test_decoding_into_the_audio_folder_gives_the_same_twice(model, data):
    first = sonorant.decode(model, data, data, textgrid=True)
    before = contents(data)
    second = sonorant.decode(model, data, data, textgrid=True)
    assert second.transcripts.keys() == first.transcripts.keys() and not second.faults
    assert contents(data) == before


def test_a_ledger_without_digests_vouches_for_nothing(model, data, tmp_path):
    out = tmp_path / "out"
    write(out / ".sonorant", json.dumps("1.TextGrid") + "\n")
    write(out / "1.TextGrid", "perhaps corrected")
    assert list(sonorant.align(model, data, out).faults) == ["1"]
    assert (out / "1.TextGrid").read_text() == "perhaps corrected"


def test_a_file_edited_while_a_command_runs_is_kept(tmp_path):
    with output_folder(tmp_path, ["a"]):
        write_lines(tmp_path / "a", ["ours"])
        write(tmp_path / "a", "theirs")
        with pytest.raises(SonorantError, match="has been edited"):
            write_lines(tmp_path / "a", ["ours again"])
    assert contents(tmp_path) == {"a": b"theirs"}


@given(st.text('a%3F:*?"<>|\t.', min_size=1, max_size=8) | st.sampled_from(["con", "Aux.1"]))
def test_file_names_are_legal_on_windows_and_keep_ids_apart(utterance):
    name = file_name(utterance, ".htk")
    assert not set(name) & set(':*?"<>|\t') and name.split(".")[0].lower() not in ("con", "aux")
    assert unquote(name) == f"{utterance}.htk"
