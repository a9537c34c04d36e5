"""Put runs side by side: their options, their errors, and whether those differ significantly."""

from argparse import ArgumentParser, Namespace

import sonorant


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("runs", metavar="OUT", nargs="+", help="folders that `run` wrote")


def execute(arguments: Namespace) -> int:
    found = sonorant.compare(arguments.runs)
    print(found.differences if found.differences.rows else "No option or version differs.")
    print(f"\n{found.errors}")
    return 0
