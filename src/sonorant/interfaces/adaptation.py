"""The work of `sonorant adapt`, which bundled plugins do.

Each is a function that a plugin registers as a `command`, under the name that its docstring gives.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from sonorant.data import Array
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch
from sonorant.data.transcript import Transcript
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.refinement import TrainedRefiner
from sonorant.interfaces.systems import Recogniser
from sonorant.runtime.workspace import Workspace

# This stands for `sonorant.Model`, which is built on the interfaces.
Model = TypeVar("Model", contravariant=True)


class BoundaryErrors(NamedTuple):
    """How near boundaries are to a person's: two shares in per cent, and the mean distance."""

    within_10_ms: float
    within_20_ms: float
    mean_ms: float


class Corrections(NamedTuple):
    """The number of corrected boundaries and, if there were enough, the errors on held-out ones.

    `refiner` has learnt them all. It is None if that did not lower the mean error.
    """

    boundary_count: int
    before: BoundaryErrors | None = None
    after: BoundaryErrors | None = None
    refiner: TrainedRefiner | None = None


class CorrectionLearner(Protocol[Model]):
    """`learn-corrections`: teaches the model's refiner from the TextGrids under `data`.

    `alignments` are the model's own, unrefined. A TextGrid that cannot be read goes to `faults`.
    """

    def __call__(
        self,
        model: Model,
        alignments: Sequence[tuple[Utterance, Transcript]],
        data: Path,
        workspace: Workspace,
        faults: Faults,
    ) -> Corrections: ...


class RecogniserAdapter(Protocol):
    """`adapt-acoustics`: fits a recogniser to speech that it has aligned, by utterance id.

    It returns None for a recogniser whose acoustic model it cannot adapt.
    """

    def __call__(
        self,
        recogniser: Recogniser,
        batches: Sequence[Batch],
        alignments: Mapping[str, Transcript],
        workspace: Workspace,
    ) -> Recogniser | None: ...


class MapEstimator(Protocol):
    """`map-means`: draws a GMM-HMM towards pairs of (T, D) frames and their (T,) pdfs."""

    def __call__(
        self, model: AcousticModel, examples: Sequence[tuple[Array, Array]], workspace: Workspace
    ) -> AcousticModel: ...
