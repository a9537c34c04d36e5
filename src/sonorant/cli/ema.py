"""Learn articulograph tracks from speech, predict them, and score them."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import sonorant
from sonorant.cli.shared import (
    DATA_HELP,
    add_jobs,
    add_plugins,
    add_settings,
    add_work_flags,
    called,
    list_faults,
)

if TYPE_CHECKING:
    from sonorant.api.ema_train import TrainedEma
    from sonorant.interfaces.inversion import InversionScore


def declare(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    train = actions.add_parser("train", help="learn a speaker's tracks, or several speakers'")
    train.add_argument(
        "data", metavar="DIR", nargs="+", help="a speaker's audio beside tracks of the same names"
    )
    train.add_argument(
        "--from", dest="from_model", metavar="MODEL", help="another speaker's model, to start from"
    )
    train.add_argument("--method", default="best", help="best or paper (default: %(default)s)")
    add_work_flags(train, "folder for the model")
    train.set_defaults(action=_train)
    predict = actions.add_parser("predict", help="write tracks for new speech")
    predict.add_argument("model", metavar="MODEL", help="a model's folder")
    predict.add_argument("data", metavar="DATA", help=DATA_HELP)
    predict.add_argument("--out", required=True, help="folder for a file of each recording")
    predict.add_argument(
        "--format", default="csv", help="csv, mview or est, or several with commas (default: csv)"
    )
    predict.add_argument("--velocities", action="store_true", help="add velocities, in mm/s")
    predict.add_argument("--lip-aperture", action="store_true", help="add the lips' distance")
    add_jobs(predict)
    add_plugins(predict)
    predict.set_defaults(action=_predict)
    score = actions.add_parser("score", help="compare a model's tracks with measured ones")
    score.add_argument("model", metavar="MODEL", help="a model's folder")
    score.add_argument("data", metavar="DATA", help="audio beside tracks of the same names")
    score.add_argument("--out", help="folder for report.html, with plots and a midsagittal player")
    score.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_settings(score)
    add_jobs(score)
    score.set_defaults(action=_score)


def execute(arguments: Namespace) -> int:
    return arguments.action(arguments)


def _train(arguments: Namespace) -> int:
    trained = called(sonorant.ema_train, arguments)
    _describe(trained, arguments.out)
    for name, other in trained.others.items():
        print()
        _describe(other, str(Path(arguments.out, name)))
    return 0


def _describe(trained: "TrainedEma", out: str) -> None:
    list_faults(trained.faults, "Skipped")
    print(f"Saved the model of {trained.model.speaker} in {out}")
    if trained.borrowed is not None:
        print(f"Held-out speech gave other speakers {100 * trained.borrowed:.0f} % of the weight.")
    print(trained.quality, f"On held-out speech:\n{trained.errors}", sep="\n\n")
    _conclude(trained.score, out)


def _score(arguments: Namespace) -> int:
    score = called(sonorant.ema_score, arguments)
    list_faults(score.faults, "Skipped")
    if arguments.json:
        print(json.dumps({name: value for name, value in vars(score).items() if name != "errors"}))
    else:
        print(score.errors)
        _conclude(score, arguments.out)
    return 0


def _conclude(score: "InversionScore", out: str | None) -> None:
    verdict = "" if score.enough_speech else ", which is too little to judge by"
    print(f"\nThat is {score.seconds:.1f} s of speech{verdict}.")
    print(f"Once in 100 tests, unrelated audio would reach r = {score.chance_r:.2f}.")
    print(f"See the plots in {Path(out, 'report.html')}" if out else "For plots, add --out FOLDER.")


def _predict(arguments: Namespace) -> int:
    done = called(sonorant.ema_predict, arguments)
    print(f"These tracks describe the vocal tract of {done.speaker}, whoever spoke the audio.")
    return list_faults(done.faults)
