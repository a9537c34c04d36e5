"""The trained form of both methods: one mapping or several, blended and then smoothed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.evaluation.results import Table
from sonorant.interfaces.inversion import TrainedSmoother
from sonorant_ema.mapping import Mapping


@dataclass(frozen=True)
class Ensemble:
    """The members' departures from `centre` add up by (M, C) `weights`, then times (C, C) `mixing`."""

    names: tuple[str, ...]
    members: tuple[Mapping, ...]
    centre: Array
    weights: Array
    mixing: Array
    smoother: TrainedSmoother

    @property
    def choices(self) -> Table:
        weights = self.weights.T.tolist()
        channels = enumerate(self.members[0].channels)
        rows = [[name, self.smoother.setting(c), *weights[c]] for c, name in channels]
        return Table(["channel", "cut-off, Hz", *self.names], rows)

    def invert(self, samples: Array, smooth: bool = True) -> Track:
        first, values = on_one_grid([member.predict(samples) for member in self.members])
        blend = ((values - self.centre) * self.weights[:, None]).sum(axis=0) @ self.mixing
        track = replace(first, values=self.centre + blend)
        return self.smoother.apply(track) if smooth else track


def on_one_grid(tracks: Sequence[Track]) -> tuple[Track, Array]:
    """Return the first track, and the (M, T, C) values of all at its times."""
    return tracks[0], np.array([track.at(tracks[0].times, None) for track in tracks])
