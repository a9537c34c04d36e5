"""What the benchmarks share: their data, their peers, and a clock for whole processes."""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import soundfile

from sonorant import registry
from sonorant.formats.files import write_lines

SHARED = Path(__file__).parents[2] / "shared"
AN4 = SHARED / "corpora" / "an4"
LIBRISPEECH = SHARED / "corpora" / "librispeech-5h"
FOLDERS = {"an4": AN4, "librispeech": LIBRISPEECH}
LANGUAGE = {
    "an4": ["--lexicon", AN4 / "etc/an4.dic", "--lm", AN4 / "etc/an4.lm"],
    "librispeech": ["--lexicon", LIBRISPEECH / "lexicon.txt", "--lm", LIBRISPEECH / "lm.arpa.gz"],
}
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


def as_wav(name, folder):
    """Return a corpus as Kaldi needs it: plain WAV files, with ids that start with the speaker."""
    corpus = registry.create("corpus", name).read(FOLDERS[name])
    folder.mkdir(parents=True, exist_ok=True)

    def converted(utterance):
        speaker = utterance.speaker.zfill(4)  # so that utterances and speakers sort alike
        path = folder / f"{speaker}-{utterance.id}.wav"
        if not path.exists():
            soundfile.write(path, *soundfile.read(utterance.audio, dtype="int16"))
        return replace(utterance, id=path.stem, speaker=speaker, audio=str(path))

    with ThreadPoolExecutor() as pool:
        parts = {n: [*pool.map(converted, getattr(corpus, n))] for n in ("train", "dev", "test")}
    return replace(corpus, **parts)


def write_data_directory(folder, utterances):
    ordered = sorted(utterances, key=lambda u: u.id)
    write_lines(folder / "wav.scp", (f"{u.id} {u.audio}" for u in ordered))
    write_lines(folder / "utt2spk", (f"{u.id} {u.speaker}" for u in ordered))
    write_lines(folder / "text", (f"{u.id} {' '.join(u.words)}" for u in ordered))
    return folder


def run_kaldi(kaldi_bin, name, train, test, out):
    """Run Kaldi's recipe, unless `out` has a finished run. Return its results."""
    if not (out / "results.json").exists():
        data = "--train", train, "--test", test, *LANGUAGE[name]
        options = "--out", out, "--kaldi-bin", kaldi_bin, "--profile", name
        timed(sys.executable, SHARED / "tools/kaldi_baseline.py", *data, *options)
    return json.loads((out / "results.json").read_text())
