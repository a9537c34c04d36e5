"""The trained form of both methods: one mapping or several, blended and then smoothed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.data.track import Track
from sonorant.formats.storage import digest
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

    @cached_property
    def _front_ends(self) -> list[str]:
        """A name for each member's front end. Members with the same one share its features."""
        return [digest([member.view.features, member.view.rate]) for member in self.members]

    def features(self, samples: Array) -> list[Features]:
        """Return each member's features."""
        views = zip(self._front_ends, (member.view for member in self.members), strict=True)
        features = {key: view.extract(samples) for key, view in dict(views).items()}
        return [features[key] for key in self._front_ends]

    def unsmoothed(self, samples: Array) -> Track:
        tracks = list(map(Mapping.predict_from, self.members, self.features(samples)))
        return blended(*on_one_grid(tracks), self.centre, self.weights, self.mixing)

    def invert(self, samples: Array) -> Track:
        return self.smoother.apply(self.unsmoothed(samples))


def blended(grid: Track, values: Array, centre: Array, weights: Array, mixing: Array) -> Track:
    """Return the blend of M members' (M, T, C) values, at the times of `grid`."""
    departures = ((values - centre) * weights[:, None]).sum(axis=0) @ mixing
    return replace(grid, values=centre + departures)


def on_one_grid(tracks: Sequence[Track]) -> tuple[Track, Array]:
    """Return the first track, and the (M, T, C) values of all at its times."""
    grid = tracks[0]

    def on_grid(track: Track) -> Array:
        if (track.start, track.rate, len(track.values)) == (
            grid.start,
            grid.rate,
            len(grid.values),
        ):
            return track.values
        return track.at(grid.times, None)

    return grid, np.array(list(map(on_grid, tracks)))
