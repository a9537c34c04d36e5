"""A smoother of predicted tracks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter

from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.options import option


@dataclass(frozen=True)
class Trained:
    frames: int

    def apply(self, track: Track) -> Track:
        return replace(track, values=median_filter(track.values, (self.frames, 1), mode="nearest"))

    def setting(self, channel: int) -> float | None:
        return self.frames


@dataclass(frozen=True)
class Example:
    """A running median, of the length that errs least on held-out speech."""

    lengths: tuple[int, ...] = option((1, 5, 11, 21), "frames to try", least=1)

    def fit(self, predicted: Sequence[Track], measured: Sequence[Array]) -> Trained:
        def error(smoother: Trained) -> float:
            pairs = zip(map(smoother.apply, predicted), measured, strict=True)
            return sum(np.nansum((track.values - truth) ** 2) for track, truth in pairs)

        return min(map(Trained, self.lengths), key=error)
