"""`sonorant train`."""

import logging
import shutil
from pathlib import Path

from sonorant.api import StrPath
from sonorant.errors import SonorantError
from sonorant.experiment import outputs
from sonorant.experiment.model import Model
from sonorant.experiment.training import TrainingData
from sonorant.experiment.workspace import Workspace
from sonorant.formats.arpa import read_arpa
from sonorant.formats.folder import read_data
from sonorant.formats.lexicon import read_lexicon
from sonorant.options import Settings, configured

log = logging.getLogger("sonorant")


def train(
    data: StrPath,
    out: StrPath,
    *,
    lexicon: StrPath | None = None,
    lm: StrPath | None = None,
    dev: StrPath | None = None,
    system: str = "sat",
    settings: Settings | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Model:
    """Train a recogniser, save it in the folder `out`, and return it.

    Without `lm`, an n-gram is made from the transcripts. Weights are tuned on `dev`, or else on
    speakers held out of `data`. Skipped utterances are logged. Finished stages stay in `out`
    until the model is whole, so an interrupted run resumes.
    """
    plugin = configured("system", system, settings)
    if not lexicon:
        raise SonorantError("Training needs pronunciations. Give them with --lexicon FILE.")
    prepared = TrainingData.prepare(
        read_data(Path(data), transcripts=True),
        read_data(Path(dev), transcripts=True) if dev else (),
        read_lexicon(Path(lexicon)),
        read_arpa(Path(lm)) if lm else None,
    )
    folder = Path(out)
    outputs.claim(folder, ["training-cache", "model.json"])
    with Workspace(folder / "training-cache", jobs, scheduler) as workspace:
        model = Model.train(plugin, prepared, workspace)
    model.save(folder)
    shutil.rmtree(folder / "training-cache")
    for name, reason in sorted(prepared.faults.items()):
        log.warning("Skipped %s: %s", name, reason)
    return model
