"""Plugins that make and change features."""

from typing import Protocol

from sonorant.data import Array
from sonorant.data.features import Batch, Features


class FeatureExtractor(Protocol):
    """Kind `features`."""

    def extract(self, samples: Array, rate: int) -> Features:
        """Analyse float32 (N,) samples on the 16-bit scale. Too few samples give no frames."""


class FeatureTransform(Protocol):
    """Kind `transform`."""

    def apply(self, batch: Batch) -> Batch:
        """Return the batch with new frames, as many as before."""
