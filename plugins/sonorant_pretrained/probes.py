"""Linear models that judge a layer: of phones for recognition, and of tracks for inversion."""

from abc import ABC, abstractmethod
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
_LAGS = (-2, 0, 2)  # the frames, relative to a target's, from which it is predicted
_PENALTY = 0.05  # of the ridge regression, as a share of the inputs' mean variance


class _Probe(ABC):
    """Is tested on the held-out examples or, if there are too few to divide, on all of them."""

    sizes: ClassVar[tuple[int, ...]]
    slack: ClassVar[float]  # Errors within this factor of the least count as equal.

    def __init__(self, examples: Sequence[LabelledExample]) -> None:
        self.targets = np.vstack([example.targets for example in examples])
        lengths = [len(example.times) for example in examples]
        held_out = np.repeat([example.held_out for example in examples], lengths)
        self.test_rows = held_out | ~held_out.any()
        self.train_rows = ~held_out | held_out.all()

    @staticmethod
    def classes_of(targets: Array) -> Array:
        return np.zeros(len(targets), int)

    @abstractmethod
    def error(self, projected: Array) -> float:
        """Return the test error of a linear model of (N, size) projected frames."""

    def projected(self, frames: Array) -> Array:
        classes = self.classes_of(self.targets)
        moments = Moments.of(frames[self.train_rows], classes[self.train_rows], classes.max() + 1)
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
    """Classifies each frame as the phone of the HMM state with the nearest mean."""

    sizes = (24, 40, 64)
    slack = 1.07

    @staticmethod
    def classes_of(targets: Array) -> Array:
        return targets[:, STATE]

    @staticmethod
    def matrix(moments: Moments, size: int) -> Array:
        return moments.directions(size)

    def best_layers(self, outputs: dict[int, Array], map: Map) -> tuple[int, ...]:
        """Take the latest of equals, since alignments from cepstra favour the early layers."""
        errors = np.array(list(map(self.errors, list(outputs.values())))).mean(axis=1)
        return (list(outputs)[np.flatnonzero(errors <= self.slack * errors.min())[-1]],)

    def error(self, projected: Array) -> float:
        _, first, states = np.unique(self.targets[self.train_rows, STATE], True, True)
        counts, sums, _ = Moments.of(projected[self.train_rows], states, len(first))
        means = sums / counts[:, None]
        speech = self.test_rows & (self.targets[:, PHONE] > NOISE)
        scores = projected[speech] @ means.T - (means**2).sum(axis=1) / 2 + np.log(counts)
        predicted = self.targets[self.train_rows, PHONE][first][scores.argmax(axis=1)]
        return np.count_nonzero(predicted != self.targets[speech, PHONE]) / max(len(predicted), 1)


class TrackProbe(_Probe):
    """Ridge regression from the frames around each moment."""

    sizes = (64, 128, 192)
    slack = 1.01
    most_layers: ClassVar[int] = 3

    @staticmethod
    def matrix(moments: Moments, size: int) -> Array:
        """A rotation evens out the variances, so that standardising them keeps the distances."""
        return idct(moments.directions(size), type=4, norm="ortho")

    def best_layers(self, outputs: dict[int, Array], map: Map) -> tuple[int, ...]:
        """Add the layer that helps most, for as long as one helps."""
        reduced = dict(zip(outputs, map(self.projected, list(outputs.values())), strict=True))
        chosen: tuple[int, ...] = ()
        least = np.inf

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
        targets = np.ma.masked_invalid(self.targets)
        centred = targets - targets[self.train_rows].mean(axis=0).filled(0)
        train_inputs = inputs[self.train_rows]
        scatter = (train_inputs.T @ train_inputs).astype(float)
        scatter += (_PENALTY * np.trace(scatter) / len(scatter) + 1e-9) * np.eye(len(scatter))
        weights = np.linalg.solve(
            scatter, train_inputs.T @ centred[self.train_rows].filled(0).astype("f4")
        )
        squared_errors = (
            centred[self.test_rows] - inputs[self.test_rows] @ weights.astype("f4")
        ) ** 2
        return float(np.sqrt(squared_errors.mean(axis=0).filled(0)).mean())
