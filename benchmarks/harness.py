"""What the benchmarks share: their data, their peers, and a clock for whole processes."""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import soundfile

from sonorant import registry
from sonorant.formats.files import write_lines

SHARED = Path(__file__).parents[2] / "shared"
AN4 = SHARED / "corpora" / "an4"
LANGUAGE = ["--lexicon", AN4 / "etc/an4.dic", "--lm", AN4 / "etc/an4.lm"]
SONORANT = [sys.executable, "-m", "sonorant"]


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--out", type=lambda path: Path(path).absolute(), required=True)
    return made


def timed(*command):
    """Run a program, and return its wall seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(process.args)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def an4_as_wav(folder):
    """Return AN4 as Kaldi needs it: plain WAV files, with ids that start with the speaker."""
    corpus = registry.create("corpus", "an4").read(AN4)
    folder.mkdir(parents=True, exist_ok=True)

    def converted(utterance):
        name = f"{utterance.speaker}-{utterance.id}"
        soundfile.write(folder / f"{name}.wav", *soundfile.read(utterance.audio, dtype="int16"))
        return replace(utterance, id=name, audio=str(folder / f"{name}.wav"))

    return replace(
        corpus, train=[*map(converted, corpus.train)], test=[*map(converted, corpus.test)]
    )


def write_data_directory(folder, utterances):
    ordered = sorted(utterances, key=lambda u: u.id)
    write_lines(folder / "wav.scp", (f"{u.id} {u.audio}" for u in ordered))
    write_lines(folder / "utt2spk", (f"{u.id} {u.speaker}" for u in ordered))
    write_lines(folder / "text", (f"{u.id} {' '.join(u.words)}" for u in ordered))
    return folder


def run_kaldi(kaldi_bin, train, test, out, until):
    """Run Kaldi's recipe, unless `out` has a finished run. Return its results."""
    if not (out / "results.json").exists():
        data = "--train", train, "--test", test, *LANGUAGE
        options = "--out", out, "--kaldi-bin", kaldi_bin, "--until", until
        timed(sys.executable, SHARED / "tools/kaldi_baseline.py", *data, *options)
    return json.loads((out / "results.json").read_text())
