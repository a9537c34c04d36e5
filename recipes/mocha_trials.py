"""The experiment of the mocha recipe: train each system on each speaker, and test it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from sonorant import SonorantError, registry
from sonorant.asr.recordings import require_most
from sonorant.data.track import EmaCorpus, EmaRecording, Session, Track
from sonorant.ema.model import EmaModel
from sonorant.interfaces.inversion import Inverter, TrainedSmoother
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import Settings, apply_settings
from sonorant.runtime import outputs
from sonorant.runtime.workspace import Workspace
from sonorant_ema.dropouts import without_dropouts
from sonorant_ema.errors import TrackScores
from sonorant_ema.preparation import Preparation, in_one_unit, track_rate
from sonorant_ema.synchrony import synchronous

log = logging.getLogger("sonorant")


class Method(Protocol):
    """The part of an inversion method that an experiment needs."""

    def train(
        self, train: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace, /
    ) -> Inverter: ...


@dataclass(frozen=True)
class Trial:
    """One system's tracks of a speaker's `test` recordings, before and after its `smoother`."""

    train: Sequence[EmaRecording]
    test: Sequence[EmaRecording]
    unsmoothed: Sequence[Track]
    smoothed: Sequence[Track]
    smoother: TrainedSmoother

    @cached_property
    def before_smoothing(self) -> TrackScores:
        return TrackScores.of(self.test, self.unsmoothed, self.train)

    @cached_property
    def scores(self) -> TrackScores:
        return TrackScores.of(self.test, self.smoothed, self.train)


Trials = Mapping[str, Mapping[str, Trial]]  # by speaker, and then by system


def named_methods(names: Sequence[str], paper: Method, settings: Settings) -> dict[str, Method]:
    """A name is `paper`, a regressor to use in the paper's method, or another inversion method."""
    if not names:
        raise SonorantError("systems= names no system. Give at least one, such as paper.")

    def method(name: str) -> Method:
        if name in registry.installed().names("regressor"):
            return apply_settings(paper, {**settings, "regressor": name})
        plugin = paper if name == "paper" else registry.create("inversion", name)
        return apply_settings(plugin, settings)

    return {name: method(name) for name in names}


def read_corpus(reader: CorpusReader, folder: Path | None, workspace: Workspace) -> EmaCorpus:
    """Return the corpus, mended and checked. Without a folder, `reader` simulates one."""
    with workspace.timed("read"):
        if folder:
            corpus = reader.read(folder)
        else:
            log.warning("No --corpus was given, so this runs on simulated speakers.")
            with TemporaryDirectory() as temporary:
                corpus = reader.read(Path(temporary))
        faults = dict(corpus.faults)
        sessions = {name: _prepared(s, faults, workspace) for name, s in corpus.sessions.items()}
    return EmaCorpus(corpus.label, sessions, faults)


def run_trials(
    corpus: EmaCorpus, speaker: str, methods: Mapping[str, Method], out: Path, workspace: Workspace
) -> dict[str, Trial]:
    """Save each method's model in `out/models`, and return its trial on the test recordings."""
    folders = {name: f"models/{speaker}-{name}" for name in methods}
    outputs.claim(out, (f"{folder}/model.json" for folder in folders.values()))
    train, dev, test = corpus.sessions[speaker]
    trials = {}
    for name, method in methods.items():
        with workspace.timed(f"train {name}"):
            key = type(method).__module__, type(method).__name__, vars(method), train, dev
            inverter = workspace.cached(key, partial(method.train, train, dev, workspace))
        model = EmaModel(name, speaker, train[0].rate, track_rate(train), inverter)
        model.save(out / folders[name])
        with workspace.timed(f"predict {name}"):
            unsmoothed = list(workspace.map(inverter.unsmoothed, [r.samples for r in test]))
            smoothed = list(workspace.map(inverter.smoother.apply, unsmoothed))
        trials[name] = Trial(train, test, unsmoothed, smoothed, inverter.smoother)
    return trials


def _prepared(session: Session, faults: dict[str, str], workspace: Workspace) -> Session:
    """Every statistic is that of the training part, and no test recording is ever left out."""
    parts = list(map(without_dropouts, session))
    parts[0] = in_one_unit(parts[0], faults)
    preparation = Preparation.of(parts[0])
    train, dev, test = (list(map(preparation.apply, part)) for part in parts)
    synchronous([*train, *dev], faults, workspace)
    for part in (train, dev):
        require_most([recording.id for recording in part], faults)
    train, dev = ([r for r in part if r.id not in faults] for part in (train, dev))
    return Session(train, dev, test)
