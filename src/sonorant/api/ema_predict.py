"""`sonorant ema predict`."""

from dataclasses import dataclass
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.arguments import brief_repr
from sonorant.data.corpus import Faults
from sonorant.ema.model import EmaModel
from sonorant.interfaces.commands import TrackWriter


@dataclass(frozen=True)
class Predicted:
    """Whose vocal tract the tracks describe, and the reason for each track that is missing."""

    speaker: str
    faults: Faults

    __repr__ = brief_repr


@takes_arrays
def ema_predict(
    model: StrPath | EmaModel, data: Data, out: StrPath, *, jobs: int | None = None
) -> Predicted:
    """Write `out/<id>.csv` for each recording: a `time` column, and then millimetres."""
    loaded = model if isinstance(model, EmaModel) else EmaModel.load(model)
    write_tracks: TrackWriter[EmaModel] = registry.command("ema-predict")
    return Predicted(loaded.speaker, write_tracks(loaded, data_path(data), Path(out), jobs))
