"""Check recordings, transcripts, a lexicon and a language model before training."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_data, add_jobs, add_language, called


def declare(parser: ArgumentParser) -> None:
    add_data(parser)
    add_language(parser)
    add_jobs(parser)


def execute(arguments: Namespace) -> int:
    validation = called(sonorant.validate, arguments)
    lines = [*validation.facts, *(f"Note: {warning}" for warning in validation.warnings)]
    lines += [f"Would skip {key}: {reason}" for key, reason in sorted(validation.faults.items())]
    lines += [f"Error: {error}" for error in validation.errors]
    print(*lines, validation.verdict, sep="\n")
    return int(bool(validation.errors))
