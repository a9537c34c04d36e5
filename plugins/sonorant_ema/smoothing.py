"""A low-pass filter for each channel, with the cut-off that gives the least held-out error.

Estimates from single windows are noisier than articulators are, so filtering lowers their error
(Richmond, 2002; Toutios and Margaritis, 2008, section 4).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.options import option
from sonorant_ema.filters import low_passed


@dataclass(frozen=True)
class CutOffs:
    hz: Array

    def apply(self, track: Track) -> Track:
        values = np.empty_like(track.values)
        for hz in np.unique(self.hz):
            channels = self.hz == hz
            selected = replace(track, values=track.values[:, channels])
            values[:, channels] = low_passed(selected, hz).values
        return replace(track, values=values)

    def setting(self, channel: int) -> float | None:
        return float(self.hz[channel])


@dataclass(frozen=True)
class LowPass:
    """Tries cut-offs that rise by a steady factor, and then any finer steps around the best.

    A channel's error changes smoothly with the cut-off, so its minimum lies between the two
    neighbours of the best coarse cut-off. Trying every fine step would take many times as long.
    """

    range_hz: tuple[float, float] = option((1.5, 40.0), "lowest and highest cut-off", above=0)
    count: int = option(16, "cut-offs to try first", least=1, most=1000)
    step_hz: float | None = option(
        None, "then try each multiple of this near the best; none keeps the best", least=0.01
    )

    def fit(self, predicted: Sequence[Track], measured: Sequence[Array]) -> CutOffs:
        lowest, highest = sorted(self.range_hz)
        # The highest comes first, so that a channel with no held-out data is hardly filtered.
        coarse = np.geomspace(highest, lowest, self.count)
        everywhere = np.ones((self.count, len(predicted[0].channels)), bool)
        best = _errors(predicted, measured, coarse, everywhere).argmin(axis=0)
        if not self.step_hz:
            return CutOffs(coarse[best])

        neighbours = np.array([highest, *coarse, lowest])
        above, below = neighbours[best], neighbours[best + 2]
        highest_step = int(min(highest, predicted[0].rate / 2) / self.step_hz + 1e-6)
        fine = (self.step_hz * np.arange(highest_step + 1)[::-1]).round(6)
        near = (below <= fine[:, None]) & (fine[:, None] <= above)
        finest = _errors(predicted, measured, fine, near).argmin(axis=0)
        return CutOffs(np.where(near.any(axis=0), fine[finest], coarse[best]))


def _errors(
    predicted: Sequence[Track], measured: Sequence[Array], cut_offs: Array, wanted: Array
) -> Array:
    """Return the (K, C) squared errors after K cut-offs. Those not `wanted` are infinite."""
    errors, truth = np.full(wanted.shape, np.inf), np.vstack(measured)
    for n in np.flatnonzero(wanted.any(axis=1)):
        channels = wanted[n]
        tracks = (replace(track, values=track.values[:, channels]) for track in predicted)
        smooth = np.vstack([low_passed(track, cut_offs[n]).values for track in tracks])
        errors[n, channels] = np.nansum((smooth - truth[:, channels]) ** 2, axis=0)
    return errors
