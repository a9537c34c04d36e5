"""Chooses the encoder's layers and the size of their projection, and then fits that projection.

A few minutes of labelled speech go through every candidate layer. Linear probes (Alain and Bengio,
2016) are trained on each, and their held-out errors decide.
"""

from collections.abc import Sequence

import numpy as np

from sonorant.asr.fitting import first_seconds
from sonorant.data import Array
from sonorant.interfaces.features import LabelledExample
from sonorant.runtime.workspace import Workspace
from sonorant_pretrained.directions import Moments
from sonorant_pretrained.encoder import frames_at, hidden_layers, network_of
from sonorant_pretrained.probes import PhoneProbe, TrackProbe
from sonorant_pretrained.weights import Weights

_SURVEYED_SECONDS = 300.0  # of speech go through every candidate layer.
_MOST_CANDIDATES = 11
_SHARES = 8  # The examples are cut into this many tasks, whose moments are added up.


def projection(
    weights: Weights,
    layers: tuple[int, ...] | None,
    size: int | None,
    examples: Sequence[LabelledExample],
    workspace: Workspace,
) -> tuple[tuple[int, ...], Array, Array]:
    """Return the layers, their (D,) mean and a (D, size) matrix. What is None is chosen."""
    probe_class = PhoneProbe if examples[0].targets.dtype.kind == "i" else TrackProbe
    if not (layers and size):
        surveyed = first_seconds(examples, _seconds, _SURVEYED_SECONDS)
        probe = probe_class(surveyed)
        outputs = _survey(weights, layers, surveyed)
        layers = layers or probe.best_layers(outputs, workspace.locally)
        size = size or probe.best_size(np.hstack([outputs[layer] for layer in layers]))
    count = 1 + max(probe_class.classes_of(example.targets).max(initial=0) for example in examples)

    def moments(share: Sequence[LabelledExample]) -> Moments:
        frames = _frames(weights, layers, share)
        return Moments.of(
            frames, probe_class.classes_of(np.vstack([example.targets for example in share])), count
        )

    shares = [examples[n::_SHARES] for n in range(min(_SHARES, len(examples)))]
    parts = zip(*workspace.locally(moments, shares), strict=True)
    total = Moments(*(np.sum(part, axis=0) for part in parts))
    return layers, total.mean.astype(np.float32), probe_class.matrix(total, size).astype(np.float32)


def _seconds(example: LabelledExample) -> float:
    return len(example.samples) / example.rate


def _survey(
    weights: Weights,
    fixed_layers: Sequence[int] | None,
    examples: list[LabelledExample],
) -> dict[int, Array]:
    """Return each candidate's (N, D) outputs. The last layer is too specialised to be one."""
    last = max(network_of(weights).depth - 1, 1)
    spread = np.unique(np.linspace(1, last, _MOST_CANDIDATES).round().astype(int)).tolist()
    layers = fixed_layers or spread
    frames = _frames(weights, layers, examples, np.float16)
    return dict(zip(layers, np.hsplit(frames, len(layers)), strict=True))


def _frames(
    weights: Weights,
    layers: Sequence[int],
    examples: Sequence[LabelledExample],
    dtype: type = np.float32,
) -> Array:
    """Return the (N, D) layers side by side, at the times of all the examples' targets."""
    sounds = [(example.samples, example.rate) for example in examples]
    outputs = hidden_layers(weights, layers, sounds)
    # Each example's outputs are freed once they are used, since a survey's are large.
    return np.vstack(
        [frames_at(outputs.pop(0), example.times).astype(dtype, copy=False) for example in examples]
    )
