"""What earlier runs left in the output folder, and which of it a later run may remove."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from sonorant import registry
from sonorant.errors import SonorantError, listing
from sonorant.formats.files import read_lines
from sonorant.formats.ledger import LEDGER, parse_ledger
from sonorant.interfaces.annotations import Export, ExportJob
from sonorant.runtime.outputs import OutputFolder

FLAGGED = "flagged.csv"  # `align` always writes it, and `decode` never does.

log = logging.getLogger("sonorant")


def has_alignments(folder: Path) -> bool:
    """Tell a folder of hypotheses from one whose files may be the last copy of a transcript."""
    ledger = folder / LEDGER
    return ledger.is_file() and FLAGGED in parse_ledger(ledger.read_bytes())


def other_recordings(output: OutputFolder, recordings: Iterable[str]) -> list[str]:
    """Return the recordings besides these that earlier runs have written about."""
    grids = (name for name in output.written if name.endswith(".TextGrid"))
    earlier = {unquote(name.removesuffix(".TextGrid")) for name in grids}
    if "ctm" in output.written:
        with suppress(SonorantError):  # The user may have removed it.
            earlier.update(line.split()[0] for _, line in read_lines(output.path / "ctm"))
    return sorted(earlier.difference(*((name, unquote(name)) for name in recordings)))


def tidy(exports: Sequence[Export], job: ExportJob) -> None:
    """Remove other exports' earlier files about this run's recordings, lest they pass for new."""
    others = other_recordings(job.output, {u.source for u in job.utterances.values()})
    current = {name for export in exports for name in export.files(job)}
    for plugin in registry.installed().names("export"):
        with suppress(SonorantError):  # A broken plugin that is not in use must stop nothing.
            export = registry.create("export", plugin)
            kept = current.union(_shared_files(export, job)) if others else current
            job.output.discard(set(export.files(job)) - kept)
    if others and job.is_alignment:
        shared = ["ctm", *(name for export in exports for name in _shared_files(export, job))]
        log.warning(
            "These files now cover only this run: %s. The other results for %s are kept. "
            "Align a folder to have all its recordings in them.",
            listing(shared),
            listing(others, 5),
        )


def _shared_files(export: Export, job: ExportJob) -> list[str]:
    """Return the names of the files that hold all of a run's recordings."""
    return export.files(replace(job, utterances={}))
