"""Check recordings, transcripts, a lexicon and a language model before training."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_data, add_jobs, add_language, called


def declare(parser: ArgumentParser) -> None:
    add_data(parser)
    add_language(parser)
    add_jobs(parser)


def execute(arguments: Namespace) -> int:
    found = called(sonorant.validate, arguments)
    lines = [*found.facts, *(f"Note: {warning}" for warning in found.warnings)]
    lines += [f"Would skip {key}: {reason}" for key, reason in sorted(found.faults.items())]
    lines += [f"Error: {error}" for error in found.errors]
    print(*lines, "Training cannot start." if found.errors else "Ready to train.", sep="\n")
    return int(bool(found.errors))
