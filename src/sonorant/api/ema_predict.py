"""`sonorant ema predict`."""

from dataclasses import dataclass
from pathlib import Path

from sonorant.api import StrPath
from sonorant.asr.recordings import noting
from sonorant.data.corpus import Faults, Utterance
from sonorant.ema.model import EmaModel
from sonorant.formats import audio
from sonorant.formats.ema.folder import read_sound
from sonorant.formats.ema.track_table import write_track_table
from sonorant.formats.folder import Reading, files_under, input_files, read_data
from sonorant.runtime.outputs import file_name, output_folder
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Predicted:
    """Whose vocal tract the tracks describe, and the reason for each track that is missing."""

    speaker: str
    faults: Faults


def ema_predict(
    model: StrPath | EmaModel, data: StrPath, out: StrPath, *, jobs: int | None = None
) -> Predicted:
    """Write `out/<id>.csv` for each recording: a `time` column, and then millimetres."""
    loaded = model if isinstance(model, EmaModel) else EmaModel.load(model)
    has_audio = any(file.suffix.lower() in audio.SUFFIXES for file in files_under(Path(data)))
    has_mview = not has_audio and any(f.suffix.lower() == ".mat" for f in files_under(Path(data)))
    utterances = read_data(
        Path(data), how=Reading(suffixes={".mat"} if has_mview else audio.SUFFIXES, whole=True)
    )
    folder, faults = Path(out), Faults()
    names = {utterance.id: file_name(utterance.id, ".csv") for utterance in utterances}

    def predict(utterance: Utterance) -> None:
        with noting(faults, utterance):
            samples, rate, _ = read_sound(utterance)
            track = loaded.predict(samples / audio.FULL_SCALE, rate, utterance.audio)
            write_track_table(folder / names[utterance.id], track)

    with (
        output_folder(folder, names.values(), input_files(Path(data), utterances)) as output,
        Workspace(jobs=jobs) as workspace,
        workspace.timed("predict"),
    ):
        list(workspace.map(predict, utterances))
        output.discard(name for key, name in names.items() if key in faults)
    return Predicted(loaded.speaker, faults)
