"""Passes the results of `align` or `decode` through the plugins that write them."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain

from sonorant import registry
from sonorant.asr.model import Model
from sonorant.data.kaldi_ids import KaldiIds
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.interfaces.annotations import Export, ExportJob, LatticeExport, Result
from sonorant.options import Settings, configured

ExportChoice = str | Export | Sequence[str | Export] | None


def as_list(choice: ExportChoice) -> list[str | Export]:
    if isinstance(choice, str) or not isinstance(choice, Sequence):
        return [choice] if choice else []
    return list(choice)


def export_choice(
    choice: ExportChoice, settings: Settings, usual: Sequence[str] = ()
) -> tuple[list[Export], Settings]:
    """Return the exports, with settings such as `srt.line_length`, and the other settings."""
    exports, others = [], dict(settings)
    for item in dict.fromkeys([*usual, *as_list(choice)]):
        keys = [key for key in others if key.startswith(f"{item}.")]
        options = {key.partition(".")[2]: others.pop(key) for key in keys}
        exports.append(configured("export", item, options) if isinstance(item, str) else item)
    return exports, others


def require_replaceable(exports: Sequence[Export], job: ExportJob) -> None:
    """Raise before any work if all the files of an export would have to be kept as they are."""
    for export in exports:
        reasons = (job.output.reason_to_keep(name) for name in export.files(job))
        if (first := next(reasons, None)) and all(reasons):
            raise SonorantError(first)


def exported(exports: Sequence[Export], job: ExportJob, results: Iterable[Result]) -> list[Result]:
    """Write the results, if any, and return them by id. Lattices are large, so none is held."""
    had_files, results = bool(job.output.written), iter(results)
    if (first := next(results, None)) is None:
        return []
    results = chain([first], results)
    with ExitStack() as stack:
        for export in (e for e in exports if isinstance(e, LatticeExport)):
            results = stack.enter_context(closing(export.write(job, results)))
        results = ((u, _without_lattice(t) if t.lattice else t) for u, t in results)
        for other in (e for e in exports if not isinstance(e, LatticeExport)):
            results = stack.enter_context(closing(other.write(job, results)))
        ordered = sorted(results, key=lambda result: result[0].id)
    if had_files:
        registry.command("tidy-earlier-runs")(exports, job)
    return ordered


def _without_lattice(hypothesis: Transcript) -> Transcript:
    return replace(hypothesis, lattice=None, steps=None)


def kaldi_ids(model: Model) -> KaldiIds:
    """Return the numbers of the model that was imported, or else of the one that is exported."""
    return model.kaldi or registry.create("exchange", "kaldi").ids(model)
