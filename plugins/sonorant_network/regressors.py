"""Regressor plugins: the multi-layer perceptron, and the mixture density network (Bishop, 1994).

Several articulations can give one sound. A mixture density network therefore predicts a Gaussian
mixture for each channel, whose variance says how far its mean can be trusted (Richmond, 2002).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from sonorant.data import Array
from sonorant.interfaces.inversion import Estimate, Examples
from sonorant.numerics import kernel
from sonorant.options import option
from sonorant.runtime.products import rounded_product
from sonorant.runtime.workspace import Workspace
from sonorant_network.perceptron import Multiply, Perceptron, Schedule, descend

_MINIBATCH = 128  # Epochs are turned into updates at this size.
_MOST_EPOCHS = 60  # More passes over a tiny corpus gain nothing.
_LEAST_LOG_DEVIATION = -2.5  # A narrower Gaussian would only fit the coils' noise.


@dataclass(frozen=True)
class NetworkRegression:
    """Networks that give each channel's mean in `unit`s or, with `mixtures`, its density."""

    networks: tuple[Perceptron, ...]
    unit: float
    mixtures: int
    rounded: bool = False

    def predict(self, inputs: Array) -> Estimate:
        outputs = [network.outputs(inputs, _multiply(self.rounded)) for network in self.networks]
        if not self.mixtures:
            return Estimate(self.unit * np.mean(outputs, axis=0))
        parts = zip(*(_mixture(output, self.mixtures) for output in outputs), strict=True)
        log_weights, means, log_deviations = (np.concatenate(part, axis=1) for part in parts)
        weights = np.exp(log_weights) / len(outputs)
        mean = (weights * means).sum(axis=1)
        variance = (weights * (np.exp(2 * log_deviations) + (means - mean[:, None]) ** 2)).sum(1)
        return Estimate(self.unit * mean, self.unit**2 * variance)


@dataclass(frozen=True)
class Mlp:
    """Perceptrons that minimise the squared error, averaged."""

    layers: tuple[int, ...] = option((384, 384), "hidden units", least=1, most=16384)
    members: int = option(2, "networks; more err less", least=1, most=100)
    epochs: float = option(12.0, "passes over the data", above=0, most=_MOST_EPOCHS)
    steps: tuple[int, int] = option((1500, 6000), "fewest and most updates", least=1)
    rate: float = option(0.002, "peak learning rate", above=0, most=0.1)
    dropout: float = option(0.15, "share of hidden units left out in training", least=0, most=0.9)
    decay: float = option(0.3, "weight decay; more guards small corpora", least=0, most=5)
    noise: float = option(0.3, "added to the inputs in training, in standard deviations", least=0)
    share: float = option(1.0, "of the updates that it takes, for a quick draft", above=0, most=1)
    minibatch: int = option(_MINIBATCH, "examples in one update", least=1, most=8192)
    rounded: bool = option(False, "multiply in 16-bit integers, which is faster")

    @property
    def _mixtures(self) -> int:
        return 0

    def fit(self, examples: Examples, workspace: Workspace) -> NetworkRegression:
        unit = float(np.sqrt(np.nanmean(examples.targets**2))) or 1.0
        inputs, targets = examples.inputs, (examples.targets / unit).astype(np.float32)
        # Each Gaussian has a weight, a mean and a deviation.
        outputs_per_channel = 3 * self._mixtures if self._mixtures else 1
        sizes = inputs.shape[1], *self.layers, targets.shape[1] * outputs_per_channel
        epoch = len(inputs) / _MINIBATCH
        steps = min(np.clip(self.epochs * epoch, *self.steps), _MOST_EPOCHS * epoch)
        schedule = Schedule(1 + int(self.share * steps), self.rate, self.dropout, self.decay)
        multiply = _multiply(self.rounded)

        def minibatches(random: np.random.Generator) -> Iterator[tuple[Array, Array]]:
            # Drawing fresh noise would take as long as the network itself.
            noise = self.noise * random.standard_normal((64 * _MINIBATCH, sizes[0]), np.float32)
            while True:
                workspace.executor.raise_if_closed()
                rows = random.integers(len(inputs), size=self.minibatch)
                noises = random.integers(len(noise), size=self.minibatch)
                yield _noisy_rows(inputs, rows, noise, noises), targets[rows]

        def train(seed: int) -> Perceptron:
            random = np.random.default_rng(seed)
            start = Perceptron.random(sizes, random)
            return descend(start, minibatches(random), self._gradient, schedule, multiply)

        networks = tuple(workspace.map(train, range(self.members)))
        return NetworkRegression(networks, unit, self._mixtures, self.rounded)

    def _gradient(self, outputs: Array, targets: Array) -> Array:
        return np.where(np.isnan(targets), 0, outputs - targets)


@dataclass(frozen=True)
class Mdn(Mlp):
    """A network gives each channel a mixture of Gaussians, and the prediction is its mean."""

    mixtures: int = option(2, "Gaussians for each channel", least=1, most=64)

    @property
    def _mixtures(self) -> int:
        return self.mixtures

    def _gradient(self, outputs: Array, targets: Array) -> Array:
        """Return the gradient of the negative log likelihood. A gap gives none."""
        log_weights, means, log_deviations = _mixture(outputs, self.mixtures)
        z_scores = (targets[:, None] - means) * np.exp(-log_deviations)
        responsibilities = softmax(log_weights - log_deviations - z_scores**2 / 2, axis=1)
        parts = (
            np.exp(log_weights) - responsibilities,
            -responsibilities * z_scores * np.exp(-log_deviations),
            responsibilities * (1 - z_scores**2) * -np.expm1(_LEAST_LOG_DEVIATION - log_deviations),
        )
        return np.nan_to_num(np.concatenate(parts, axis=1)).reshape(outputs.shape)


@kernel
def _noisy_rows(inputs: Array, rows: Array, noise: Array, noises: Array) -> Array:
    """Return `inputs[rows] + noise[noises]`, without the two copies that numpy would make."""
    noisy = np.empty((len(rows), inputs.shape[1]), np.float32)
    for n in range(len(rows)):
        row, added = inputs[rows[n]], noise[noises[n]]
        for d in range(len(row)):
            noisy[n, d] = row[d] + added[d]
    return noisy


def _multiply(rounded: bool) -> Multiply:
    return rounded_product if rounded else np.matmul


def _mixture(outputs: Array, count: int) -> tuple[Array, Array, Array]:
    """Read (N, 3 · count · C) outputs as (N, count, C) log weights, means and log deviations."""
    logits, means, widths = np.split(outputs.reshape(len(outputs), 3 * count, -1), 3, axis=1)
    log_weights = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return log_weights, means, np.logaddexp(widths, np.float32(_LEAST_LOG_DEVIATION))
