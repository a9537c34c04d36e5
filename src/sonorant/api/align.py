"""`sonorant align`."""

from collections.abc import Sequence
from dataclasses import dataclass

from sonorant import registry
from sonorant.api import StrPath, folder_or_temporary
from sonorant.api.arrays import AnyLexicon, Data, data_path, lexicon_path, takes_arrays
from sonorant.api.corpora import corpus_choice
from sonorant.api.decode import described
from sonorant.arguments import brief_repr
from sonorant.asr.exports import ExportChoice, export_choice, exported, require_replaceable
from sonorant.asr.language import prepare_alignment
from sonorant.asr.model import Model
from sonorant.asr.pronouncing import Guessing, guessing_options
from sonorant.asr.recordings import noting
from sonorant.asr.training import log_skipped
from sonorant.data.corpus import Faults
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.formats.folder import Reading, input_files, read_data
from sonorant.formats.nist.ctm import timed_words, write_ctm
from sonorant.interfaces.annotations import ExportJob, is_flagged
from sonorant.options import Settings
from sonorant.runtime.outputs import file_name, output_folder
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Aligned:
    """By utterance id: each alignment, the doubt of those flagged, and why any is missing."""

    transcripts: dict[str, Transcript]
    flagged: dict[str, float]
    faults: Faults

    __repr__ = brief_repr


@takes_arrays
def align(
    model: StrPath | Model,
    data: Data,
    out: StrPath | None = None,
    *,
    lexicon: AnyLexicon | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    export: ExportChoice = None,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Aligned:
    """Write `out/<recording>.TextGrid`, `ctm`, and what is doubtful in `flagged.csv` and a page.

    `lexicon` adds to the model's. `export` names further formats, such as `elan`, `srt` or `kaldi`.
    Without `out`, the alignments are only returned.

    Examples:
        >>> aligned = sonorant.align("trained", "new/43", "aligned")
        >>> first = aligned.transcripts["AD-43.p1"].word_records()[0]
        >>> first["start"] < first["end"]
        True
    """
    choice, settings = corpus_choice(settings)
    guessing, settings = guessing_options(Guessing, settings)
    if export and out is None:
        raise SonorantError("`export` writes files. Give a folder for them as `out`.")
    usual = () if out is None else ("textgrid", "flagged", "review")
    exports, settings = export_choice(export, settings, usual)
    model, faults = Model.given(model).with_settings(settings), Faults()
    if choice:
        _, typed = choice.read(data_path(data), "all")
    else:
        reading = Reading(tiers, allow_pipes, model.takes_matrices)
        typed = read_data(data_path(data), True, faults, reading)
    inputs = [lexicon_path(lexicon), *input_files(data_path(data), typed)]
    for utterance in typed if exports else ():
        with noting(faults, utterance):
            file_name(utterance.source, ".TextGrid")  # An id that cannot name one is left out.
    typed = [utterance for utterance in typed if utterance.id not in faults]
    aligner, utterances, guesses = prepare_alignment(
        model, typed, lexicon_path(lexicon), guessing, faults
    )
    with folder_or_temporary(out) as folder, output_folder(folder, ["ctm"], inputs) as output:
        job = ExportJob(output, aligner, {u.id: u for u in typed}, faults, is_alignment=True)
        require_replaceable(exports, job)
        with Workspace(jobs=jobs) as workspace, workspace.timed("align"):
            results = exported(exports, job, aligner.align(utterances, workspace, faults))
        if transcripts := described(results, aligner):
            write_ctm(folder / "ctm", timed_words(results))
            registry.command("report-notes")(results)
            registry.command("report-guesses")(
                guesses, None if out is None else output, transcripts
            )
    if out is None:
        log_skipped(faults)
    worst_first = sorted(results, key=lambda result: -result[1].doubt)
    flagged = {u.id: transcript.doubt for u, transcript in worst_first if is_flagged(transcript)}
    return Aligned(transcripts, flagged, faults)
