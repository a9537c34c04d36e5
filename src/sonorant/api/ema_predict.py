"""`sonorant ema predict`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.arguments import brief_repr
from sonorant.data.corpus import Faults
from sonorant.data.track import Track
from sonorant.ema.model import EmaModel
from sonorant.interfaces.commands import TrackRequest, TrackWriter


@dataclass(frozen=True)
class Predicted:
    """Whose vocal tract the tracks describe, and the reason for each track that is missing.

    `tracks` has them by id if they were not written to a folder.
    """

    speaker: str
    faults: Faults
    tracks: dict[str, Track]

    __repr__ = brief_repr


@takes_arrays
def ema_predict(
    model: StrPath | EmaModel,
    data: Data,
    out: StrPath | None = None,
    *,
    format: str | Sequence[str] = "csv",
    velocities: bool = False,
    lip_aperture: bool = False,
    jobs: int | None = None,
) -> Predicted:
    """Return each recording's track, or write it in the folder `out`, in one format or several.

    Positions and `lip_aperture` are in millimetres, and `velocities` in millimetres a second.
    """
    loaded = model if isinstance(model, EmaModel) else EmaModel.load(model)
    formats = [name.strip() for name in format.split(",")] if isinstance(format, str) else format
    request = TrackRequest(None if out is None else Path(out), formats, velocities, lip_aperture)
    predict: TrackWriter[EmaModel] = registry.command("ema-predict")
    tracks, faults = predict(loaded, data_path(data), request, jobs)
    return Predicted(loaded.speaker, faults, tracks)
