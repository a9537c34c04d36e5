"""The work that `sonorant.api` leaves to bundled plugins.

Each is a function that a plugin registers as a `command`, under the name that its docstring gives.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from inspect import BoundArguments
from io import RawIOBase
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from sonorant.data.corpus import Faults, Utterance
from sonorant.data.track import Track, TrackedRecording
from sonorant.evaluation.results import Results, Section
from sonorant.evaluation.scores import Compared, Score
from sonorant.formats.audio_sources import Sound, Version
from sonorant.formats.folder import Reading
from sonorant.interfaces.inversion import EmaSource, InversionScore, TrainedInversion
from sonorant.options import Settings
from sonorant.runtime.workspace import Workspace

# These stand for classes of the same names in layers that are built on the interfaces.
Validation = TypeVar("Validation", covariant=True)
Model = TypeVar("Model")
EmaModel = TypeVar("EmaModel", contravariant=True)


class SoundtrackDecoder(Protocol):
    """`soundtrack`: decodes the files that make up one recording, one after another."""

    def __call__(self, key: Version, parts: Sequence[RawIOBase]) -> Sound: ...


class PackageWriter(Protocol):
    """`new-plugin`: writes a package with a working plugin of `kind`, and its test."""

    def __call__(self, kind: str, name: str, folder: Path) -> None: ...


class ConformanceCheck(Protocol):
    """`check`: raises `ConformanceError` unless a plugin keeps the contract of its kind."""

    def __call__(
        self, kind: str, plugin: Any, settings: Settings | None, corpus: Path | None
    ) -> None: ...


class InversionTrainer(Protocol[EmaModel]):
    """`ema-train`: reads and checks each speaker's recordings, and trains the named method."""

    def __call__(
        self,
        data: Sequence[EmaSource],
        method: str,
        settings: Settings,
        from_model: EmaModel | None,
        workspace: Workspace,
    ) -> list[TrainedInversion]: ...


class InversionScorer(Protocol[EmaModel]):
    """`ema-score`: returns a model's errors and, if it is to be `illustrated`, their report."""

    def __call__(
        self,
        model: EmaModel,
        data: EmaSource,
        settings: Settings,
        illustrated: bool,
        workspace: Workspace,
    ) -> tuple[InversionScore, list[Section]]: ...


class TrackReader(Protocol):
    """`read-track`: reads one file of any track format."""

    def __call__(self, path: Path, settings: Settings) -> Track: ...


class SessionReader(Protocol):
    """`ema-read`: reads a folder of recordings with their tracks."""

    def __call__(self, folder: Path, settings: Settings) -> dict[str, TrackedRecording]: ...


class TrackRequest(NamedTuple):
    """The folder and `formats` to write tracks in, and the measures to add to their positions."""

    out: Path | None
    formats: Sequence[str]
    velocities: bool
    lip_aperture: bool


class TrackWriter(Protocol[EmaModel]):
    """`ema-predict`: returns the tracks if no folder is to hold them, and why any is missing."""

    def __call__(
        self, model: EmaModel, data: Path, request: TrackRequest, jobs: int | None
    ) -> tuple[dict[str, Track], Faults]: ...


class Scorer(Protocol):
    """`score`: counts the errors in hypotheses, as `sonorant.score` describes."""

    def __call__(
        self,
        reference: Any,
        hypothesis: Any,
        *,
        against: Any,
        glm: Path | None,
        lenient: bool,
        characters: bool,
    ) -> Score: ...


class RunComparer(Protocol):
    """`compare`: tabulates and tests the differences between the output folders of `run`."""

    def __call__(self, runs: Sequence[str]) -> Compared: ...


class FeatureRequest(NamedTuple):
    """Which features to compute, and in which `format`. An `htk_config` overrides the `preset`."""

    preset: str
    htk_config: Path | None
    format: str
    rate: int | None
    settings: Settings


class FeatureWriter(Protocol):
    """`features`: writes the features of each utterance, and returns why any is missing."""

    def __call__(
        self, data: Path, reading: Reading, out: Path, request: FeatureRequest, jobs: int | None
    ) -> Faults: ...


class UtteranceFinder(Protocol):
    """`utterances`: reads any DATA but Kaldi's, as `formats.folder.read_data` describes."""

    def __call__(
        self, path: Path, transcripts: bool, faults: Faults, how: Reading
    ) -> list[Utterance]: ...


class ArgumentBinder(Protocol):
    """`check-arguments`: binds a call's arguments, and raises if one is of the wrong type.

    `stage-arguments` is a context manager of the same form, which writes data to temporary files.
    """

    def __call__(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> BoundArguments: ...


class SuspectFinder(Protocol):
    """`suspects`: writes both tables for a `sonorant.Model`. Returns the fields of `Suspects`."""

    def __call__(
        self, model: Any, data: Path, how: Reading, out: Path, settings: Settings, jobs: int | None
    ) -> tuple[list[Any], dict[str, float], Faults]: ...


class ManifestTest(Protocol):
    """`is-manifest`: whether a file lists recordings, as Common Voice's and lhotse's do."""

    def __call__(self, path: Path) -> bool: ...


class TierDivider(Protocol):
    """`tier-utterances`: divides a recording by the named tiers, or else by its speakers' tiers."""

    def __call__(
        self, whole: Utterance, path: Path | None, names: list[str], transcripts: bool
    ) -> Iterator[Utterance]: ...


class ReportWriter(Protocol):
    """`report`: writes a run's `results.json` and `report.html`. `seconds` are by stage."""

    def __call__(
        self,
        out: Path,
        recipe: str,
        results: Results,
        seconds: dict[str, float],
        settings: Settings,
    ) -> None: ...


class TranscriptReader(Protocol):
    """`transcript`: gives an utterance the words and turns of the text file beside its audio."""

    def __call__(self, utterance: Utterance, path: Path) -> Utterance: ...


class BoundaryScorer(Protocol):
    """`score-boundaries`: returns the figures of `phones` and of `words`, by name."""

    def __call__(self, reference: Path, hypothesis: Path) -> dict[str, dict[str, float]]: ...


class Validator(Protocol[Validation]):
    """`validate`: returns every fault in what `train` would be given."""

    def __call__(
        self,
        data: Path,
        reading: Reading,
        *,
        lexicon: Path | None,
        letters: Path | None,
        lm: Path | None,
        jobs: int | None,
    ) -> Validation: ...


class GrammarSetter(Protocol[Model]):
    """`grammar`: does the work of `Model.with_grammar`. `lexicons` add words, or correct them."""

    def __call__(
        self, model: Model, grammar: Path | Sequence[str], lexicons: Sequence[Path] = ()
    ) -> Model: ...
