"""Makes a network multiply its matrices in bfloat16, on a CPU that has instructions for that.

The residual stream, to which each layer adds its output, stays in float32, so that the rounding
errors do not build up.
"""

from collections.abc import Collection
from typing import Any

import torch

ATTENTION = "sonorant-bfloat16"  # This is the name that transformers knows `attention` by.


def round_products(model: torch.nn.Module, kept: Collection[torch.nn.Module]) -> None:
    """Convert each linear layer and convolution of `model`, but for those that are `kept`."""
    for module in model.modules():
        if isinstance(module, torch.nn.Linear | torch.nn.Conv1d) and module not in kept:
            module.bfloat16()
            module.register_forward_pre_hook(lambda _, inputs: inputs[0].bfloat16())


def attention(
    module: Any, query: Any, key: Any, value: Any, mask: None, scaling: float, **_: Any
) -> tuple[Any, None]:
    """Return (1, T, heads, size) outputs for (1, heads, T, size) inputs.

    torch's own attention is no faster in bfloat16 than in float32 on most of these CPUs. One head
    is done at a time, so that its scores stay in the processor's cache.
    """
    heads = zip(query[0] * scaling, key[0], value[0], strict=True)
    outputs = [torch.softmax(q @ k.T, dim=1) @ v for q, k, v in heads]
    return torch.stack(outputs, dim=1)[None], None
