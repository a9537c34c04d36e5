"""What the benchmarks share: their data, their peers, and a clock for whole processes."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import soundfile

from sonorant import registry
from sonorant.formats.files import write_lines

# The tests read the same folder. CONTRIBUTING.md says what it holds.
SHARED = Path(os.environ.get("SONORANT_DATA") or Path(__file__).parents[2] / "shared").absolute()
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


class Run(NamedTuple):
    seconds: float
    megabytes: float


def timed(*command, cores=0):
    """Run a program on some cores, or all. Return its wall time and its largest process's peak."""
    words = [sys.executable, "-S", Path(__file__).with_name("clock.py"), cores, *command]
    done = subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return Run(*map(float, done.stdout.split()))


def fastest(*command, cores=0, seconds=15):
    """A short program runs again for some `seconds`, and its best time counts."""
    runs = [timed(*command, cores=cores)]
    while sum(run.seconds for run in runs) < seconds and len(runs) < 5:
        runs.append(timed(*command, cores=cores))
    return min(runs)


def in_turn(*runs):
    return Run(sum(run.seconds for run in runs), max(run.megabytes for run in runs))


def row(work, peer, ours, theirs, accuracy=""):
    megabytes = (round(run.megabytes) or None for run in (ours, theirs))
    return [
        work,
        peer,
        *(r.seconds for r in (ours, theirs)),
        theirs[0] / ours[0],
        *megabytes,
        accuracy,
    ]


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


def data_directories(name, out):
    """Write a corpus under `out/name`. Return that folder, and the flags that train on it."""
    folder = out / name
    corpus = as_wav(name, folder / "wav")
    for part in ("train", "dev", "test")[:: 1 if corpus.dev else 2]:
        write_data_directory(folder / part, getattr(corpus, part))
    return folder, [
        folder / "train",
        *["--dev", folder / "dev"] * bool(corpus.dev),
        *LANGUAGE[name],
    ]


def run_kaldi(kaldi_bin, name, train, test, out):
    """Run Kaldi's recipe, unless `out` has a finished run. Return its results."""
    if not (out / "results.json").exists():
        data = "--train", train, "--test", test, *LANGUAGE[name]
        options = "--out", out, "--kaldi-bin", kaldi_bin, "--profile", name
        timed(sys.executable, SHARED / "tools/kaldi_baseline.py", *data, *options)
    return json.loads((out / "results.json").read_text())
