"""Plugins that make and change features."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from sonorant.data import Array
from sonorant.data.features import Batch, Features
from sonorant.runtime.workspace import Workspace

Task = Literal["recognition", "inversion"]


class FeatureExtractor(Protocol):
    """Kind `features`."""

    def extract(self, samples: Array, rate: int) -> Features:
        """Analyse float32 (N,) samples on the 16-bit scale. Too few samples give no frames."""


@runtime_checkable
class BatchExtractor(Protocol):
    """An extractor that is faster when it is given many utterances at once."""

    def extract_each(self, sounds: Sequence[Array], rate: int) -> list[Features]:
        """Analyse each sound as `extract` would. One that is too short gives (0, D) frames."""


@runtime_checkable
class HasTaskDefaults(Protocol):
    """A `LearningExtractor` whose best defaults depend on what it is trained for."""

    def for_task(self, task: Task) -> "LearningExtractor":
        """Return the extractor that training fits."""


class LabelledExample(NamedTuple):
    """Samples at `rate` Hz, and the `targets` at N `times` in seconds.

    Targets are integer (N, 2) phones and HMM states, or else (N, C) tracks that are NaN in gaps.
    """

    samples: Array
    rate: int
    times: Array
    targets: Array
    held_out: bool


@runtime_checkable
class LearningExtractor(FeatureExtractor, Protocol):
    """Also of kind `features`. Training uses, and saves, what `fitted` returns in its place."""

    def fitted(self, examples: Sequence[LabelledExample], workspace: Workspace) -> FeatureExtractor:
        """Learn from training speech in random order. Those `held_out` should guide choices."""


@runtime_checkable
class HasFrameShift(Protocol):
    """An extractor that states the time between its frames, for matrices that carry no times."""

    @property
    def shift_ms(self) -> float: ...


@runtime_checkable
class HasHtkKind(Protocol):
    """An extractor whose frames have a name in HTK, such as MFCC_0. Others are written as USER."""

    @property
    def targetkind(self) -> str: ...


@runtime_checkable
class HasFeatures(Protocol):
    """A system or an inversion method that has a front end of its own."""

    @property
    def features(self) -> FeatureExtractor: ...


class FeatureTransform(Protocol):
    """Kind `transform`."""

    def apply(self, batch: Batch) -> Batch:
        """Return the batch with new frames, as many as before."""
