"""Speaker adaptation by an affine transform of the features (fMLLR; Gales, 1998).

The statistics come from a speaker's aligned speech frames. A prior adds statistics drawn from the
model itself, whose best transform is the identity. `rows.py` then solves for the transform.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.phones import is_speech
from sonorant.gmm import Mixtures
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.numerics import sum_rows
from sonorant.options import option
from sonorant_hmm.mixtures import gaussian_posteriors
from sonorant_hmm.model import mixtures_of
from sonorant_hmm.rows import best_transform, weighted_scatters


@dataclass(frozen=True)
class Fmllr:
    """One affine transform for each speaker, drawn towards no change when speech is scarce."""

    prior_frames: float = option(
        200.0, "weight of the prior; more is safer and adapts less", above=0
    )
    least_seconds: float = option(2.0, "a speaker with less speech is decoded unadapted", least=0)

    def adapt(
        self, model: AcousticModel, batch: Batch, alignment: BatchAlignment, current: Batch
    ) -> Batch:
        mixtures, speech = mixtures_of(model), is_speech(alignment.labels)
        rows, pdfs = alignment.rows[speech], alignment.states(model.tree)[speech]
        posteriors = gaussian_posteriors(mixtures, current.frames, rows, pdfs)
        natural = _natural_parameters(mixtures)
        # Each frame gets the natural parameters of its Gaussians, weighted by their posteriors.
        expected = sum_rows(
            natural, posteriors.rows, len(batch.frames), posteriors.gaussians, posteriors.shares
        )
        extended = np.column_stack([batch.frames, np.ones(len(batch.frames), np.float32)])
        prior_scatters, prior_linear = _prior(mixtures)
        frames = np.empty_like(batch.frames)
        for speaker in batch.speaker_rows():
            used = rows[(speaker.start <= rows) & (rows < speaker.stop)]
            precisions, targets = np.split(expected[used], 2, axis=1)
            transform = best_transform(
                weighted_scatters(extended[used], precisions) + self.prior_frames * prior_scatters,
                targets.T @ extended[used] + self.prior_frames * prior_linear,
                len(used) + self.prior_frames,
            )
            frames[speaker] = extended[speaker] @ transform.T.astype(np.float32)
        return batch.with_frames(frames)

    def has_enough(self, batch: Batch, alignment: BatchAlignment) -> Array:
        is_speech_frame = np.zeros(len(batch.frames), bool)
        is_speech_frame[alignment.rows] = is_speech(alignment.labels)
        enough = np.empty(len(batch.frames), bool)
        for speaker in batch.speaker_rows():
            enough[speaker] = is_speech_frame[speaker].sum() * batch.shift >= self.least_seconds
        return enough[batch.offsets[:-1]]


@lru_cache(2)
def _natural_parameters(mixtures: Mixtures) -> Array:
    """Return each Gaussian's precisions, and then its means times those."""
    return np.hstack([1 / mixtures.variances, mixtures.means / mixtures.variances])


@lru_cache(2)
def _prior(mixtures: Mixtures) -> tuple[Array, Array]:
    """Return the statistics of one frame drawn from the model, whose best transform is identity."""
    shares = (mixtures.weights / mixtures.weights.sum())[:, None]
    means, variances = mixtures.means.astype(float), mixtures.variances.astype(float)
    extended, size = np.column_stack([means, np.ones(len(means))]), means.shape[1]
    scatters = weighted_scatters(extended, shares / variances)
    scatters[:, range(size), range(size)] += (shares / variances).T @ variances
    return scatters, (shares * means / variances).T @ extended
