"""Plugins that put other plugins together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

if TYPE_CHECKING:
    from sonorant.asr.experiment import Experiment
    from sonorant.asr.model import Model
    from sonorant.asr.training import TrainingData
    from sonorant.data.corpus import Faults
    from sonorant.data.features import Batch
    from sonorant.data.graph import Grammar
    from sonorant.data.kaldi_ids import KaldiIds
    from sonorant.data.lexicon import Lexicon
    from sonorant.data.ngram import NGramModel
    from sonorant.data.transcript import Transcript
    from sonorant.evaluation.results import Results, Section
    from sonorant.interfaces.features import FeatureExtractor
    from sonorant.interfaces.search import Language
    from sonorant.options import Settings
    from sonorant.runtime.workspace import Workspace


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

    def with_language(self, lexicon: Lexicon | None, lm: Language | None) -> Recogniser:
        """Return the same recogniser with another lexicon, language model or both."""


@runtime_checkable
class LatticeRecogniser(Recogniser, Protocol):
    """A recogniser that can also exchange lattices and scores with other programs."""

    def with_larger_lm(self, lm: NGramModel) -> Recogniser:
        """Return one that gives its lattices the scores of `lm`."""

    def keeping_lattices(self) -> Recogniser:
        """Return one whose transcripts have their `lattice` and its `steps`."""

    def within(self, candidates: Mapping[str, Grammar]) -> Recogniser:
        """Return one that considers, for each utterance id, only the strings of its grammar."""

    def for_log_likelihoods(self) -> tuple[Recogniser, int]:
        """Return one whose frames are the log scores of the tied states, and their number."""


class Exchange(Protocol):
    """Kind `exchange`: reads and writes another toolkit's models."""

    def read(self, exp: Path, lang: Path, mfcc_config: Path | None) -> Model: ...

    def tuned(self, model: Model, data: TrainingData, workspace: Workspace, svm: bool) -> Model:
        """Return the model with weights for `data` and, with `svm`, segment classifiers."""

    def write(self, model: Model, out: Path) -> None: ...

    def ids(self, model: Model) -> KaldiIds:
        """Return the numbers that `write` gives the model's phones, words and transitions."""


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
