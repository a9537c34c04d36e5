"""Linear models that judge a layer: of phones for recognition, and of tracks for inversion."""

from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

import numpy as np
from scipy.fft import idct

from sonorant.data import Array
from sonorant.data.phones import NOISE
from sonorant.interfaces.features import LabelledExample
from sonorant_pretrained.directions import Moments

Map = Callable[..., Iterator[Array]]
PHONE, STATE = range(2)
_LAGS = (-2, 0, 2)  # targets on each side of the one that is predicted
_PENALTY = 0.05  # of the ridge regression, as a share of the inputs' mean variance


class _Probe:
    """Learns from some lessons and is tested on those held out, or on all if there are too few."""

    sizes: ClassVar[tuple[int, ...]]
    slack: ClassVar[float]  # errors within this factor of the least are as good

    def __init__(self, lessons: Sequence[LabelledExample]) -> None:
        self.targets = np.vstack([lesson.targets for lesson in lessons])
        held = np.repeat([own.held_out for own in lessons], [len(own.times) for own in lessons])
        self.tested, self.taught = held | ~held.any(), ~held | held.all()

    @staticmethod
    def classes_of(targets: Array) -> Array:
        return np.zeros(len(targets), int)

    def error(self, projected: Array) -> float:
        raise NotImplementedError

    def projected(self, frames: Array) -> Array:
        classes = self.classes_of(self.targets)
        moments = Moments.of(frames[self.taught], classes[self.taught], classes.max() + 1)
        directions = moments.directions(self.sizes[-1]).astype(np.float32)
        return (frames - moments.mean.astype(np.float32)) @ directions

    def errors(self, frames: Array) -> Array:
        """Return the error at each size."""
        projected = self.projected(frames)
        return np.array([self.error(projected[:, :size]) for size in self.sizes])

    def best_size(self, frames: Array) -> int:
        errors = self.errors(frames)
        return self.sizes[np.argmax(errors <= self.slack * errors.min())]


class PhoneProbe(_Probe):
    """Gives each frame the phone of the nearest state."""

    sizes, slack = (24, 40, 64), 1.07

    @staticmethod
    def classes_of(targets: Array) -> Array:
        return targets[:, STATE]

    @staticmethod
    def matrix(moments: Moments, size: int) -> Array:
        return moments.directions(size)

    def best_layers(self, outputs: dict[int, Array], map: Map) -> tuple[int, ...]:
        """Of equals, the latest: targets that come from cepstra flatter the early layers."""
        errors = np.array(list(map(self.errors, list(outputs.values())))).mean(axis=1)
        return (list(outputs)[np.flatnonzero(errors <= self.slack * errors.min())[-1]],)

    def error(self, projected: Array) -> float:
        _, first, states = np.unique(self.targets[self.taught, STATE], True, True)
        counts, sums, _ = Moments.of(projected[self.taught], states, len(first))
        means, spoken = sums / counts[:, None], self.tested & (self.targets[:, PHONE] > NOISE)
        scores = projected[spoken] @ means.T - (means**2).sum(axis=1) / 2 + np.log(counts)
        heard = self.targets[self.taught, PHONE][first][scores.argmax(axis=1)]
        return np.count_nonzero(heard != self.targets[spoken, PHONE]) / max(len(heard), 1)


class TrackProbe(_Probe):
    """Ridge regression from the frames around each moment."""

    sizes, slack = (64, 128, 192), 1.01
    most_layers: ClassVar[int] = 3

    @staticmethod
    def matrix(moments: Moments, size: int) -> Array:
        """A rotation evens out the variances, so that standardising them keeps the distances."""
        return idct(moments.directions(size), type=4, norm="ortho")

    def best_layers(self, outputs: dict[int, Array], map: Map) -> tuple[int, ...]:
        """Add the layer that helps most, for as long as one helps."""
        reduced = dict(zip(outputs, map(self.projected, list(outputs.values())), strict=True))
        chosen, least = tuple[int, ...](), np.inf

        def error(layers: tuple[int, ...]) -> float:
            return self.error(np.hstack([reduced[layer][:, : self.sizes[1]] for layer in layers]))

        for _ in range(min(self.most_layers, len(outputs))):
            sets = [(*chosen, layer) for layer in outputs if layer not in chosen]
            errors = list(map(error, sets))
            if chosen and min(errors) >= least:
                break
            chosen, least = sets[int(np.argmin(errors))], float(min(errors))
        return tuple(sorted(chosen))

    def error(self, projected: Array) -> float:
        """Return the mean over channels of the root mean square error."""
        inputs = np.hstack([np.roll(projected, lag, axis=0) for lag in _LAGS])
        known = np.ma.masked_invalid(self.targets)
        centred, taught = known - known[self.taught].mean(axis=0).filled(0), inputs[self.taught]
        scatter = (taught.T @ taught).astype(float)
        scatter += (_PENALTY * np.trace(scatter) / len(scatter) + 1e-9) * np.eye(len(scatter))
        weights = np.linalg.solve(scatter, taught.T @ centred[self.taught].filled(0).astype("f4"))
        misses = (centred[self.tested] - inputs[self.tested] @ weights.astype("f4")) ** 2
        return float(np.sqrt(misses.mean(axis=0).filled(0)).mean())
