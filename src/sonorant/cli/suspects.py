"""List the utterances and phones whose transcripts are probably wrong."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import DATA_HELP, add_work_flags, list_faults, work_flags


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model's folder")
    parser.add_argument("data", metavar="DATA", help=f"{DATA_HELP}, with transcripts")
    add_work_flags(parser, "folder for utterances.csv and segments.csv")


def execute(arguments: Namespace) -> int:
    found = sonorant.suspects(arguments.model, arguments.data, **work_flags(arguments))
    print(
        f"{len(found.segments)} suspect segments in {len(found.utterances)} utterances are listed "
        f"in {arguments.out}, the worst first."
    )
    return list_faults(found.faults, "Could not check")
