"""`sonorant suspects`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant.api import StrPath
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.asr.front_end import extract_batches
from sonorant.asr.model import Model
from sonorant.asr.training import transcribed
from sonorant.data.corpus import Faults, Utterance
from sonorant.formats.folder import Reading, read_data
from sonorant.formats.spreadsheet import write_rows
from sonorant.interfaces.systems import Suspect
from sonorant.options import Settings, chosen
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Suspects:
    """Suspect segments and each utterance's total mismatch score, worst first, and any faults."""

    segments: list[Suspect]
    utterances: dict[str, float]
    faults: Faults


@takes_arrays
def suspects(
    model: StrPath | Model,
    data: Data,
    out: StrPath,
    *,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Suspects:
    """Write `out/segments.csv` and `out/utterances.csv`: where transcripts are probably wrong."""
    auditor, faults, folder = chosen("auditor", "clean-up", settings), Faults(), Path(out)
    model = Model.given(model)
    utterances = read_data(
        data_path(data), True, faults, Reading(tiers, allow_pipes, model.takes_matrices)
    )
    recordings = transcribed(utterances, model.recogniser.lexicon, faults)
    with output_folder(folder, ["segments.csv", "utterances.csv"]):
        with Workspace(jobs=jobs) as workspace, workspace.timed("clean-up"):
            batches = extract_batches(workspace, model.front_end, recordings, faults)
            audited = auditor.audit(model.recogniser, batches, workspace, faults)
            segments = sorted(audited, key=lambda suspect: -suspect.doubt)
        return Suspects(segments, _write(folder, segments, utterances), faults)


def _write(folder: Path, segments: list[Suspect], utterances: list[Utterance]) -> dict[str, float]:
    """Write both tables. Return the total mismatch score of each utterance, worst first."""
    totals = defaultdict[str, float](float)
    for suspect in segments:
        totals[suspect.utterance] += suspect.doubt
    worst = dict(sorted(totals.items(), key=lambda pair: -pair[1]))
    texts = {utterance.id: " ".join(utterance.words or ()) for utterance in utterances}
    rows = ([round(x, 2) if isinstance(x, float) else x for x in row] for row in segments)
    write_rows(folder / "segments.csv", Suspect._fields, rows)
    rows = ([key, round(doubt, 2), texts[key]] for key, doubt in worst.items())
    write_rows(folder / "utterances.csv", ["utterance", "doubt", "transcript"], rows)
    return worst
