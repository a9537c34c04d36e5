"""Put runs side by side: their options, their errors, and whether those differ significantly."""

from argparse import ArgumentParser, Namespace

import sonorant


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("runs", metavar="OUT", nargs="+", help="folders that `run` wrote")


def execute(arguments: Namespace) -> int:
    tables = sonorant.compare(arguments.runs)
    print(tables.differences if tables.differences.rows else "No option or version differs.")
    print(f"\n{tables.errors}")
    return 0
