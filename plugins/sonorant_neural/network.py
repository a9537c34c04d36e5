"""A factored time-delay neural network, or TDNN-F (Povey et al., Interspeech 2018).

The forward pass is written once, for numpy's arrays and for torch's tensors. So a network trains in
torch, is saved as plain arrays, and decodes without torch.

Arrays have time on their first axis. The hidden layers work in steps of three frames, and each step
describes the three frames around it. Training computes only one step in three, and decoding all.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sonorant.data import Array

STRIDE = 3  # frames in a step
WINDOW = 9  # frames that the first layer sees
Tensor = Any  # a numpy array or a torch tensor


class Operations:
    """What the forward pass needs that numpy and torch spell differently. These are numpy's."""

    def affine(self, values: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        return values @ weights.T + bias

    def rectified(self, values: Tensor) -> Tensor:
        return np.maximum(values, 0, out=values)

    def normalised(self, values: Tensor) -> Tensor:
        """Return layer normalisation's result, with no learnt scale."""
        centred = values - values.mean(axis=-1, keepdims=True)
        variances = np.vecdot(centred, centred)[..., None] / values.shape[-1]
        return centred / np.sqrt(variances + 1e-5)

    def padded(self, values: Tensor, count: int) -> Tensor:
        """Return the values with `count` times of zeros before and after them."""
        return np.pad(values, ((count, count), (0, 0)))

    def side_by_side(self, parts: Sequence[Tensor]) -> Tensor:
        return np.concatenate(parts, axis=-1)

    def dropout(self, values: Tensor) -> Tensor:
        return values


NUMPY = Operations()


@dataclass(frozen=True)
class Layer:
    """An affine layer, with (outputs, inputs) `weights` and an (outputs,) `bias`."""

    weights: Tensor
    bias: Tensor

    @classmethod
    def random(cls, inputs: int, outputs: int, gain: float, random: np.random.Generator) -> "Layer":
        weights = random.standard_normal((outputs, inputs), np.float32) * (gain / inputs**0.5)
        return cls(weights, np.zeros(outputs, np.float32))

    def converted(self, convert: Callable[[Tensor], Tensor]) -> "Layer":
        return Layer(convert(self.weights), convert(self.bias))

    def of(self, outputs: Array) -> "Layer":
        """Return the layer that computes only those outputs."""
        return Layer(self.weights[outputs], self.bias[outputs])

    def apply(self, values: Tensor, operations: Operations) -> Tensor:
        return operations.affine(values, self.weights, self.bias)


@dataclass(frozen=True)
class Block:
    """A residual block. It `narrows` each step, and `widens` it with those `lag` steps away."""

    narrows: Layer
    widens: Layer
    lag: int

    def converted(self, convert: Callable[[Tensor], Tensor]) -> "Block":
        return Block(self.narrows.converted(convert), self.widens.converted(convert), self.lag)

    def apply(self, values: Tensor, rows_per_step: int, operations: Operations) -> Tensor:
        narrow = operations.dropout(self.narrows.apply(operations.normalised(values), operations))
        rows = self.lag * rows_per_step
        padded = operations.padded(narrow, rows)
        in_context = operations.side_by_side([padded[: -2 * rows], narrow, padded[2 * rows :]])
        return values + operations.rectified(self.widens.apply(in_context, operations))


@dataclass(frozen=True)
class Tdnn:
    """`first` reads a window of frames. After the `blocks`, `last` makes an embedding of each of a
    step's three frames, and `output` turns an embedding into the logits of the pdfs.
    """

    first: Layer
    blocks: tuple[Block, ...]
    last: Layer
    output: Layer

    @classmethod
    def random(cls, inputs: int, width: int, blocks: int, pdfs: int, seed: int) -> "Tdnn":
        """Return a network to train. Its last two blocks reach twice as far as the others."""
        layer = partial(Layer.random, random=np.random.default_rng(seed))
        narrow, embedding = 32 + width // 8, 32 + width // 4
        lags = [1 if n < blocks - 2 else 2 for n in range(blocks)]
        return cls(
            layer(WINDOW * inputs, width, 1.0),
            tuple(Block(layer(width, narrow, 1.0), layer(3 * narrow, width, 0.7), n) for n in lags),
            layer(width, STRIDE * embedding, 1.0),
            layer(embedding, pdfs, 0.3),
        )

    @property
    def context(self) -> int:
        """The frames on each side that a frame's embedding depends on."""
        return WINDOW // 2 + STRIDE * sum(block.lag for block in self.blocks) + STRIDE // 2

    def converted(self, convert: Callable[[Tensor], Tensor]) -> "Tdnn":
        """Return the network with `convert` of each of its arrays."""
        blocks = tuple(block.converted(convert) for block in self.blocks)
        first, last, output = (x.converted(convert) for x in (self.first, self.last, self.output))
        return Tdnn(first, blocks, last, output)

    def steps(self, frames: Tensor, stride: int, operations: Operations) -> Tensor:
        """Return the (S, ..., 3, E) embeddings of the steps at every `stride`-th window.

        `frames` is (T, ..., D), and `stride` is 1 or 3. Only whole windows count.
        """
        count = len(frames) - WINDOW + 1
        windows = operations.side_by_side([frames[k : k + count : stride] for k in range(WINDOW)])
        values = operations.rectified(self.first.apply(windows, operations))
        for block in self.blocks:
            values = block.apply(values, STRIDE // stride, operations)
        embeddings = self.last.apply(operations.normalised(values), operations)
        return embeddings.reshape(*embeddings.shape[:-1], STRIDE, -1)

    def embeddings(self, frames: Array) -> Array:
        """Return the (T, E) embeddings of (T, D) frames: each is the mean of three steps' views."""
        margin = WINDOW // 2 + 1
        steps = self.steps(np.pad(frames, ((margin, margin), (0, 0)), "edge"), 1, NUMPY)
        return (steps[2:, 0] + steps[1:-1, 1] + steps[:-2, 2]) / STRIDE
