"""Compute features, and write them as Kaldi or HTK files."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_data, add_work_flags, called, list_faults


def declare(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--preset", metavar="NAME", help="such as kaldi-mfcc (default: mfcc)")
    parser.add_argument("--htk-config", metavar="FILE", help="an HCopy configuration")
    parser.add_argument("--format", choices=("kaldi", "htk"), default="kaldi")
    parser.add_argument(
        "--rate", metavar="HZ", type=int, help="default: the recordings' rate, if they have one"
    )
    add_work_flags(parser, "folder for a Kaldi data directory, or for the .htk files")


def execute(arguments: Namespace) -> int:
    return list_faults(called(sonorant.features, arguments))
