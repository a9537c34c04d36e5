"""`sonorant ema train`."""

from dataclasses import dataclass
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.asr.recordings import require_most
from sonorant.data.corpus import Faults
from sonorant.ema.model import EmaModel
from sonorant.ema.preparation import in_pieces, prepared
from sonorant.evaluation.results import Table
from sonorant.evaluation.track_errors import TrackErrors
from sonorant.formats.ema.folder import EmaReader, mocha_speakers
from sonorant.options import Settings, apply_settings, refuse_unknown
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class TrainedEma:
    """The model, a report on its channels, its held-out errors, and the files that were skipped."""

    model: EmaModel
    quality: Table
    errors: Table
    faults: Faults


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
    plugins = registry.create("inversion", method), EmaReader()
    learner, reader = (apply_settings(plugin, settings or {}) for plugin in plugins)
    refuse_unknown(settings or {}, [learner, reader])
    faults = Faults()
    found = reader.read(Path(data), faults)
    require_most([*faults, *(take.id for take in found)], faults)
    whole, quality = prepared(found, found)
    takes = in_pieces(whole)
    dev, test = takes[1::10], takes[3::10]
    train = [take for take in takes if take.position % 10 not in (1, 3)]
    with output_folder(Path(out), ["model.json"]), Workspace(jobs=jobs) as workspace:
        with workspace.timed("train"):
            inverter = learner.train(train, dev, workspace)
            tracks = list(workspace.map(inverter.invert, [take.samples for take in test]))
        with workspace.timed("train on everything"):
            inverter = learner.refit(inverter, takes, workspace)
        speakers = [*mocha_speakers([found[0].id]), reader.speaker or Path(data).resolve().name]
        model = EmaModel.of(method, speakers[0], takes, inverter)
        model.save(out)
    scores = TrackErrors.of(test, tracks).rows, TrackErrors.of_the_mean(test, train).rows
    names = [*tracks[0].channels, "average"]
    rows = [[name, *ours, guess[0]] for name, ours, guess in zip(names, *scores, strict=True)]
    errors = Table(["channel", "held-out RMSE, mm", "r", "RMSE of the mean (r = 0)"], rows)
    return TrainedEma(model, quality, errors, faults)
