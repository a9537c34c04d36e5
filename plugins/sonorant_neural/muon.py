"""Muon: momentum whose update is made orthogonal before it is applied (Jordan et al., 2024).

Each direction of a weight matrix then learns at the same pace, much as with the natural gradient of
Kaldi's networks. torch's own version always computes in bfloat16, which most processors emulate.
"""

from collections.abc import Sequence

import torch

from sonorant_neural.network import Tensor

_MOMENTUM = 0.95
_ITERATIONS = 4
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ADAM_SIZE = 0.2  # An update has this root mean square, as Adam's do, so one rate serves both.


class Muon:
    """Each of `matrices` is an (outputs, inputs) tensor, and the parts that its inputs fall in."""

    def __init__(
        self, matrices: Sequence[tuple[Tensor, int]], decay: float, dtype: torch.dtype
    ) -> None:
        self._matrices, self._decay, self._dtype = matrices, decay, dtype
        self._momenta = [torch.zeros_like(weights) for weights, _ in matrices]

    def step(self, rate: float) -> None:
        """Apply the gradients, and clear them."""
        for (weights, parts), momentum in zip(self._matrices, self._momenta, strict=True):
            momentum.lerp_(weights.grad, 1 - _MOMENTUM)
            ahead = weights.grad.lerp_(momentum, _MOMENTUM).to(self._dtype)
            update = orthogonalised(_wide_parts(ahead, parts).contiguous())
            size = _ADAM_SIZE * update.shape[2] ** 0.5
            decayed = weights.detach().mul_(1 - rate * self._decay)
            _wide_parts(decayed, parts).sub_(update, alpha=rate * size)
            weights.grad = None


def orthogonalised(matrices: Tensor) -> Tensor:
    """Return (N, rows, columns) matrices with the same singular vectors, and values near 1."""
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices


def _wide_parts(matrix: Tensor, parts: int) -> Tensor:
    """Return a view of the parts, each turned so that it has no more rows than columns."""
    stacked = matrix.view(len(matrix), parts, -1).transpose(0, 1)
    return stacked.mT if stacked.shape[1] > stacked.shape[2] else stacked
