"""Count word errors."""

import json
from argparse import ArgumentParser, Namespace

import sonorant


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("reference", metavar="REF", help="lines of `id words` or `words (id)`")
    parser.add_argument("hypothesis", metavar="HYP", help="the same, for what was heard")
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")


def execute(arguments: Namespace) -> int:
    counts = sonorant.score(arguments.reference, arguments.hypothesis).as_dict()
    line = (
        "WER {wer:.2f} %: {errors} errors in {words} words "
        "({substitutions} substitutions, {deletions} deletions, {insertions} insertions)"
    )
    print(json.dumps(counts) if arguments.json else line.format(**counts))
    return 0
