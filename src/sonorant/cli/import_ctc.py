"""Make a model from a Hugging Face CTC model."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_work_flags, called
from sonorant.cli.train import print_saved


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("network", metavar="NAME_OR_FOLDER", help="a wav2vec 2.0 model, or its kin")
    parser.add_argument("--lm", metavar="ARPA", help="a language model; default: none")
    parser.add_argument("--dev", metavar="DATA", help="transcribed speech to tune the weights on")
    add_work_flags(parser, "folder for the model")


def execute(arguments: Namespace) -> int:
    print_saved(called(sonorant.import_ctc, arguments), arguments.out)
    return 0
