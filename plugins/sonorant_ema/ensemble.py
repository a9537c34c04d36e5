"""The trained form of both methods: one mapping or several, blended and then smoothed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.interfaces.inversion import TrainedSmoother
from sonorant_ema.mapping import Mapping


@dataclass(frozen=True)
class Ensemble:
    """Members' departures from `centre` add up by (M, C) `weights`, times (C, C) `mixing`."""

    names: tuple[str, ...]
    members: tuple[Mapping, ...]
    centre: Array
    weights: Array
    mixing: Array
    smoother: TrainedSmoother

    @classmethod
    def of_one(cls, name: str, mapping: Mapping, smoother: TrainedSmoother) -> "Ensemble":
        """Return the ensemble whose tracks are simply those of `mapping`, smoothed."""
        count = len(mapping.channels)
        weights = np.ones((1, count))
        return cls((name,), (mapping,), np.zeros(count), weights, np.eye(count), smoother)

    def unsmoothed(self, samples: Array) -> Track:
        tracks = [member.predict(samples) for member in self.members]
        return blended(*on_one_grid(tracks), self.centre, self.weights, self.mixing)

    def invert(self, samples: Array) -> Track:
        return self.smoother.apply(self.unsmoothed(samples))


def blended(grid: Track, values: Array, centre: Array, weights: Array, mixing: Array) -> Track:
    """Return the blend of M members' (M, T, C) values, at the times of `grid`."""
    departures = ((values - centre) * weights[:, None]).sum(axis=0) @ mixing
    return replace(grid, values=centre + departures)


def on_one_grid(tracks: Sequence[Track]) -> tuple[Track, Array]:
    """Return the first track, and the (M, T, C) values of all at its times."""
    return tracks[0], np.array([track.at(tracks[0].times, None) for track in tracks])
