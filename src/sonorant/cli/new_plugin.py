"""Write a package with a working plugin and its test, to start from."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import called
from sonorant.registry import KINDS


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("kind", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("name", metavar="NAME", help="what --set will call it")
    parser.add_argument("--out", help="the package's folder (default: sonorant-NAME)")


def execute(arguments: Namespace) -> int:
    folder = called(sonorant.new_plugin, arguments)
    print(f"Wrote {folder}. Its README.md has the commands that install, test and try it.")
    return 0
