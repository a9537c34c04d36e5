"""Plugins that move the boundaries of an alignment, and that learn from people's corrections."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.transcript import Transcript
from sonorant.interfaces.rescoring import Classifier, TrainedClassifier
from sonorant.runtime.workspace import Workspace

FrontEnd = TypeVar("FrontEnd", contravariant=True)  # stands for the class in `sonorant.asr`


class AlignedSpeech(NamedTuple):
    """Up to about half a minute of float32 samples on the 16-bit scale, at `rate` Hz.

    Segment n is the lexicon's phone `phones[n]`, where 0 is a pause, and lasts from `edges[n]` to
    `edges[n + 1]` seconds. The (N + 1,) edges rise, from the start of the samples to their end.
    """

    samples: Array
    rate: int
    phones: Array
    edges: Array


class TrainedRefiner(Protocol):
    def refine(self, speech: AlignedSpeech) -> Array:
        """Return better (N + 1,) edges. They still rise, and the first and last stay put."""

    def corrected(
        self, examples: Sequence[AlignedSpeech], targets: Sequence[Array], workspace: Workspace
    ) -> "TrainedRefiner":
        """Learn where a person put each example's (N + 1,) edges. NaN marks an unknown one."""


class Refiner(Protocol):
    """Kind `refiner`."""

    def fit(
        self, examples: Sequence[AlignedSpeech], phone_count: int, workspace: Workspace
    ) -> TrainedRefiner:
        """Learn from a model's own alignments. With too few or none, return what needs none."""


class RefinerApplier(Protocol):
    """The command `refine`: gives an alignment the refiner's times, a piece at a time."""

    def __call__(
        self, refiner: TrainedRefiner, transcript: Transcript, samples: Array, rate: int
    ) -> Transcript: ...


class ExampleCutter(Protocol[FrontEnd]):
    """The command `refiner-examples`: cuts alignments into the pieces that a refiner learns."""

    def __call__(
        self, front_end: FrontEnd, alignments: Sequence[tuple[Utterance, Transcript]]
    ) -> list[AlignedSpeech]: ...


@runtime_checkable
class RankingClassifier(Classifier, Protocol):
    """Also of kind `classifier`. It can learn which of several candidates is the right one."""

    def fit_ranking(
        self, lists: "CandidateLists", start: TrainedClassifier | None, workspace: Workspace
    ) -> TrainedClassifier:
        """Return a classifier of one class, whose scores over a list are log probabilities.

        `start` is an earlier result to go on from, with which few examples are enough.
        """


class CandidateLists(Protocol):
    """Examples that each have K candidates. They are made on demand, since they are large."""

    def __len__(self) -> int: ...

    def draw(self, rows: Array) -> tuple[Array, Array, Array]:
        """Return (B, K, F) vectors, (B, K) log priors, and (B, K) target probabilities."""
