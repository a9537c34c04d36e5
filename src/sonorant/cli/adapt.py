"""Fit a model to new transcribed speech, and to the boundaries of corrected TextGrids."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import sonorant
from sonorant.cli.shared import MODEL_HELP, add_data, add_work_flags, called, list_faults

if TYPE_CHECKING:
    from sonorant.interfaces.adaptation import Corrections

_ERRORS = "{:.1f} % within 10 ms, {:.1f} % within 20 ms, mean error {:.1f} ms"


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_data(parser)
    parser.add_argument("--lexicon", metavar="FILE", help="further words, for aligning DATA")
    add_work_flags(parser, "folder for the new model")


def execute(arguments: Namespace) -> int:
    adapted = called(sonorant.adapt, arguments)
    if adapted.seconds:
        print(f"Fitted the acoustic model to {adapted.seconds / 60:.1f} minutes of speech")
    else:
        print("The acoustic model is unchanged, since only a model of Gaussians can be fitted")
    _print_corrections(adapted.corrections)
    print(f"Saved the adapted model in {arguments.out}")
    return list_faults(adapted.faults, "Could not use")


def _print_corrections(corrections: "Corrections") -> None:
    if not corrections.before or not corrections.after:
        print(
            f"Found {corrections.boundary_count} corrected boundaries in tiers of words or phones, "
            "which is too few to learn from"
        )
        return
    print(f"On {corrections.boundary_count} corrected boundaries, each held out in its turn:")
    print("  before:", _ERRORS.format(*corrections.before))
    print("  after: ", _ERRORS.format(*corrections.after))
    if not corrections.refiner:
        print("The mean error shows no gain, so boundaries stay as they were. Correct some more.")
