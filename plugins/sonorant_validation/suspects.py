"""The work of `sonorant suspects`."""

from collections import defaultdict
from pathlib import Path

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


def find_suspects(
    model: Model, data: Path, reading: Reading, folder: Path, settings: Settings, jobs: int | None
) -> tuple[list[Suspect], dict[str, float], Faults]:
    auditor, faults = chosen("auditor", "clean-up", settings), Faults()
    utterances = read_data(data, True, faults, reading)
    recordings = transcribed(utterances, model.recogniser.lexicon, faults)
    with output_folder(folder, ["segments.csv", "utterances.csv"]):
        with Workspace(jobs=jobs) as workspace, workspace.timed("clean-up"):
            batches = extract_batches(workspace, model.front_end, recordings, faults)
            audited = auditor.audit(model.recogniser, batches, workspace, faults)
            offset = model.front_end.start - model.front_end.shift / 2
            timed = (_in_true_time(s, offset, recordings.seconds[s.utterance]) for s in audited)
            segments = sorted(timed, key=lambda suspect: -suspect.doubt)
        return segments, _write(folder, segments, utterances), faults


def _in_true_time(suspect: Suspect, offset: float, seconds: float) -> Suspect:
    """Auditors count time in whole frames, and the edges of frames lie `offset` seconds later."""
    start = suspect.start + offset if suspect.start else 0.0
    return suspect._replace(start=round(start, 4), end=round(min(suspect.end + offset, seconds), 4))


def _write(folder: Path, segments: list[Suspect], utterances: list[Utterance]) -> dict[str, float]:
    """Write both tables. Return the total mismatch score of each utterance, worst first."""
    totals = defaultdict[str, float](float)
    for suspect in segments:
        totals[suspect.utterance] += suspect.doubt
    worst = dict(sorted(totals.items(), key=lambda pair: -pair[1]))
    texts = {utterance.id: " ".join(utterance.words or ()) for utterance in utterances}
    rows = (suspect._replace(doubt=round(suspect.doubt, 2)) for suspect in segments)
    write_rows(folder / "segments.csv", Suspect._fields, rows)
    summaries = ([key, round(doubt, 2), texts[key]] for key, doubt in worst.items())
    write_rows(folder / "utterances.csv", ["utterance", "doubt", "transcript"], summaries)
    return worst
