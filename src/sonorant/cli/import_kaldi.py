"""Make a model from one of Kaldi's GMM models."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_pipes, add_work_flags, called
from sonorant.cli.train import print_saved


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("exp", metavar="EXP", help="the folder with final.mdl and tree")
    parser.add_argument("--lang", required=True, help="the folder with L.fst and G.fst")
    parser.add_argument("--mfcc-config", metavar="FILE", help="default: --use-energy=false, 16 kHz")
    parser.add_argument("--dev", metavar="DATA", help="transcribed speech to tune the weights on")
    parser.add_argument("--svm", metavar="DATA", help="transcribed speech to train SVMs on")
    add_pipes(parser)
    add_work_flags(parser, "folder for the model")


def execute(arguments: Namespace) -> int:
    print_saved(called(sonorant.import_kaldi, arguments), arguments.out)
    return 0
