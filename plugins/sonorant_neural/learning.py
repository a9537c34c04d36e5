"""Trains a network with torch. Only this file and `muon.py` import it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch.nn import functional

from sonorant.data import Array
from sonorant.runtime.executor import cpu_has_bfloat16
from sonorant_neural.chunks import Chunks
from sonorant_neural.mmi import Mmi
from sonorant_neural.muon import Muon
from sonorant_neural.network import STRIDE, WINDOW, Operations, Tdnn, Tensor


class TorchOperations(Operations):
    """The forward pass in training, on (time, chunk, unit) tensors."""

    def __init__(self, dropout: float, generator: torch.Generator) -> None:
        self._dropout, self._generator = dropout, generator

    def affine(self, values: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        return functional.linear(values, weights, bias)

    def rectified(self, values: Tensor) -> Tensor:
        return values.relu_()

    def normalised(self, values: Tensor) -> Tensor:
        return functional.layer_norm(values, values.shape[-1:])

    def padded(self, values: Tensor, count: int) -> Tensor:
        return functional.pad(values, (0, 0, 0, 0, count, count))

    def side_by_side(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(parts), dim=-1)

    def dropout(self, values: Tensor) -> Tensor:
        """Scale each unit at random, by one factor for a whole chunk, as Kaldi does."""
        uniform = torch.rand(values.shape[1:], generator=self._generator) * 2 - 1
        return values * (1 + 2 * self._dropout * uniform).to(values)


class Learner:
    """Takes steps of gradient descent on a copy of a network.

    The weights are kept in float32, and each step computes in bfloat16 where that is faster.
    """

    def __init__(self, network: Tdnn, dropout: float, decay: float, seed: int) -> None:
        self._device, self._dtype = _fastest_arithmetic()
        self._network = network = network.converted(self._trainable)
        self._operations = TorchOperations(dropout, torch.Generator().manual_seed(seed))
        # Muon treats the weights for each frame or step as a matrix of their own, which is cheaper.
        hidden = [(network.first, WINDOW), (network.last, 1)]
        hidden += [pair for b in network.blocks for pair in ((b.narrows, 1), (b.widens, STRIDE))]
        self._muon = Muon([(layer.weights, parts) for layer, parts in hidden], decay, self._dtype)
        others = [network.output.weights, network.output.bias, *(x.bias for x, _ in hidden)]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        self._steps = 0
        self._logits = torch.empty(0)

    @property
    def network(self) -> Tdnn:
        """The present network, as numpy's arrays."""
        return self._network.converted(lambda weights: weights.detach().cpu().numpy().copy())

    def step(self, chunks: Chunks, rate: float, mmi: Mmi | None) -> float:
        """Learn from the chunks by MMI, or else by cross entropy. Return the error in 0 to 1."""
        network = self._network.converted(lambda weights: weights.to(self._dtype))
        frames = torch.from_numpy(chunks.frames).to(self._device, self._dtype)
        embeddings = network.steps(frames, STRIDE, self._operations)
        if mmi:
            error = self._backward_mmi(network, embeddings, chunks.pdfs, mmi)
        else:
            error = self._backward_cross_entropy(network, embeddings, chunks.pdfs)
        self._muon.step(rate)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        self._adam.zero_grad()
        self._steps += 1
        return error

    def _trainable(self, weights: Array) -> Tensor:
        return torch.tensor(weights, device=self._device, requires_grad=True)

    def _backward_cross_entropy(self, network: Tdnn, embeddings: Tensor, pdfs: Array) -> float:
        """Neighbouring frames teach much the same, so one of each step's three is enough."""
        frame = self._steps % STRIDE
        logits = network.output.apply(embeddings[:, :, frame], self._operations)
        targets = torch.from_numpy(pdfs[frame::STRIDE, :, None]).to(self._device)
        gradient = logits.detach().softmax(dim=-1)
        right = gradient.gather(-1, targets)
        logits.backward(gradient.scatter_(-1, targets, right - 1))
        return 1 - float(right.float().mean())

    def _backward_mmi(self, network: Tdnn, embeddings: Tensor, pdfs: Array, mmi: Mmi) -> float:
        in_time_order = embeddings.transpose(1, 2).flatten(end_dim=2)
        output = network.output
        logits = torch.addmm(output.bias[:, None], output.weights, in_time_order.T)
        on_processor = self._logits.resize_(logits.shape).copy_(logits.detach())
        error = mmi.to_gradient(on_processor.numpy().reshape(-1, *pdfs.shape), pdfs)
        logits.backward(on_processor.to(logits))
        return error


@contextmanager
def threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _fastest_arithmetic() -> tuple[str, torch.dtype]:
    """Return the device and the type to compute in. Emulated bfloat16 is slower than float32."""
    if torch.cuda.is_available():
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "cuda", torch.bfloat16 if is_native else torch.float32
    return "cpu", torch.bfloat16 if cpu_has_bfloat16() else torch.float32
