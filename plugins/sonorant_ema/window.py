"""The frames around a moment, as one vector."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from sonorant.data import Array
from sonorant.data.features import frames_in

_LEVEL_SECONDS = 6.0


@dataclass(frozen=True)
class Window:
    """Each of `scales` is the seconds between its frames, and their number on each side.

    The first scale takes single frames, and later ones the mean over their step, each weighed
    `taper` times the one before. `level` weighs the mean of the surrounding seconds, which follows
    the voice and the microphone as they drift.
    """

    scales: tuple[tuple[float, int], ...]
    taper: float = 1.0
    level: float = 0.0

    def tables(self, frames: Array, shift: float) -> list[tuple[Array, Array]]:
        """Return, for each part of the vector, (T, D) frames and the lags that it reads."""
        parts = []
        for n, (seconds, count) in enumerate(self.scales):
            step = frames_in(seconds, shift)
            means = uniform_filter1d(frames, step | 1, axis=0, mode="nearest") if n else frames
            parts.append((self.taper**n * means, step * np.arange(-count, count + 1)))
        if self.level:
            size = min(round(_LEVEL_SECONDS / shift), 2 * len(frames))
            parts.append((self.level * uniform_filter1d(frames, size, axis=0), np.zeros(1, int)))
        return parts


def vectors(tables: list[tuple[Array, Array]], rows: Array) -> Array:
    """Return the float32 (N, F) vectors at N frames. The frames at the ends are repeated."""
    parts = (table.take(rows[:, None] + lags, axis=0, mode="clip") for table, lags in tables)
    return np.hstack([part.reshape(len(rows), part.shape[1] * part.shape[2]) for part in parts])
