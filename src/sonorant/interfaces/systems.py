"""Plugins that put other plugins together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from sonorant.data.corpus import Faults
from sonorant.data.features import Batch
from sonorant.data.graph import Grammar
from sonorant.data.hmm import Topology
from sonorant.data.kaldi_ids import KaldiIds
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.training import TrainingData
from sonorant.data.transcript import Transcript
from sonorant.evaluation.results import Results, Section
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.search import Language
from sonorant.options import Settings
from sonorant.runtime.workspace import Workspace

# These stand for `sonorant.Model` and the `Experiment` of `sonorant_recipes.experiments`, which are
# built on the interfaces, and so cannot be imported here.
Model = TypeVar("Model")
Experiment = TypeVar("Experiment", contravariant=True)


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

    def with_settings(self, settings: Settings) -> "Recogniser":
        """Return the same recogniser with other options for decoding, refusing unknown ones."""

    def with_language(self, lexicon: Lexicon | None, lm: Language | None) -> "Recogniser":
        """Return the same recogniser with another lexicon, language model or both."""


@runtime_checkable
class TunedRecogniser(Recogniser, Protocol):
    """A recogniser that can say how its training went."""

    @property
    def held_out(self) -> dict[str, float] | None:
        """The `wer` and `cer` in per cent, and the `words`, of the speech that tuned it."""

    @property
    def topology(self) -> Topology:
        """The HMMs, which say how few frames a transcript can fit in."""


@runtime_checkable
class LazyRecogniser(Recogniser, Protocol):
    """A recogniser whose `with_language` leaves its graph to be compiled when it first decodes."""

    def with_graph(self) -> Recogniser:
        """Return the recogniser with its graph compiled now, so that it is saved with it."""


@dataclass(frozen=True)
class DecodingRequest:
    """What decoding may be asked for, beyond the best words.

    `larger_lm` replaces the LM's scores in each lattice. `candidates` has, by utterance id, the
    only word strings to consider. With `keep_lattices`, transcripts have their `lattice` and its
    `steps`. With `log_likelihoods`, the frames are the log scores of the tied states.
    """

    larger_lm: NGramModel | None = None
    candidates: dict[str, Grammar] | None = None
    keep_lattices: bool = False
    log_likelihoods: bool = False


@runtime_checkable
class LatticeRecogniser(Recogniser, Protocol):
    """A recogniser that can also exchange lattices and scores with other programs."""

    @property
    def lm(self) -> Language: ...

    @property
    def pdf_count(self) -> int: ...

    def with_request(self, request: DecodingRequest) -> Recogniser: ...

    def keeping_lattices(self) -> Recogniser:
        """Return the recogniser with a request to keep lattices."""


class Exchange(Protocol[Model]):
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


class Study(Protocol[Experiment]):
    """Kind `study`: a further table that a recognition recipe can add to its report."""

    def run(self, experiment: Experiment) -> Section: ...


class Recipe(Protocol):
    """Kind `recipe`."""

    def run(
        self, corpus: Path | None, out: Path, settings: Settings, workspace: Workspace
    ) -> Results:
        """Run an experiment. `settings` are all the user's, and must be refused if unknown."""
