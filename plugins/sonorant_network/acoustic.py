"""Hybrid DNN-HMMs: networks that score a GMM-HMM's pdfs from a window of frames.

A network learns the pdf of each aligned frame by cross-entropy. Its posterior, divided by the pdf's
prior, is a scaled likelihood that the decoder uses as it would a GMM's (Bourlard and Morgan, 1994).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch, neighbours
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.phones import is_speech
from sonorant.errors import SonorantError
from sonorant.interfaces.acoustics import AcousticModel, Training, context_of
from sonorant.options import option
from sonorant_network.perceptron import Perceptron, Schedule, descend

_MINIBATCH = 256
_BUFFER_FRAMES = 500_000  # This many frames are shuffled together.
_PAUSE_SHARE = 0.3  # Pauses are many and easy, so only this share of their frames is used.
_STEPS = 32_000
_MANY_PDFS = 1500  # With more, the output layer costs more than all the others.
_PLAIN = (384, 384, 384)
_BOTTLENECKED = (512, 512, 512, 192)
_REFIT = 0.3  # Fine-tuning takes this share of the steps and of the learning rate.


@dataclass(frozen=True)
class NetworkHmm:
    """Scores are the networks' mean log posterior over prior, blended with those of `base`.

    The networks see the frames at `lags` from the present one, less `mean` and times `scale`.
    """

    base: AcousticModel
    base_weight: float
    networks: tuple[Perceptron, ...]
    lags: Array
    mean: Array
    scale: Array
    log_priors: Array

    @property
    def topology(self) -> Topology:
        return self.base.topology

    @property
    def tree(self) -> ContextTree:
        return self.base.tree

    @property
    def context(self) -> int | None:
        base_context = context_of(self.base)
        return None if base_context is None else max(base_context, int(np.abs(self.lags).max()))

    def log_scores(self, frames: Array, states: Array) -> Array:
        rows = neighbours(np.array([0, len(frames)]), self.lags)
        inputs = self.scaled(frames)[rows].reshape(len(frames), -1)
        logits = np.mean([network.outputs(inputs) for network in self.networks], axis=0)
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        scores = (1 - self.base_weight) * (logits - self.log_priors).take(states, axis=1)
        return scores + self.base_weight * self.base.log_scores(frames, states)

    def scaled(self, frames: Array) -> Array:
        return (frames - self.mean) * self.scale


@dataclass(frozen=True)
class NetworkTrainer:
    """Perceptrons that learn the alignments of the model before, and join it in decoding."""

    lags: tuple[int, ...] = option((-9, -6, -3, -1, 0, 1, 3, 6, 9), "the frames that it sees")
    layers: tuple[int, ...] | None = option(
        None, "hidden units; auto narrows before the output if states are many", least=1, most=16384
    )
    members: int = option(2, "networks, each on a thread of its own; more err less", least=1)
    epochs: float = option(6.0, "passes over the data", above=0)
    most_steps: int | None = option(
        None, f"bounds the time; auto is {_STEPS:,}, or half a pass if that is more", least=1
    )
    rate: float = option(0.002, "peak learning rate", above=0, most=0.1)
    dropout: float = option(0.15, "share of hidden units left out in training", least=0, most=0.9)
    decay: float = option(0.05, "weight decay; more guards small corpora", least=0, most=5)
    noise: float = option(0.3, "random offset of each window, in standard deviations", least=0)
    base_weight: float = option(0.2, "share of the GMM in the scores", least=0, most=1)

    def train(self, training: Training) -> AcousticModel:
        if training.previous is None or not self.lags:
            raise SonorantError("A network needs lags, and the alignments of a model before it.")
        base = training.previous
        sums, counts = _totals(base.tree, training)
        mean, square = sums[1:] / sums[0]
        scale = 1 / np.sqrt(np.maximum(square - mean**2, 1e-8))
        default_layers = _BOTTLENECKED if len(counts) > _MANY_PDFS else _PLAIN
        layers = default_layers if self.layers is None else self.layers
        sizes = len(self.lags) * len(mean), *layers, len(counts)
        networks = (Perceptron.random(sizes, np.random.default_rng(n)) for n in range(self.members))
        log_priors = np.log((counts + 1) / (counts + 1).sum())
        arrays = (array.astype(np.float32) for array in (mean, scale, log_priors))
        start = NetworkHmm(base, self.base_weight, tuple(networks), np.array(self.lags), *arrays)
        return self._train_networks(start, training, counts.sum(), 1.0)

    def refit(self, model: AcousticModel, training: Training) -> AcousticModel:
        """Fine-tune the networks, with `training.previous` as the new base."""
        if not isinstance(model, NetworkHmm) or training.previous is None:
            raise SonorantError("Only a network can be refitted as one.")
        frames = _totals(model.tree, training)[1].sum()
        return self._train_networks(
            replace(model, base=training.previous), training, frames, _REFIT
        )

    def _train_networks(
        self, model: NetworkHmm, training: Training, frames: float, share: float
    ) -> NetworkHmm:
        most = self.most_steps or max(_STEPS, frames / _MINIBATCH / 2)
        steps = share * np.clip(self.epochs * frames / _MINIBATCH, 1000, None)
        steps = int(np.ceil(min(steps, share * most)))
        schedule = Schedule(steps, share * self.rate, self.dropout, self.decay)

        def train(network: Perceptron, seed: int) -> Perceptron:
            minibatches = self._minibatches(model, training, np.random.default_rng([seed, steps]))
            return descend(network, minibatches, _cross_entropy_gradient, schedule)

        networks = training.workspace.map(train, model.networks, range(len(model.networks)))
        return replace(model, networks=tuple(networks))

    def _minibatches(
        self, model: NetworkHmm, training: Training, random: np.random.Generator
    ) -> Iterator[tuple[Array, Array]]:
        for parts in training.random_groups(_BUFFER_FRAMES, random):
            frames, windows, states = _examples(model, parts, random)
            order = random.permutation(len(states))
            for chosen in np.array_split(order, max(1, len(order) // _MINIBATCH)):
                training.workspace.executor.raise_if_closed()
                inputs = frames.take(windows[chosen], axis=0)
                shape = len(chosen), 1, frames.shape[1]
                inputs += self.noise * random.standard_normal(shape, np.float32)
                yield inputs.reshape(len(chosen), -1), states[chosen]


def _totals(tree: ContextTree, training: Training) -> tuple[Array, Array]:
    return training.workspace.total(partial(_sums, tree), training.batches, training.alignments)


def _sums(tree: ContextTree, batch: Batch, alignment: BatchAlignment) -> tuple[Array, Array]:
    """Return the (3, D) sums of 1, x and x², and the count of training frames of each pdf."""
    sums = np.array([(batch.frames**power).sum(axis=0, dtype=float) for power in range(3)])
    return sums, np.bincount(
        alignment.states(tree), _keep_probabilities(alignment), tree.state_count
    )


def _keep_probabilities(alignment: BatchAlignment) -> Array:
    """Return each frame's probability of being used in a pass."""
    return np.where(is_speech(alignment.labels), 1.0, _PAUSE_SHARE)


def _examples(
    model: NetworkHmm, parts: Sequence[tuple[Batch, BatchAlignment]], random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Return (T, D) scaled frames, the (N, lags) rows of each example, and its pdf."""
    windows, states = [], []
    starts = offsets_of(len(batch.frames) for batch, _ in parts)
    for start, (batch, alignment) in zip(starts, parts, strict=False):
        kept = random.random(len(alignment.rows)) < _keep_probabilities(alignment)
        windows.append(start + neighbours(batch.offsets, model.lags)[alignment.rows[kept]])
        states.append(alignment.states(model.tree)[kept])
    frames = np.concatenate([model.scaled(batch.frames) for batch, _ in parts])
    return frames, np.concatenate(windows), np.concatenate(states)


def _cross_entropy_gradient(logits: Array, states: Array) -> Array:
    gradient = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(-30))
    gradient /= gradient.sum(axis=1, keepdims=True)
    gradient[np.arange(len(states)), states] -= 1
    return gradient
