"""`sonorant train`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sonorant.api import StrPath, optional_path, paths
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.asr.front_end import is_given
from sonorant.asr.inputs import Inputs
from sonorant.asr.model import Model
from sonorant.asr.training import TrainingData, report_training
from sonorant.data.corpus import Faults
from sonorant.formats.folder import Reading, read_data
from sonorant.options import Settings, configured
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


@takes_arrays
def train(
    data: Data,
    out: StrPath,
    *,
    lexicon: StrPath | None = None,
    letters: StrPath | None = None,
    lm: StrPath | None = None,
    text: StrPath | Sequence[StrPath] = (),
    dev: Data | None = None,
    system: str = "sat",
    rate: int | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Model:
    """Train a recogniser, save it in the folder `out`, and return it.

    Without `lexicon`, words are spelled out, by the table `letters` if there is one. Without `lm`,
    an n-gram is made from the transcripts and any `text`. Weights are tuned on `dev`, or else on
    speakers held out of `data`. Skipped utterances are logged. Finished stages stay in `out`
    until the model is whole, so an interrupted run resumes. The model runs at `rate` Hz, or by
    default at the recordings' usual rate, up to 16 kHz.
    """
    plugin, faults, folder = configured("system", system, settings), Faults(), Path(out)
    reading = Reading(tiers, allow_pipes, is_given(plugin.features))
    utterances = read_data(data_path(data), True, faults, reading)
    reading = replace(reading, matrices=utterances[0].kind == "matrix")
    held_out = read_data(data_path(dev), True, faults, reading) if dev else []
    inputs = Inputs.read(
        utterances, optional_path(lexicon), optional_path(letters), optional_path(lm), paths(text)
    )
    prepared = TrainingData.prepare(
        utterances, held_out, inputs.lexicon, inputs.lm, None, faults, rate
    )
    with output_folder(folder, ["model.json"]):
        with Workspace(folder / "training-cache", jobs, scheduler) as workspace:
            model = Model.train(plugin, replace(prepared, text=inputs.text), workspace)
        model = replace(model, g2p=inputs.g2p, held_out=report_training(prepared))
        model.save(folder)
        workspace.clear_cache()
    return model
