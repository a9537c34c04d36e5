"""The experiment of an inversion recipe: train each system on each speaker, and test it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sonorant import registry
from sonorant.data.track import Session
from sonorant.ema.model import EmaModel
from sonorant.ema.preparation import NOISE_HZ, prepared, without_trend
from sonorant.evaluation.track_errors import Trial
from sonorant.interfaces.inversion import InversionMethod, Inverter
from sonorant.options import Settings, apply_settings
from sonorant.runtime import outputs
from sonorant.runtime.workspace import Workspace


def method_called(name: str, settings: Settings) -> InversionMethod:
    """Return an inversion method or, for a regressor's name, the paper's method with that."""
    if name in registry.installed().names("regressor"):
        return apply_settings(
            registry.create("inversion", "paper"), {**settings, "regressor": name}
        )
    return apply_settings(registry.create("inversion", name), settings)


def run_trials(
    speaker: str,
    session: Session,
    methods: Mapping[str, InversionMethod],
    out: Path,
    workspace: Workspace,
) -> dict[str, Trial]:
    """Save each method's model in `out/models`, and return its trial on the test takes."""
    folders = {name: f"models/{speaker}-{name}" for name in methods}
    outputs.claim(out, (f"{folder}/model.json" for folder in folders.values()))
    train, dev, test = (prepared(takes, session.train)[0] for takes in session)
    # The paper measures its errors against tracks that are smoothed and have lost their trend.
    steady = [replace(t, track=t.track.low_passed(NOISE_HZ)) for t in without_trend(train, test)]
    sounds, trials = [take.samples for take in test], {}
    for name, method in methods.items():
        inverter = workspace.stage(f"train {name}", _train, method, Session(train, dev, []))
        EmaModel.of(name, speaker, train, inverter).save(out / folders[name])
        with workspace.timed(f"predict {name}"):
            rough = list(workspace.map(inverter.unsmoothed, sounds))
            smooth = list(workspace.map(inverter.smoother.apply, rough))
        trials[name] = Trial(train, test, steady, rough, smooth, inverter.smoother)
    return trials


def _train(workspace: Workspace, method: InversionMethod, session: Session) -> Inverter:
    return method.train(session.train, session.dev, workspace)
