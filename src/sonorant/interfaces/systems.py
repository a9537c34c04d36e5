"""Plugins that put other plugins together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from sonorant.data.features import Batch
    from sonorant.data.lexicon import Lexicon
    from sonorant.data.ngram import NGramModel
    from sonorant.data.transcript import Transcript
    from sonorant.evaluation.results import Results, Section
    from sonorant.experiment.extraction import Faults
    from sonorant.experiment.recognition import Experiment
    from sonorant.experiment.training import TrainingData
    from sonorant.experiment.workspace import Workspace
    from sonorant.interfaces.features import FeatureExtractor
    from sonorant.options import Settings


class CorpusReader(Protocol):
    """Kind `corpus`."""

    def read(self, folder: Path) -> Any:
        """Return what its recipe needs: for recognition, a `Corpus`."""


class Recogniser(Protocol):
    """A trained system."""

    @property
    def lexicon(self) -> Lexicon: ...

    def recognise(self, batch: Batch, count: int) -> list[Transcript | None]:
        """Return at least the `count` best hypotheses of each utterance; None if no path fits."""

    def align(self, batch: Batch) -> list[Transcript | None]:
        """Return each utterance's own words, with their times; None if they cannot fit."""

    def with_settings(self, settings: Settings) -> Recogniser:
        """Return the same recogniser with other options for decoding, refusing unknown ones."""

    def with_language(self, lexicon: Lexicon | None, lm: NGramModel | None) -> Recogniser:
        """Return the same recogniser with another lexicon, language model or both."""


class System(Protocol):
    """Kind `system`."""

    @property
    def features(self) -> FeatureExtractor:
        """Makes the batches that the recogniser is given."""

    def train(self, data: TrainingData, workspace: Workspace) -> Recogniser: ...


class Suspect(NamedTuple):
    """A `phone` of a transcript's `word` that sounds like another. Times are seconds."""

    utterance: str
    start: float
    end: float
    word: str
    phone: str
    heard: str = ""
    doubt: float = 0.0


class Auditor(Protocol):
    """Kind `auditor`."""

    def audit(
        self, recogniser: Recogniser, batches: Sequence[Batch], workspace: Workspace, faults: Faults
    ) -> Iterator[Suspect]:
        """Yield the doubtful segments of transcribed batches. Add what cannot align to `faults`."""


class Study(Protocol):
    """Kind `study`: a further table that a recognition recipe can add to its report."""

    def run(self, experiment: Experiment) -> Section: ...


class Recipe(Protocol):
    """Kind `recipe`."""

    def run(
        self, corpus: Path | None, out: Path, settings: Settings, workspace: Workspace
    ) -> Results:
        """Run an experiment. `settings` are all the user's, and must be refused if unknown."""
