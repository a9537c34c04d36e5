"""Run a recipe, from its corpus to a report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import sonorant
from sonorant.cli.shared import (
    add_language,
    add_pipes,
    add_scheduler,
    add_tiers,
    add_work_flags,
    called,
    list_faults,
)


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE", help="such as an4; see `sonorant plugins`")
    parser.add_argument("--corpus", metavar="DIR", help="the corpus's folder")
    for part in ("train", "test", "dev"):
        parser.add_argument(f"--{part}", metavar="DATA", help="for the recipe custom")
    add_language(parser)
    add_tiers(parser)
    add_pipes(parser)
    add_scheduler(parser)
    add_work_flags(parser, "folder for results.json, report.html, hypotheses and models")


def execute(arguments: Namespace) -> int:
    results = called(sonorant.run, arguments)
    list_faults(results.faults, "Skipped")
    print(f"{results.corpus}\n\n{results.sections[0].tables[0]}\n")
    print(f"Report: {Path(arguments.out, 'report.html').absolute()}")
    return 0
