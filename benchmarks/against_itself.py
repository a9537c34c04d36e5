"""The rows of `speed.py` without a peer: compiling, start-up, and all cores against one."""

import shutil
import sys

from against_libraries import PEERS, regression_problem
from harness import (
    LANGUAGE,
    SONORANT,
    data_directories,
    fastest,
    in_turn,
    row,
    timed,
    write_data_directory,
)
from sonorant.formats.folder import read_data


def small_job(out, system="sat"):
    """Train on eleven of AN4's utterances, decode and score them, and return that run."""
    spoken = read_data(data_directories("an4", out)[0] / "train", transcripts=True)
    few, model = write_data_directory(out / "few", spoken[::94]), out / "few-model"
    return in_turn(
        timed(*SONORANT, "train", few, *LANGUAGE["an4"][:2], "--system", system, "--out", model),
        timed(*SONORANT, "decode", model, few, "--out", out / "few-heard"),
        timed(*SONORANT, "score", few, out / "few-heard/text"),
    )


def compile_everything(out):
    small_job(out, "best")


def first_run(out):
    for system in ("sat", "best"):
        shutil.rmtree(out / "compiled")
        first = small_job(out, system)
        yield row(f"first run of {system}", "its second run", first, small_job(out, system))


def start_up(out):
    """Here a ratio of 0.5 means twice the time that numpy takes to import."""
    (folder, flags), numpy = data_directories("an4", out), "import numpy"
    timed(*SONORANT, "train", *flags, "--out", folder / "sat")
    sound, peer = read_data(folder / "test")[0].audio, fastest(sys.executable, "-c", numpy)
    yield row("--help", numpy, fastest(*SONORANT, "--help"), peer)
    decoding = fastest(*SONORANT, "decode", folder / "sat", sound, "--out", folder / "heard-one")
    yield row("decoding one short file", numpy, decoding, peer)


def cores(out):
    folder, flags = data_directories("librispeech", out)
    model, made = folder / "tri", ("--out", folder / "made")
    jobs = {
        "training tri": [*SONORANT, "train", *flags, "--system", "tri", "--out", model],
        "decoding": [*SONORANT, "decode", model, folder / "test", *made],
        "alignment": [*SONORANT, "align", model, folder / "train", *made],
        "features": [*SONORANT, "features", folder / "train", *made],
        "SVR": [*PEERS, "svm", "sonorant_svm", regression_problem(out, 20_000)[0], out / "made"],
    }
    for work, command in jobs.items():
        yield row(work, "one core", fastest(*command), fastest(*command, cores=1))
