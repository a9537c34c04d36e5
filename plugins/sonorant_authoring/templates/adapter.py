"""A speaker adapter."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.phones import is_speech
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.options import option


@dataclass(frozen=True)
class Example:
    """Subtracts the mean of each speaker's speech, leaving the pauses out."""

    least_frames: int = option(200, "a speaker with less speech is left as it is", least=1)

    def adapt(
        self, model: AcousticModel, batch: Batch, alignment: BatchAlignment, current: Batch
    ) -> Batch:
        frames, spoken = batch.frames.copy(), _spoken(batch, alignment)
        for rows in batch.speaker_rows():
            if spoken[rows].sum() >= self.least_frames:
                frames[rows] -= frames[rows][spoken[rows]].mean(axis=0)
        return batch.with_frames(frames)

    def has_enough(self, batch: Batch, alignment: BatchAlignment) -> Array:
        enough = _spoken(batch, alignment)
        for rows in batch.speaker_rows():
            enough[rows] = enough[rows].sum() >= self.least_frames
        return enough[batch.offsets[:-1]]


def _spoken(batch: Batch, alignment: BatchAlignment) -> Array:
    return np.isin(np.arange(len(batch.frames)), alignment.rows[is_speech(alignment.labels)])
