"""A transform of features."""

from dataclasses import dataclass

import numpy as np

from sonorant.data.features import Batch
from sonorant.options import option


@dataclass(frozen=True)
class Example:
    """Subtracts each utterance's median frame."""

    share: float = option(1.0, "how much of it to subtract", least=0, most=1)

    def apply(self, batch: Batch) -> Batch:
        parts = [frames - self.share * np.median(frames, axis=0) for _, frames in batch]
        return batch.with_frames(np.vstack(parts))
