"""Transcribe audio with a trained model."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import DATA_HELP, add_work_flags, list_faults, work_flags


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model's folder")
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--lexicon", metavar="FILE", help="replaces the model's")
    parser.add_argument("--lm", metavar="ARPA", help="replaces the model's")
    parser.add_argument("--nbest", type=int, metavar="N", help="also write the N best hypotheses")
    add_work_flags(parser, "folder for text and ctm")


def execute(arguments: Namespace) -> int:
    choices = {
        name: getattr(arguments, name) for name in ("model", "data", "lexicon", "lm", "nbest")
    }
    return list_faults(sonorant.decode(**choices, **work_flags(arguments)).faults)
