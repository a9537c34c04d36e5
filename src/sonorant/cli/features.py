"""Compute features, and write them as Kaldi or HTK files."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import DATA_HELP, add_work_flags, list_faults, work_flags


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--preset", metavar="NAME", help="such as kaldi-mfcc (default: mfcc)")
    parser.add_argument("--htk-config", metavar="FILE", help="an HCopy configuration")
    parser.add_argument("--format", choices=("kaldi", "htk"), default="kaldi")
    add_work_flags(parser, "folder for feats.scp and its archive, or for the .htk files")


def execute(arguments: Namespace) -> int:
    choices = {name: getattr(arguments, name) for name in ("preset", "htk_config", "format")}
    return list_faults(sonorant.features(arguments.data, **choices, **work_flags(arguments)))
