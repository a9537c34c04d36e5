"""Maximum a posteriori adaptation of the Gaussians' means (Gauvain and Lee, 1994).

Each old mean counts as some frames of prior evidence. So a Gaussian moves only as far as its new
frames justify, and one that has none stays where it is.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant.gmm import GmmHmm
from sonorant.runtime.workspace import Workspace
from sonorant_hmm.estimation import split_moments
from sonorant_hmm.mixtures import gaussian_posteriors, sum_powers

PRIOR_FRAMES = 30.0


def map_means(
    model: GmmHmm, examples: Sequence[tuple[Array, Array]], workspace: Workspace
) -> GmmHmm:
    """Return the model adapted to pairs of (T, D) frames and their (T,) pdfs."""
    mixtures = model.mixtures

    def moments(example: tuple[Array, Array]) -> Array:
        frames, pdfs = example
        rows = np.arange(len(frames), dtype=np.int32)
        posteriors = gaussian_posteriors(mixtures, frames, rows, pdfs)
        return sum_powers(frames, posteriors, len(mixtures.weights))

    counts, new_means, _ = split_moments(workspace.total(moments, examples))
    means = (PRIOR_FRAMES * mixtures.means + counts * new_means) / (PRIOR_FRAMES + counts)
    return replace(model, mixtures=replace(mixtures, means=means.astype(np.float32)))
