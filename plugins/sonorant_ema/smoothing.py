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
    """Tries cut-offs that rise by a steady factor."""

    range_hz: tuple[float, float] = option((1.5, 40.0), "lowest and highest cut-off", above=0)
    count: int = option(16, "cut-offs to try", least=1, most=1000)

    def fit(self, predicted: Sequence[Track], measured: Sequence[Array]) -> CutOffs:
        def error(hz: float) -> Array:
            pairs = zip(predicted, measured, strict=True)
            misses = np.vstack([low_passed(track, hz).values - truth for track, truth in pairs])
            return np.nansum(misses**2, axis=0)

        # The highest comes first, so that a channel with no held-out data is hardly filtered.
        candidates = np.geomspace(max(self.range_hz), min(self.range_hz), self.count)
        return CutOffs(candidates[np.argmin([error(hz) for hz in candidates], axis=0)])
