"""A multi-layer perceptron of rectified units, and its training by backpropagation.

The optimiser is Adam with decoupled weight decay (Kingma and Ba, 2015; Loshchilov and Hutter,
2019), and hidden units are dropped at random in training (Srivastava et al., 2014).
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sonorant.data import Array
from sonorant.numerics import kernel

# Given (N, O) outputs and their targets, returns the gradient of each example's loss.
LossGradient = Callable[[Array, Array], Array]
Multiply = Callable[[Array, Array], Array]  # a matrix product
_WARM_UP = 0.05  # share of the steps over which the rate rises


@dataclass(frozen=True)
class Perceptron:
    """Each layer has float32 (inputs, outputs) `weights` and `biases`. The last is linear."""

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]

    @classmethod
    def random(cls, sizes: Sequence[int], random: np.random.Generator) -> "Perceptron":
        weights = [
            random.normal(0, (2 / n) ** 0.5, (n, m)).astype("f4") for n, m in pairwise(sizes)
        ]
        weights[-1] *= 0.1
        return cls(tuple(weights), tuple(np.zeros(size, np.float32) for size in sizes[1:]))

    def outputs(self, inputs: Array, multiply: Multiply = np.matmul) -> Array:
        return self.activations(inputs, 0.0, 0, multiply)[-1]

    def activations(
        self, inputs: Array, dropout: float, seed: int, multiply: Multiply = np.matmul
    ) -> list[Array]:
        """Return the (N, I) inputs and each layer's outputs, less a `dropout` share of units."""
        layers = [np.asarray(inputs, np.float32)]
        for n, (weights, biases) in enumerate(zip(self.weights[:-1], self.biases, strict=False)):
            layers.append(multiply(layers[-1], weights))
            _rectify(layers[-1], biases, dropout, seed * len(self.weights) + n)
        return [*layers, layers[-1] @ self.weights[-1] + self.biases[-1]]

    def gradients(
        self, layers: Sequence[Array], error: Array, dropout: float, multiply: Multiply = np.matmul
    ) -> list[Array]:
        """Pass the (N, O) `error` back. Return the gradients of all weights, then of all biases."""
        weights, biases = [], []
        for n in reversed(range(len(self.weights))):
            weights.append(multiply(layers[n].T, error))
            biases.append(error.sum(axis=0))
            if n:
                error = multiply(error, self.weights[n].T)
                _gate(error, layers[n], dropout)
        return [*reversed(weights), *reversed(biases)]


@dataclass(frozen=True)
class Schedule:
    """The rate rises to `rate` and falls back to zero over `steps`. `decay` shrinks parameters."""

    steps: int
    rate: float
    dropout: float
    decay: float

    def rate_at(self, step: int) -> float:
        done = (step + 0.5) / self.steps
        return self.rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


def descend(
    start: Perceptron,
    minibatches: Iterable[tuple[Array, Array]],
    loss_gradient: LossGradient,
    schedule: Schedule,
    multiply: Multiply = np.matmul,
) -> Perceptron:
    """Return a copy of `start` after one step for each pair of inputs and targets."""
    network = Perceptron(tuple(map(np.copy, start.weights)), tuple(map(np.copy, start.biases)))
    parameters = [array.reshape(-1) for array in (*network.weights, *network.biases)]
    moments = [np.zeros((2, len(array)), np.float32) for array in parameters]
    for step, (inputs, targets) in zip(range(schedule.steps), minibatches, strict=False):
        layers = network.activations(inputs, schedule.dropout, step, multiply)
        error = (loss_gradient(layers[-1], targets) / len(inputs)).astype(np.float32, copy=False)
        gradients = network.gradients(layers, error, schedule.dropout, multiply)
        for values, gradient, moment in zip(parameters, gradients, moments, strict=True):
            _adam(
                values, gradient.reshape(-1), moment, step, schedule.rate_at(step), schedule.decay
            )
    return network


@kernel
def _rectify(values: Array, biases: Array, dropout: float, seed: int) -> None:
    """Add biases, rectify, and drop units by a hash of their index, which vectorises."""
    threshold = np.uint32(dropout * 2**32)
    gain = np.float32(1 / (1 - dropout))
    for row in range(len(values)):
        base = np.uint32((seed * len(values) + row) * len(biases))
        for n in range(len(biases)):
            bits = np.uint32(np.uint32(base + n) * np.uint32(0x9E3779B1))
            bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(15))) * np.uint32(0x85EBCA77))
            active = max(values[row, n] + biases[n], np.float32(0)) * gain
            values[row, n] = active if bits >= threshold else np.float32(0)


@kernel
def _gate(error: Array, activations: Array, dropout: float) -> None:
    """Pass the error back through `_rectify`, in place."""
    gain = np.float32(1 / (1 - dropout))
    for row in range(len(error)):
        for n in range(error.shape[1]):
            error[row, n] *= gain if activations[row, n] > 0 else np.float32(0)


@kernel
def _adam(
    values: Array, gradient: Array, moments: Array, step: int, rate: float, decay: float
) -> None:
    """Take one AdamW step in place, with β₁ = 0.9 and β₂ = 0.99. `moments` is (2, N)."""
    size = np.float32(rate * np.sqrt(1 - 0.99 ** (step + 1)) / (1 - 0.9 ** (step + 1)))
    kept = np.float32(1 - rate * decay)
    tiny = np.float32(1e-15)  # This keeps the moments from becoming denormal, which is slow.
    means, squares = moments[0], moments[1]
    for n in range(len(values)):
        slope = gradient[n] + tiny
        means[n] += np.float32(0.1) * (slope - means[n])
        squares[n] += np.float32(0.01) * (slope * slope - squares[n])
        values[n] = kept * values[n] - size * means[n] / (np.sqrt(squares[n]) + np.float32(1e-8))
