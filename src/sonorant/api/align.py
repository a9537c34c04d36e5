"""`sonorant align`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant.api import StrPath, optional_path
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.api.corpora import corpus_choice
from sonorant.asr import exports
from sonorant.asr.language import for_alignment
from sonorant.asr.model import Model
from sonorant.asr.textgrids import Result, require_some_replaceable, textgrid_names, with_textgrids
from sonorant.asr.training import check_vocabulary, with_words
from sonorant.data.corpus import Faults
from sonorant.data.transcript import Transcript
from sonorant.formats.folder import Reading, input_files, read_data
from sonorant.formats.ledger import unchanged_files
from sonorant.formats.nist.ctm import timed_words, write_ctm
from sonorant.formats.spreadsheet import write_rows
from sonorant.options import Settings
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace

DOUBTFUL = 1.0  # a transcript's doubt is scaled so that above this it is probably wrong
_COLUMNS = ("utterance", "doubt", "recording", "worst second", "transcript")


@dataclass(frozen=True)
class Aligned:
    """By utterance id: each alignment, the doubt of those flagged, and why any is missing."""

    transcripts: dict[str, Transcript]
    flagged: dict[str, float]
    faults: Faults


@takes_arrays
def align(
    model: StrPath | Model,
    data: Data,
    out: StrPath,
    *,
    lexicon: StrPath | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    export: str | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Aligned:
    """Write `out/<recording>.TextGrid`, `out/ctm`, and the doubtful transcripts in `flagged.csv`.

    `lexicon` adds to the model's. `export` adds Kaldi's `ali.gz`, or HTK's label files.
    """
    exports.check_export(export)
    choice, settings = corpus_choice(settings)
    model, folder, faults = Model.given(model).with_settings(settings), Path(out), Faults()
    earlier = unchanged_files(folder, ".TextGrid")
    reading = Reading(tiers, allow_pipes, model.takes_matrices, earlier_outputs=earlier)
    if choice:
        _, utterances = choice.read(data_path(data), "all")
    else:
        utterances = read_data(data_path(data), True, faults, reading)
    inputs = [optional_path(lexicon), *input_files(data_path(data), utterances)]
    tokens = (token for utterance in utterances for token in utterance.words or ())
    model = for_alignment(model, optional_path(lexicon), tokens)
    words, names = model.recogniser.lexicon, textgrid_names(utterances, faults)
    utterances = with_words([u for u in utterances if u.source in names], words, faults)
    check_vocabulary(utterances, words)
    exported = exports.ALIGNMENT_FILES[export] if export else []
    with output_folder(folder, ["ctm", "flagged.csv", *exported], inputs) as output:
        require_some_replaceable(output, names.values())
        with Workspace(jobs=jobs) as workspace, workspace.timed("align"):
            alignments = model.align(utterances, workspace, faults)
            results = with_textgrids(output, names, utterances, alignments, words.phones, faults)
        write_ctm(folder / "ctm", timed_words(results))
        flagged = _write_flagged(folder / "flagged.csv", results)
        output.discard(name for files in exports.ALIGNMENT_FILES.values() for name in files)
        if export:
            exports.write_alignments(folder, export, model, results)
    return Aligned({u.id: transcript for u, transcript in results}, flagged, faults)


def _write_flagged(path: Path, results: Sequence[Result]) -> dict[str, float]:
    """List the doubtful transcripts, worst first. Return the doubt of each."""
    doubtful = sorted((r for r in results if r[1].doubt > DOUBTFUL), key=lambda r: -r[1].doubt)
    rows = (
        [u.id, round(t.doubt, 2), u.source, round(u.start + t.doubt_at, 2), t.text]
        for u, t in doubtful
    )
    write_rows(path, _COLUMNS, rows)
    return {utterance.id: transcript.doubt for utterance, transcript in doubtful}
