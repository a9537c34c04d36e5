"""Plugins that make and change features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from sonorant.data import Array
from sonorant.data.features import Batch, Features

if TYPE_CHECKING:
    from sonorant.runtime.workspace import Workspace


class FeatureExtractor(Protocol):
    """Kind `features`."""

    def extract(self, samples: Array, rate: int) -> Features:
        """Analyse float32 (N,) samples on the 16-bit scale. Too few samples give no frames."""


class LabelledExample(NamedTuple):
    """Samples at `rate` Hz, and the `targets` at N `times` in seconds.

    Targets are integer (N, 2) phones and HMM states, or else (N, C) tracks that are NaN in gaps.
    """

    samples: Array
    rate: int
    times: Array
    targets: Array
    held_out: bool


class LearningExtractor(FeatureExtractor, Protocol):
    """Also of kind `features`. Training uses, and saves, what `fitted` returns in its place."""

    def fitted(self, lessons: Sequence[LabelledExample], workspace: Workspace) -> FeatureExtractor:
        """`lessons` are training speech in random order. Those `held_out` suit making choices."""


class FeatureTransform(Protocol):
    """Kind `transform`."""

    def apply(self, batch: Batch) -> Batch:
        """Return the batch with new frames, as many as before."""
