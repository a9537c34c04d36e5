"""`sonorant ema train`."""

from dataclasses import dataclass

from sonorant import registry
from sonorant.api import StrPath, folder_or_temporary
from sonorant.api.ema_read import EmaData, ema_source
from sonorant.arguments import brief_repr
from sonorant.data.corpus import Faults
from sonorant.ema.model import EmaModel
from sonorant.evaluation.report import REPORT, write_page
from sonorant.evaluation.results import Table
from sonorant.interfaces.commands import InversionTrainer
from sonorant.interfaces.inversion import InversionScore
from sonorant.options import Settings
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class TrainedEma:
    """The model, a report on its channels, its held-out errors, and the files that were skipped.

    `score` has the errors as numbers, and says whether there was enough speech to judge by.
    """

    model: EmaModel
    quality: Table
    errors: Table
    faults: Faults
    score: InversionScore

    __repr__ = brief_repr


def ema_train(
    data: EmaData,
    out: StrPath | None = None,
    *,
    method: str = "best",
    settings: Settings | None = None,
    jobs: int | None = None,
) -> TrainedEma:
    """Learn one speaker's tracks from their speech, and save the model in any folder `out`.

    A tenth of the data is held out to measure the errors, and then the model learns that too.
    The folder also gets `report.html`, which shows those errors.
    """
    train: InversionTrainer = registry.command("ema-train")
    with (
        folder_or_temporary(out) as folder,
        output_folder(folder, ["model.json", REPORT]),
        Workspace(jobs=jobs) as workspace,
    ):
        result = train(ema_source(data), method, settings or {}, workspace)
        trained = result.speaker, result.rate, result.track_rate, result.inverter
        model = EmaModel(method, *trained, result.reading, result.checksums)
        model.save(folder)
        write_page(
            folder / REPORT, f"The model of {model.speaker}, on held-out speech", result.report
        )
    score = result.score
    return TrainedEma(model, result.quality, score.errors, score.faults, score)
