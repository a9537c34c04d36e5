"""Write a model's GMMs, lexicon and language model for Kaldi."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_settings, called


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model's folder")
    parser.add_argument("--out", required=True, help="folder for exp, lang, dict and conf")
    add_settings(parser)


def execute(arguments: Namespace) -> int:
    called(sonorant.export_kaldi, arguments)
    return 0
