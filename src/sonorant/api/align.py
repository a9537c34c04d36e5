"""`sonorant align`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant.api import StrPath, optional_path
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.asr import exports
from sonorant.asr.language import for_alignment
from sonorant.asr.model import Model
from sonorant.asr.textgrids import textgrid_names, with_textgrids
from sonorant.asr.training import check_vocabulary, with_words
from sonorant.data.corpus import Faults
from sonorant.data.transcript import Transcript
from sonorant.formats.folder import Reading, read_data
from sonorant.formats.nist.ctm import timed_words, write_ctm
from sonorant.formats.spreadsheet import write_rows
from sonorant.options import Settings
from sonorant.runtime import outputs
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
    model, folder, faults = Model.given(model).with_settings(settings), Path(out), Faults()
    utterances = read_data(
        data_path(data), True, faults, Reading(tiers, allow_pipes, model.takes_matrices)
    )
    tokens = (token for utterance in utterances for token in utterance.words or ())
    model = for_alignment(model, optional_path(lexicon), tokens)
    words, names = model.recogniser.lexicon, textgrid_names(utterances, faults)
    utterances = with_words([u for u in utterances if u.source in names], words, faults)
    check_vocabulary(utterances, words)
    exported = exports.ALIGNMENT_FILES[export] if export else []
    outputs.claim(folder, ["ctm", "flagged.csv", *names.values(), *exported])
    with Workspace(jobs=jobs) as workspace, workspace.timed("align"):
        found = model.align(utterances, workspace, faults)
        results = with_textgrids(folder, names, utterances, found, words.phones)
    write_ctm(folder / "ctm", timed_words(results))
    doubtful = sorted((r for r in results if r[1].doubt > DOUBTFUL), key=lambda r: -r[1].doubt)
    rows = (
        [u.id, round(t.doubt, 2), u.source, round(u.start + t.doubt_at, 2), t.text]
        for u, t in doubtful
    )
    write_rows(folder / "flagged.csv", _COLUMNS, rows)
    outputs.discard(
        folder, {n for own in exports.ALIGNMENT_FILES.values() for n in own} - {*exported}
    )
    if export:
        exports.write_alignments(folder, export, model, results)
    return Aligned({u.id: t for u, t in results}, {u.id: t.doubt for u, t in doubtful}, faults)
