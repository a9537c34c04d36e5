"""Fisher scores of phone segments (Jaakkola and Haussler, 1999).

They give a classifier a vector of fixed size that says how a segment would change the GMM-HMM.
"""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.rescoring import SegmentFeatures
from sonorant.options import option, part
from sonorant_hmm.model import mixtures_of


@dataclass(frozen=True)
class FisherScores:
    """The gradient of a segment's log likelihood under the GMM-HMM, read as one large mixture.

    The parameters are a log weight for each phone, and a shift of all means. A frame's gradient
    is then its phone posteriors, less a constant, and its expected residual over the variance.
    """

    regions: SegmentFeatures = part("segments", "regions", "pools the gradients of frames")
    with_frames: bool = option(True, "pool the frames themselves too")

    def describe(self, frames: Array, spans: Array, model: AcousticModel) -> Array:
        scores = frame_scores(frames, model)
        columns = np.hstack([frames, scores]) if self.with_frames else scores
        return self.regions.describe(columns, spans, model)


def frame_scores(frames: Array, model: AcousticModel) -> Array:
    """Return (T, phones + D) gradients for (T, D) frames."""
    mixtures = mixtures_of(model)
    densities = mixtures.log_densities(frames)
    posteriors = np.exp((densities - densities.max(axis=1, keepdims=True)).clip(-30))
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    phones = np.eye(len(model.topology.sizes), dtype="f4")[model.tree.phones[mixtures.owners]]
    precisions = 1 / mixtures.variances
    residuals = frames * (posteriors @ precisions) - posteriors @ (mixtures.means * precisions)
    return np.hstack([posteriors @ phones, residuals])
