"""List the utterances and phones whose transcripts are probably wrong."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_data, add_work_flags, called, list_faults


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model's folder")
    add_data(parser)
    add_work_flags(parser, "folder for utterances.csv and segments.csv")


def execute(arguments: Namespace) -> int:
    suspects = called(sonorant.suspects, arguments)
    print(
        f"{len(suspects.segments)} suspect segments in {len(suspects.utterances)} utterances "
        f"are listed in {arguments.out}, the worst first."
    )
    return list_faults(suspects.faults, "Could not check")
