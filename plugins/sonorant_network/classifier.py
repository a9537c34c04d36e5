"""A perceptron as a classifier, and as a ranker of candidates.

Both minimise the cross entropy of a softmax: over the classes, or over the candidates of one list,
as in ListNet (Cao et al., 2007).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.refinement import CandidateLists
from sonorant.interfaces.rescoring import TrainedClassifier
from sonorant.options import option
from sonorant.runtime.workspace import Workspace
from sonorant_network.perceptron import Perceptron, Schedule, descend

_MINIBATCH = 32


@dataclass(frozen=True)
class NetworkScores:
    """A network whose first `count` outputs are the scores of the classes."""

    network: Perceptron
    count: int

    def scores(self, vectors: Array) -> Array:
        return self.network.outputs(vectors)[:, : self.count]


@dataclass(frozen=True)
class MlpClassifier:
    """A small perceptron. Wrong segments are one more class to it."""

    layers: tuple[int, ...] = option((64, 64), "hidden units", least=1, most=16384)
    epochs: float = option(4.0, "passes over the data", above=0, most=1000)
    steps: tuple[int, int] = option((200, 100_000), "fewest and most updates", least=1)
    rate: float = option(0.004, "peak learning rate", above=0, most=0.1)
    decay: float = option(0.1, "weight decay; more guards small corpora", least=0, most=5)

    def fit(
        self, vectors: Array, classes: Array, count: int, workspace: Workspace
    ) -> NetworkScores:
        random = np.random.default_rng(0)
        mean, scale = vectors.mean(axis=0), 1 / np.maximum(vectors.std(axis=0), 1e-6)
        one_hot = np.eye(count + 1, dtype=np.float32)  # Class -1 takes the last row.
        minibatches = (
            ((vectors[rows] - mean) * scale, one_hot[classes[rows]])
            for rows in _draws(len(vectors), random, workspace)
        )
        start = Perceptron.random((len(mean), *self.layers, count + 1), random)
        network = descend(start, minibatches, _class_gradient, self._schedule(len(vectors)))
        # The first layer takes over the standardisation.
        weights = (scale[:, None] * network.weights[0]).astype(np.float32)
        biases = (network.biases[0] - mean @ weights).astype(np.float32)
        network = Perceptron((weights, *network.weights[1:]), (biases, *network.biases[1:]))
        return NetworkScores(network, count)

    def fit_ranking(
        self, lists: CandidateLists, start: TrainedClassifier | None, workspace: Workspace
    ) -> NetworkScores:
        random = np.random.default_rng(0)
        width = lists.draw(np.zeros(1, int))[0].shape[2]
        if isinstance(start, NetworkScores):
            network = start.network
        else:
            network = Perceptron.random((width, *self.layers, 1), random)
        minibatches = (
            (vectors.reshape(-1, width), np.stack([priors, targets]))
            for vectors, priors, targets in map(lists.draw, _draws(len(lists), random, workspace))
        )
        network = descend(network, minibatches, _list_gradient, self._schedule(len(lists)))
        return NetworkScores(network, 1)

    def _schedule(self, examples: int) -> Schedule:
        steps = int(np.clip(self.epochs * examples / _MINIBATCH, *self.steps))
        return Schedule(steps, self.rate, 0.0, self.decay)


def _draws(count: int, random: np.random.Generator, workspace: Workspace) -> Iterator[Array]:
    while True:
        workspace.executor.raise_if_closed()
        yield random.integers(count, size=_MINIBATCH)


def _class_gradient(logits: Array, targets: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True) - targets


def _list_gradient(scores: Array, priors_and_targets: Array) -> Array:
    priors, targets = priors_and_targets
    return _class_gradient(scores.reshape(priors.shape) + priors, targets).reshape(-1, 1)
