"""Chooses layers and a size by how well simple models of them predict held-out lessons."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.features import LabelledExample
from sonorant.runtime.workspace import Workspace
from sonorant_pretrained.directions import Moments
from sonorant_pretrained.hearing import frames_at, hidden_layers, network_of
from sonorant_pretrained.probes import PhoneProbe, TrackProbe
from sonorant_pretrained.weights import Weights

_SURVEYED_SECONDS = 300.0  # that go through every layer
_MOST_CANDIDATES = 11
_SHARES = 8  # of the lessons, whose moments are added up


def projection(
    weights: Weights,
    layers: tuple[int, ...] | None,
    size: int | None,
    lessons: Sequence[LabelledExample],
    workspace: Workspace,
) -> tuple[tuple[int, ...], Array, Array]:
    """Return the layers, their (D,) mean and a (D, size) matrix. What is None is chosen."""
    kind = PhoneProbe if lessons[0].targets.dtype.kind == "i" else TrackProbe
    if not (layers and size):
        surveyed = _first_minutes(lessons)
        probe, outputs = kind(surveyed), _survey(weights, layers, surveyed, workspace)
        layers = layers or probe.best_layers(outputs, workspace.locally)
        size = size or probe.best_size(np.hstack([outputs[layer] for layer in layers]))
    count = 1 + max(kind.classes_of(lesson.targets).max(initial=0) for lesson in lessons)

    def moments(share: Sequence[LabelledExample]) -> Moments:
        frames = np.vstack([_frames(weights, layers, lesson) for lesson in share])
        return Moments.of(frames, kind.classes_of(np.vstack([n.targets for n in share])), count)

    shares = [lessons[n::_SHARES] for n in range(min(_SHARES, len(lessons)))]
    parts = zip(*workspace.locally(moments, shares), strict=True)
    total = Moments(*(np.sum(part, axis=0) for part in parts))
    return layers, total.mean.astype(np.float32), kind.matrix(total, size).astype(np.float32)


def _first_minutes(lessons: Sequence[LabelledExample]) -> list[LabelledExample]:
    before = accumulate((len(lesson.samples) / lesson.rate for lesson in lessons), initial=0.0)
    return [own for own, total in zip(lessons, before, strict=False) if total < _SURVEYED_SECONDS]


def _survey(
    weights: Weights,
    given: Sequence[int] | None,
    lessons: list[LabelledExample],
    workspace: Workspace,
) -> dict[int, Array]:
    """Return each candidate's (N, D) outputs. The last layer serves the model's own task alone."""
    last = max(network_of(weights).depth - 1, 1)
    layers = given or np.unique(np.linspace(1, last, _MOST_CANDIDATES).round().astype(int)).tolist()
    heard = workspace.locally(lambda n: _frames(weights, layers, n).astype(np.float16), lessons)
    return dict(zip(layers, np.hsplit(np.vstack(list(heard)), len(layers)), strict=True))


def _frames(weights: Weights, layers: Sequence[int], lesson: LabelledExample) -> Array:
    return frames_at(hidden_layers(weights, layers, lesson.samples, lesson.rate), lesson.times)
