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
from sonorant.formats.folder import Reading, files_under, read_data
from sonorant.runtime import outputs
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
    names = {utterance.id: outputs.file_name(utterance.id, ".csv") for utterance in utterances}
    outputs.claim(folder, names.values())

    def predict(utterance: Utterance) -> None:
        path = folder / names[utterance.id]
        path.unlink(missing_ok=True)  # an earlier run's track must not stand in for a failure
        with noting(faults, utterance):
            samples, rate, _ = read_sound(utterance)
            write_track_table(
                path, loaded.predict(samples / audio.FULL_SCALE, rate, utterance.audio)
            )

    with Workspace(jobs=jobs) as workspace, workspace.timed("predict"):
        list(workspace.map(predict, utterances))
    return Predicted(loaded.speaker, faults)
