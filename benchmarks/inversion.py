"""The speed of `ema train --method best`, and the gain from other speakers, on synthetic speech.

    python benchmarks/inversion.py --out out --old /path/to/python-with-sonorant-0.3.0

With `--old`, that release trains on the same data once, and its models and times stay in --out.
All times are CPU seconds of whole commands on one thread.
"""

import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np

import sonorant
from harness import parser
from sonorant.evaluation.results import Table
from sonorant_corpora.simulation import write_corpus

SENTENCES = {1: 22, 5: 111, 15: 333, 30: 666}  # in so many minutes
TESTED = 24  # sentences, which follow those of five minutes


def session(out, speaker, first, last):
    """Return a folder with links to some of a synthetic speaker's sentences."""
    folder = out / "data" / f"{speaker}-{first}-{last}"
    if not (out / f"data/all/{speaker}/{speaker}_{last:03}.lab").exists():
        write_corpus(out / "data/all", last)
    if not folder.exists():
        folder.mkdir()
        for number in range(first, last + 1):
            for file in (out / "data/all" / speaker).glob(f"*_{number:03}.*"):
                os.link(file, folder / file.name)
    return folder


def minutes_of(out, speaker, minutes):
    return session(out, speaker, 1, SENTENCES[minutes])


def unseen(out, speaker):
    return session(out, speaker, SENTENCES[5] + 1, SENTENCES[5] + TESTED)


def train(python, model, *arguments):
    """Return the CPU seconds and the peak megabytes of `ema train`."""
    shutil.rmtree(model, ignore_errors=True)
    command = python, "-m", "sonorant", "ema", "train", *arguments, "--jobs", "1", "--out", model
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def predictions(folder, recordings):
    """Return a model's (T, C) tracks, and its speed in multiples of real time."""
    model = sonorant.EmaModel.load(folder)
    model.predict(np.zeros(16_000), 16_000)  # The first call loads compiled code.
    start = time.process_time()
    tracks = [model.predict(samples, rate).values for samples, rate in recordings]
    seconds = sum(len(samples) / rate for samples, rate in recordings)
    return np.vstack(tracks), seconds / (time.process_time() - start)


def against_old(out, old, features):
    data, test = minutes_of(out, "fsim0", 5), unseen(out, "fsim0")
    sentences = [(r.samples, r.rate) for r in sonorant.ema_read(test).values()]
    joined = [(np.concatenate([samples for samples, _ in sentences]), sentences[0][1])]
    flags = ["--set", "features=pretrained"] if features == "pretrained" else []
    models = {"now": out / features}
    costs = {"now": train(sys.executable, models["now"], data, *flags)}
    if old:
        models["0.3.0"], kept = out / f"old-{features}", out / f"old-{features}.json"
        if not kept.exists():
            train(old, out / "warm", session(out, "fsim0", 1, 3))
            kept.write_text(json.dumps(train(old, models["0.3.0"], data, *flags)))
        costs["0.3.0"] = json.loads(kept.read_text())
    results = {name: predictions(model, sentences) for name, model in models.items()}
    for name, (tracks, speed) in results.items():
        difference = float(np.sqrt(np.mean((tracks - results["now"][0]) ** 2)))
        # A pretrained encoder remembers the audio that it has seen, so a speed would mislead.
        speeds = [None] * 2 if flags else [speed, predictions(models[name], joined)[1]]
        error = sonorant.ema_score(models[name], test).rmse
        yield [f"{name}, {features}", *costs[name], *speeds, error, difference]


def growth(out):
    for minutes in (5, 15, 30):
        seconds, megabytes = train(sys.executable, out / "long", minutes_of(out, "fsim0", minutes))
        yield [minutes, seconds, megabytes]


def other_speakers(out):
    for speaker, other in ("msim0", "fsim0"), ("fsim0", "msim0"):
        minute, donor = minutes_of(out, speaker, 1), out / f"donor-{other}"
        train(sys.executable, donor, minutes_of(out, other, 5))
        errors = []
        for arguments in [], [minutes_of(out, other, 1)], ["--from", donor]:
            train(sys.executable, out / "minute", minute, *arguments)
            errors.append(sonorant.ema_score(out / "minute", unseen(out, speaker)).rmse)
        yield [speaker, *errors]


def main():
    options = parser(__doc__)
    options.add_argument("--old", help="a Python that has sonorant 0.3.0")
    options.add_argument("--parts", default="cepstra,pretrained,growth,speakers")
    arguments = options.parse_args()
    out, parts = arguments.out, arguments.parts.split(",")
    train(sys.executable, out / "warm", minutes_of(out, "fsim0", 1))  # This compiles the kernels.
    columns = ["release", "CPU s", "MB", "× real time, sentences", "joined", "RMSE", "from now, mm"]
    for features in ("cepstra", "pretrained"):
        if features in parts:
            print(Table(columns, list(against_old(out, arguments.old, features))), end="\n\n")
    if "growth" in parts:
        print(Table(["minutes", "CPU s", "MB"], list(growth(out))), end="\n\n")
    if "speakers" in parts:
        columns = ["one minute of", "RMSE alone", "with the other's minute", "--from five minutes"]
        print(Table(columns, list(other_speakers(out))))


if __name__ == "__main__":
    main()
