"""Training and decoding as a user runs them."""

import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
import soxr

import sonorant
from sonorant import Model, SonorantError, registry
from sonorant.cli import main
from sonorant.runtime import disk_list
from support import LEXICON, SONORANT, call, refusal, write, write_reference


def training(speech, out, *more):
    return ["train", speech / "train", "--lexicon", LEXICON, "--out", out, *more]


def same_model(first, second):
    return (first / "model.json").read_bytes() == (second / "model.json").read_bytes()


def test_a_model_decodes_new_speakers_in_another_process(model, speech, tmp_path):
    call(*SONORANT, "decode", model, speech / "test", "--out", tmp_path, "--nbest", 5)
    errors = sonorant.score(write_reference(speech / "test", tmp_path / "ref"), tmp_path / "text")
    assert errors.words == 216 and errors.wer < 25
    ctm = [line.split() for line in (tmp_path / "ctm").read_text().splitlines()]
    rows = [row for row in ctm if row[0] == "AD-43.p1"]
    assert " ".join(["AD-43.p1", *(row[4] for row in rows)]) in (tmp_path / "text").read_text()
    starts, lengths, confidences = np.array([[row[2], row[3], row[5]] for row in rows], float).T
    assert (starts[1:] >= (starts + lengths)[:-1] - 1e-6).all() and (lengths > 0.05).all()
    assert ((confidences > 0) & (confidences < 1)).all()
    listed = [line.split() for line in (tmp_path / "nbest").read_text().splitlines()]
    assert len({(row[0], *row[5:]) for row in listed}) == len(listed) > 36


def test_threads_and_spilling_to_disk_change_nothing(model, speech, tmp_path, monkeypatch):
    monkeypatch.setattr(disk_list, "MEMORY_BYTES", 100_000)
    sonorant.train(speech / "train", tmp_path, lexicon=LEXICON, system="sat+svm", jobs=1)
    assert same_model(model, tmp_path)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_training_resumes_to_the_same_model(model, speech, tmp_path, interruption):
    command = [*SONORANT, *map(str, training(speech, tmp_path, "--system", "sat+svm"))]
    # A shell's background jobs inherit an ignored SIGINT.
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **restore) as process:
        while process.poll() is None and len(list(tmp_path.glob("*/*.npz"))) < 12:
            time.sleep(0.01)
        process.send_signal(interruption)
        assert "Traceback" not in process.stderr.read()
    with pytest.raises(SonorantError, match="not a finished model"):
        Model.load(tmp_path)
    call(*command)
    assert same_model(model, tmp_path)


def test_a_damaged_or_later_model_is_refused(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    (arrays,) = copy.glob("*.npz")
    arrays.write_bytes(arrays.read_bytes()[:-999])
    with pytest.raises(SonorantError, match="damaged"):
        Model.load(copy)
    write(copy / "model.json", json.dumps({"format": 99}))
    with pytest.raises(SonorantError, match="Upgrade"):
        Model.load(copy)


def test_arrays_at_a_higher_rate_are_resampled_and_lower_ones_refused(model, speech):
    loaded, (samples, rate) = Model.load(model), soundfile.read(speech / "train/1/AD-1.p1.opus")
    said = (speech / "train/1/AD-1.p1.txt").read_text().strip()
    assert loaded.transcribe(samples, rate).text == said
    assert loaded.transcribe(soxr.resample(samples, rate, 44100), 44100).text == said
    with pytest.raises(SonorantError, match=r"4000 Hz.*8000 Hz"):
        loaded.transcribe(samples, 4000)


def test_decoding_writes_the_rest_and_lists_what_is_missing(model, speech, tmp_path, capsys):
    data = shutil.copytree(speech / "test/43", tmp_path / "data")
    soundfile.write(data / "short.wav", np.zeros(50), 8000)
    soundfile.write(data / "silent.wav", np.zeros(8000), 8000)
    write(data / "broken.wav", "RIFF")
    assert main(["decode", str(model), str(data), "--out", str(tmp_path / "out")]) == 1
    lines = capsys.readouterr().err.splitlines()
    assert [line.split(":")[0] for line in lines] == ["No output for broken", "No output for short"]
    assert len((tmp_path / "out/text").read_text().splitlines()) == 13


def test_another_language_model_is_obeyed(model, speech, tmp_path):
    lm = "\\data\\\nngram 1=3\n\\1-grams:\n-99 <s>\n-0.3 </s>\n-0.3 SIX\n\\end\\\n"
    found = sonorant.decode(model, speech / "test/43", tmp_path, lm=write(tmp_path / "lm", lm))
    assert {word for said in found.transcripts.values() for word in said.words} == {"six"}


def test_training_lists_unknown_words_and_skipped_files(speech, tmp_path, caplog):
    data = shutil.copytree(speech / "test", tmp_path / "data")
    write(data / "43/AD-43.p1.txt", "A, B, Zebra.")
    write(data / "43/AD-43.p2.opus", "broken")
    write(data / "43/AD-43.p3.txt", "seven " * 200)
    sonorant.train(data, tmp_path / "model", lexicon=LEXICON, system="mono")
    for expected in ("zebra (1×, first in AD-43.p1)", "Skipped AD-43.p2", "too short for its"):
        assert caplog.text.count(expected) == 1


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (["--set", "decoder.beem=9"], "Did you mean 'decoder.beam'?"),
        (["--set", "decoder.beam=-1"], "must be above 0"),
        (["--set", "features=mfc"], "Did you mean 'mfcc'?"),
        (["--system", "tree"], "no system plugin called 'tree'"),
        (["--lexicom", "x"], "Did you mean '--lexicon'?"),
        (["--lm", "absent.arpa"], "absent.arpa cannot be read"),
        (["--dev", "absent"], "absent does not exist"),
        (["--jobs", "0"], "at least 1"),
    ],
)
def test_mistakes_get_one_line(speech, tmp_path, capsys, more, expected):
    assert expected in refusal(capsys, *training(speech, tmp_path, *more))


def test_a_users_file_is_never_overwritten(model, speech, tmp_path, capsys):
    mine = write(tmp_path / "text", "my transcripts")
    assert "is kept" in refusal(capsys, "decode", model, speech / "test", "--out", tmp_path)
    assert mine.read_text() == "my transcripts"


def test_every_bundled_plugin_loads():
    found = sonorant.plugins()
    assert not found.failures
    assert {entry.kind for entry in found.entries} == set(registry.KINDS)


def test_an_outside_plugin_is_found_and_a_broken_one_named(tmp_path):
    hook = "register('features', 'mine', 'sonorant_features.extractors:Plp')"
    write(
        tmp_path / "good.py",
        f"import sonorant\n@sonorant.hookimpl\ndef register_plugins(register): {hook}",
    )
    write(tmp_path / "extra-1.dist-info/METADATA", "Name: extra\nVersion: 1\n")
    write(
        tmp_path / "extra-1.dist-info/entry_points.txt", "[sonorant]\nbad = absent\ngood = good\n"
    )
    lines = call(*SONORANT, "plugins", cwd=tmp_path).splitlines()
    assert ["mine", "extra"] in [line.split()[:2] for line in lines]
    assert lines[-1].startswith("failed to load: absent (package extra)")


def test_compiled_code_that_an_upgrade_left_behind_is_ignored(tmp_path):
    source = """from collections import namedtuple
from sonorant.numerics import kernel
NAME = namedtuple("NAME", "value")
@kernel
def double(pair):
    return 2 * pair.value
"""
    for name in ("Old", "Newer"):
        write(tmp_path / "loops.py", source.replace("NAME", name))
        script = f"from loops import *; print(double({name}(2)))"
        assert call(sys.executable, "-c", script, cwd=tmp_path) == "4\n"


def test_an_interruption_inside_a_finaliser_still_stops_the_command():
    script = """
import signal, sys, time, weakref
from sonorant.cli import main, plugins
def execute(_):
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
    for _ in range(500):
        time.sleep(0.01)
signal.signal(signal.SIGINT, signal.default_int_handler)
plugins.execute = execute
sys.exit(main(["plugins"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 130 and "Traceback" not in done.stderr
