"""`sonorant ema score`."""

from contextlib import nullcontext

from sonorant import registry
from sonorant.api import StrPath, optional_path
from sonorant.api.ema_read import EmaData, ema_source
from sonorant.ema.model import EmaModel
from sonorant.evaluation.report import REPORT, write_page
from sonorant.interfaces.commands import InversionScorer
from sonorant.interfaces.inversion import InversionScore
from sonorant.options import Settings
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


def ema_score(
    model: StrPath | EmaModel,
    data: EmaData,
    out: StrPath | None = None,
    *,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> InversionScore:
    """Compare a model's tracks with measured ones. The folder `out` gets a report with plots.

    Files are read with the options that the model was trained with, unless `settings` has others.
    """
    loaded = model if isinstance(model, EmaModel) else EmaModel.load(model)
    folder = optional_path(out)
    scorer: InversionScorer[EmaModel] = registry.command("ema-score")
    claimed = output_folder(folder, [REPORT]) if folder else nullcontext()
    with claimed, Workspace(jobs=jobs) as workspace:
        score, sections = scorer(loaded, ema_source(data), settings or {}, bool(folder), workspace)
        if folder:
            write_page(folder / REPORT, f"The model of {loaded.speaker}, scored", sections)
    return score
