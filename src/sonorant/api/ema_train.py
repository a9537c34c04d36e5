"""`sonorant ema train`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath, folder_or_temporary
from sonorant.api.ema_read import EmaData, ema_source
from sonorant.arguments import brief_repr
from sonorant.data.corpus import Faults
from sonorant.ema.model import EmaModel
from sonorant.errors import SonorantError
from sonorant.evaluation.report import REPORT, write_page
from sonorant.evaluation.results import Table
from sonorant.interfaces.commands import InversionTrainer
from sonorant.interfaces.inversion import InversionScore, TrainedInversion
from sonorant.options import Settings
from sonorant.runtime.outputs import file_name, output_folder
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class TrainedEma:
    """The model, a report on its channels, its held-out errors, and the files that were skipped.

    `score` has the errors as numbers, and says whether there was enough speech to judge by.
    `borrowed` is the share of the blend that rests on other speakers, if any were given, and
    `others` has the results of the further speakers by the names of their folders.
    """

    model: EmaModel
    quality: Table
    errors: Table
    faults: Faults
    score: InversionScore
    borrowed: float | None = None
    others: dict[str, "TrainedEma"] = field(default_factory=dict)

    __repr__ = brief_repr


def ema_train(
    data: EmaData | Sequence[EmaData],
    out: StrPath | None = None,
    *,
    method: str = "best",
    from_model: StrPath | EmaModel | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> TrainedEma:
    """Learn one speaker's tracks from their speech, and save the model in any folder `out`.

    A tenth of the data is held out to measure the errors, and then the model learns that too.
    The folder also gets `report.html`, which shows those errors.

    Another speaker's `from_model` helps, as far as held-out speech confirms. Given a list of
    speakers' data, each is helped by the others. The result is the first speaker's, and the models
    of its `others` are saved in folders of their names inside `out`.
    """
    train: InversionTrainer[EmaModel] = registry.command("ema-train")
    speakers = [data] if isinstance(data, str | os.PathLike | Mapping) else data
    if not speakers:
        raise SonorantError("Give the data of at least one speaker.")
    if not (from_model is None or isinstance(from_model, EmaModel)):
        from_model = EmaModel.load(from_model)
    sources = list(map(ema_source, speakers))
    with folder_or_temporary(out) as folder, output_folder(folder, ["model.json", REPORT]):
        with Workspace(folder / "training-cache", jobs) as workspace:
            first, *rest = train(sources, method, settings or {}, from_model, workspace)
        others = {name: _saved(x, method, folder / name) for name, x in _by_folder(rest).items()}
        trained = replace(_saved(first, method, folder), others=others)
        workspace.clear_cache()
    return trained


def _by_folder(results: list[TrainedInversion]) -> dict[str, TrainedInversion]:
    """Speakers of the same name get a number, also where only the case of letters differs."""
    named: dict[str, TrainedInversion] = {}
    for number, result in enumerate(results, 2):
        name = file_name(result.speaker, "")
        while name.casefold() in map(str.casefold, named):
            name = f"{name}-{number}"
        named[name] = result
    return named


def _saved(result: TrainedInversion, method: str, folder: Path) -> TrainedEma:
    fields = result.speaker, result.rate, result.track_rate, result.inverter
    model = EmaModel(method, *fields, result.reading, result.checksums)
    model.save(folder)
    write_page(folder / REPORT, f"The model of {model.speaker}, on held-out speech", result.report)
    score = result.score
    return TrainedEma(model, result.quality, score.errors, score.faults, score, result.borrowed)
