"""Train a recogniser from transcribed audio."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import DATA_HELP, SCHEDULER_HELP, add_work_flags, work_flags


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--lexicon", metavar="FILE", help="a word and its phones on each line")
    parser.add_argument("--lm", metavar="ARPA", help="default: an n-gram of the transcripts")
    parser.add_argument("--dev", metavar="DATA", help="for tuning; default: held-out speakers")
    parser.add_argument("--system", metavar="NAME", default="sat", help="default: %(default)s")
    parser.add_argument("--scheduler", metavar="ADDRESS", help=SCHEDULER_HELP)
    add_work_flags(parser, "folder for the model")


def execute(arguments: Namespace) -> int:
    choices = {
        name: getattr(arguments, name) for name in ("lexicon", "lm", "dev", "system", "scheduler")
    }
    model = sonorant.train(arguments.data, **choices, **work_flags(arguments))
    print(f"Saved the {model.system} model in {arguments.out}")
    return 0
