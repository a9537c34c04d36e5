"""The experiment that every recognition recipe shares: train systems, decode, score, illustrate."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from sonorant_recipes.experiments import sections
from sonorant_recipes.experiments.labels import noted_features
from sonorant_recipes.experiments.listening import listening
from sonorant_recipes.experiments.outcome import Outcome

from sonorant import registry
from sonorant.asr.model import Model
from sonorant.asr.model_training import train_model
from sonorant.asr.training import prepare_training
from sonorant.data.corpus import Corpus, Faults, Utterance, speaker_folds
from sonorant.data.training import TrainingData
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Results
from sonorant.formats.nist.ctm import write_ctm
from sonorant.formats.transcripts import write_transcripts
from sonorant.interfaces.availability import missing_package
from sonorant.interfaces.systems import System
from sonorant.options import Settings, apply_settings, option, recorded, refuse_unknown
from sonorant.runtime import outputs
from sonorant.runtime.workspace import Workspace
from sonorant_scoring.timed import Scoring

SYSTEMS = ("hmmlearn", "mono", "tri", "tri-svm", "tri+svm", "sat", "sat+svm", "best")

log = logging.getLogger("sonorant")
_registered_system = partial(registry.create, "system")


class Split(NamedTuple):
    data: TrainingData
    test: Sequence[Utterance]


class Experiment:
    """Trains and tests systems on the corpus's own division, or on folds of training speakers.

    `create_system` returns the system of a name, as a recipe defines it.
    """

    def __init__(
        self,
        corpus: Corpus,
        folds: int,
        settings: Settings,
        workspace: Workspace,
        held_out: float | None = None,
        create_system: Callable[[str], System] = _registered_system,
    ) -> None:
        speakers = len({utterance.speaker for utterance in corpus.train})
        if folds == 1 or folds > speakers:
            raise SonorantError(f"folds={folds} is not valid: give 0, or from 2 to {speakers}.")
        parts = speaker_folds(corpus.train, folds) if folds else [(corpus.train, corpus.test)]
        self.corpus, self.settings, self.workspace = corpus, settings, workspace
        self.faults: Faults = dict(corpus.faults)
        self.splits = []
        for train, test in parts:
            data, faults = prepare_training(train, corpus.dev, corpus.lexicon, corpus.lm, held_out)
            self.splits.append(Split(data, test))
            self.faults |= faults
        self.test = [utterance for split in self.splits for utterance in split.test]
        self.label = (
            f"{corpus.label}, {folds} folds of its training speakers" if folds else corpus.label
        )
        scoring = Scoring.of(corpus.scoring)
        self.scoring = replace(scoring, segments=()) if folds else scoring
        self._create_system = create_system
        self._outcomes: dict[System, Outcome] = {}

    def system(self, name: str, changes: Settings | None = None) -> Any:
        """Return the named system with the user's settings, and then `changes`."""
        system = apply_settings(self._create_system(name), self.settings)
        return apply_settings(system, changes or {})

    def models(self, system: System) -> list[Model]:
        """Return a model for each split. Stages that were run before come from the cache."""
        models = []
        for split in self.splits:
            model, faults = train_model(system, split.data, self.workspace)
            models.append(model)
            self.faults |= faults
        return models

    def outcome(self, system: System, models: Sequence[Model] = ()) -> Outcome:
        if system not in self._outcomes:
            self._outcomes[system] = self.decode(models or self.models(system))
        return self._outcomes[system]

    def decode(self, models: Sequence[Model]) -> Outcome:
        """Decode each split's test part with its model."""
        transcripts: dict[str, Transcript] = {}
        for model, split in zip(models, self.splits, strict=True):
            with self.workspace.timed(f"decode {model.system}"):
                results = model.decode(split.test, self.workspace, self.faults)
                transcripts |= {utterance.id: transcript for utterance, transcript in results}
        return Outcome(self.test, transcripts, self.scoring)

    def references(self, models: Sequence[Model]) -> dict[str, Transcript]:
        """Return the forced alignment of each test utterance."""
        pairs = zip((replace(m, refine=False) for m in models), self.splits, strict=True)
        return {u.id: t for m, split in pairs for u, t in m.align(split.test, self.workspace, {})}


@dataclass(frozen=True)
class RecognitionRecipe(ABC):
    """A recipe names its corpus and defaults; the rest is here.

    `method` has the settings of its paper, which the user's override. `held_out` is the share of
    the training data that is kept for tuning, if the corpus has no part for that. `published`
    has the figures of its paper, for the first table.
    """

    method: ClassVar[Settings] = {}
    held_out: ClassVar[float | None] = None
    published: ClassVar[sections.Published | None] = None
    systems: tuple[str, ...] = option(SYSTEMS, "the systems to train and test")
    tables: tuple[str, ...] = option((), "studies to add to the report, or all")
    folds: int = option(
        0, "test on this many folds of training speakers, not the test set", least=0
    )

    @abstractmethod
    def read(self, folder: Path | None) -> Corpus:
        """Read the corpus in `folder`, which is None if the user gave no --corpus."""

    def system(self, name: str) -> System:
        """Return the system that `systems` calls `name`. A recipe may add some of its own."""
        return _registered_system(name)

    def run(
        self, corpus: Path | None, out: Path, settings: Settings, workspace: Workspace
    ) -> Results:
        if not self.systems:
            raise SonorantError("systems= names no system. Give at least one, such as tri.")
        chosen = {**self.method, **settings}
        systems = self._chosen_systems(chosen)
        wanted = registry.installed().names("study") if "all" in self.tables else self.tables
        studies = [registry.create("study", name) for name in wanted]
        refuse_unknown(settings, [self, *systems.values()])
        experiment = Experiment(
            self.read(corpus), self.folds, chosen, workspace, self.held_out, self.system
        )
        experiment.label += noted_features(systems.values())
        _claim(out, list(systems), with_models=not self.folds)
        outcomes, figures = {}, {}
        for name, system in systems.items():
            models = experiment.models(system)
            if not self.folds:
                replace(models[0], system=name, g2p=experiment.corpus.g2p).save(
                    out / "models" / name
                )
            outcome = outcomes[name] = experiment.outcome(system, models)
            _write_hypotheses(out / "hyp", name, outcome)
            figures[name] = _figures(outcome)
        extras = [study.run(experiment) for study in studies]
        with workspace.timed("illustrate"):
            references, phones = experiment.references(models), models[0].recogniser.lexicon.phones
            parts = [
                sections.error_rates(outcomes, f"Measured on {experiment.label}.", self.published),
                *sections.combination(outcomes),
                *extras,
                sections.aligned_errors(outcomes),
                listening(outcomes, references, phones),
                sections.phone_confusions(name, outcome, references, phones),
            ]
        options = recorded({"recipe": self, **systems})
        return Results(
            experiment.label, figures, parts, options, experiment.faults, _items(outcomes)
        )

    def _chosen_systems(self, settings: Settings) -> dict[str, System]:
        """A default system that lacks a package is left out. One that the user named is refused."""
        systems = {}
        for name in self.systems:
            system = apply_settings(self.system(name), settings)
            if not (message := missing_package(system)):
                systems[name] = system
            elif "systems" in settings or len(self.systems) == 1:
                raise SonorantError(message)
            else:
                log.warning("The system %s is left out. %s", name, message)
        return systems


def _claim(out: Path, systems: Sequence[str], with_models: bool) -> None:
    """Reserve the outputs, and remove the hypotheses of an earlier run."""
    models = [f"models/{name}/model.json" for name in systems if with_models]
    outputs.claim(out, [*(f"hyp/{n}.{end}" for n in systems for end in ("txt", "ctm")), *models])
    outputs.discard(out, "hyp/*")


def _write_hypotheses(folder: Path, name: str, outcome: Outcome) -> None:
    write_transcripts(
        folder / f"{name}.txt", {u.id: outcome.hypothesis(u) for u in outcome.utterances}
    )
    done = (
        (u, outcome.transcripts[u.id]) for u in outcome.utterances if u.id in outcome.transcripts
    )
    write_ctm(folder / f"{name}.ctm", outcome.scoring.timed(done))


def _items(outcomes: dict[str, Outcome]) -> dict[str, Any]:
    tested = next(iter(outcomes.values())).utterances
    errors = {name: outcome.errors.tolist() for name, outcome in outcomes.items()}
    return {
        "ids": [u.id for u in tested],
        "speakers": [u.speaker for u in tested],
        "errors": errors,
    }


def _figures(outcome: Outcome) -> dict[str, Any]:
    weights = next((asdict(t.weights) for t in outcome.transcripts.values()), None)
    return {
        **outcome.total.as_dict(),
        "interval": outcome.interval,
        "nce": outcome.normalised_cross_entropy,
        "weights": weights,
    }
