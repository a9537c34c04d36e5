"""The work of `sonorant ema predict`."""

from collections.abc import Set
from pathlib import Path

from sonorant.asr.recordings import noting
from sonorant.data.corpus import Faults, Utterance
from sonorant.ema.model import EmaModel
from sonorant.formats import audio
from sonorant.formats.folder import Reading, files_under, input_files, read_data
from sonorant.runtime.outputs import file_name, output_folder
from sonorant.runtime.workspace import Workspace
from sonorant_ema.formats.folder import read_sound
from sonorant_ema.formats.track_table import write_track_table


def write_tracks(model: EmaModel, data: Path, out: Path, jobs: int | None) -> Faults:
    utterances = read_data(data, how=Reading(suffixes=_speech_suffixes(data), whole=True))
    faults = Faults()
    names = {utterance.id: file_name(utterance.id, ".csv") for utterance in utterances}

    def predict(utterance: Utterance) -> None:
        with noting(faults, utterance):
            samples, rate, _ = read_sound(utterance)
            track = model.predict(samples / audio.FULL_SCALE, rate, utterance.audio)
            write_track_table(out / names[utterance.id], track)

    with (
        output_folder(out, names.values(), input_files(data, utterances)) as output,
        Workspace(jobs=jobs) as workspace,
        workspace.timed("predict"),
    ):
        list(workspace.map(predict, utterances))
        output.discard(name for key, name in names.items() if key in faults)
    return faults


def _speech_suffixes(data: Path) -> Set[str]:
    """Speech is taken from MVIEW's `.mat` files only if there is no audio file."""
    present = {file.suffix.lower() for file in files_under(data)}
    return {".mat"} if ".mat" in present and present.isdisjoint(audio.SUFFIXES) else audio.SUFFIXES
