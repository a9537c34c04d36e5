"""Tells a folder of hypotheses from one whose files may be the last copy of a transcript."""

from pathlib import Path

from sonorant.formats.ledger import LEDGER, parse_ledger

FLAGGED = "flagged.csv"  # `align` always writes it, and `decode` never does.


def has_alignments(folder: Path) -> bool:
    ledger = folder / LEDGER
    return ledger.is_file() and FLAGGED in parse_ledger(ledger.read_bytes())
