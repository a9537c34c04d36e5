"""A vector of fixed size for a phone segment of any length.

An SVM needs inputs of one size. As in Ganapathiraju's dissertation (2002), a segment is cut into
three regions in the proportions 3:4:3, and their mean frames are joined with its log duration.
"""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.options import option


@dataclass(frozen=True)
class Regions:
    """The mean frame of each region of a segment, and its log duration.

    Regions need not end on frame edges: a frame counts in each by the part that it covers. So a
    segment of one frame repeats it, and one of two frames has their average in the middle.
    """

    proportions: tuple[float, ...] = option((3.0, 4.0, 3.0), "relative region lengths", above=0)
    context: int = option(3, "frames on each side whose means are added; 0 is none", least=0)

    def describe(self, frames: Array, spans: Array, model: AcousticModel) -> Array:
        starts = spans[:, :1]
        lengths = spans[:, 1:] - starts
        edges = starts + lengths * np.cumsum([0, *self.proportions]) / sum(self.proportions)
        if self.context:
            edges = np.hstack([starts - self.context, edges, starts + lengths + self.context])
        means = region_means(
            np.pad(frames, ((self.context,) * 2, (0, 0)), "edge"), edges + self.context
        )
        return np.hstack([means.reshape(len(spans), -1), np.log(lengths)], dtype=np.float32)


def region_means(frames: Array, edges: Array) -> Array:
    """Return the (N, R, D) means of (T, D) frames between (N, R + 1) fractional frame numbers."""
    before = np.cumsum(frames, axis=0, dtype=float) - frames
    whole = np.minimum(edges.astype(int), len(frames) - 1)
    integrals = before[whole] + (edges - whole)[..., None] * frames[whole]
    return np.diff(integrals, axis=1) / np.diff(edges)[..., None]
