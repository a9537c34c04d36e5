"""Learn articulograph tracks from speech, and predict them."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import (
    DATA_HELP,
    add_jobs,
    add_plugins,
    add_work_flags,
    called,
    list_faults,
)


def declare(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    train = actions.add_parser("train", help="learn one speaker's tracks")
    train.add_argument("data", metavar="DIR", help="audio beside tracks of the same names")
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


def execute(arguments: Namespace) -> int:
    return arguments.action(arguments)


def _train(arguments: Namespace) -> int:
    trained = called(sonorant.ema_train, arguments)
    list_faults(trained.faults, "Skipped")
    print(f"Saved the model of {trained.model.speaker} in {arguments.out}")
    print(trained.quality, f"On held-out speech:\n{trained.errors}", sep="\n\n")
    return 0


def _predict(arguments: Namespace) -> int:
    done = called(sonorant.ema_predict, arguments)
    print(f"These tracks describe the vocal tract of {done.speaker}, whoever spoke the audio.")
    return list_faults(done.faults)
