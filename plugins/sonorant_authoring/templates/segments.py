"""A description of phone segments."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.options import option


@dataclass(frozen=True)
class Example:
    """A few frames from each segment, evenly spaced, and its log duration."""

    count: int = option(3, "frames taken", least=1)

    def describe(self, frames: Array, spans: Array, model: AcousticModel) -> Array:
        """Return float32 (N, F) vectors for the (N, 2) start and end rows in one utterance."""
        starts, lengths = spans[:, :1], np.diff(spans)
        rows = starts + (lengths * (np.arange(self.count) + 0.5) / self.count).astype(int)
        return np.hstack([frames[rows].reshape(len(spans), -1), np.log(lengths)], dtype=np.float32)
