"""`sonorant ema train`."""

from dataclasses import dataclass
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.arguments import brief_repr
from sonorant.data.corpus import Faults
from sonorant.ema.model import EmaModel
from sonorant.evaluation.results import Table
from sonorant.interfaces.commands import InversionTrainer
from sonorant.options import Settings
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class TrainedEma:
    """The model, a report on its channels, its held-out errors, and the files that were skipped."""

    model: EmaModel
    quality: Table
    errors: Table
    faults: Faults

    __repr__ = brief_repr


def ema_train(
    data: StrPath,
    out: StrPath,
    *,
    method: str = "best",
    settings: Settings | None = None,
    jobs: int | None = None,
) -> TrainedEma:
    """Learn one speaker's tracks from their speech, and save the model in the folder `out`.

    A tenth of the data is held out to measure the errors, and then the model learns that too.
    """
    train: InversionTrainer = registry.command("ema-train")
    with output_folder(Path(out), ["model.json"]), Workspace(jobs=jobs) as workspace:
        result = train(Path(data), method, settings or {}, workspace)
        model = EmaModel(method, result.speaker, result.rate, result.track_rate, result.inverter)
        model.save(out)
    return TrainedEma(model, result.quality, result.errors, result.faults)
