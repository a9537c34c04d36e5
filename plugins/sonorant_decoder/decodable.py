"""Sources of scores for a search. Each is a `sonorant.interfaces.search.Decodable`."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.gaussians import Gaussians, OnDemand
from sonorant.interfaces.acoustics import AcousticModel, context_of, scores_between

BLOCK_FRAMES = 512
# A kernel's argument cannot be left out, so this stands in where scores come in blocks.
NO_GAUSSIANS = OnDemand.of(
    Gaussians.of(np.zeros(1), np.ones(0), np.ones((0, 1)), np.ones((0, 1))),
    np.zeros(0),
    np.zeros((0, 1)),
)


@dataclass(frozen=True)
class MatrixDecodable:
    """A (T, P) matrix of log scores, with a column for each pdf."""

    matrix: Array

    @property
    def frames_ready(self) -> int:
        return len(self.matrix)

    def log_scores(self, start: int, end: int, pdfs: Array) -> Array:
        return self.matrix[start : min(end, start + BLOCK_FRAMES)].take(pdfs, axis=1)


class ModelDecodable:
    """Any acoustic model's scores of (T, D) frames, a block at a time if its context allows.

    It remembers up to `cache_bytes` of blocks, for a second pass over the same graph.
    """

    def __init__(self, model: AcousticModel, frames: Array, cache_bytes: int = 0) -> None:
        self._model, self._frames = model, frames
        self._block_frames = len(frames) if context_of(model) is None else BLOCK_FRAMES
        self._cache: dict[tuple[int, int, bytes], Array] = {}
        self._free_bytes = cache_bytes

    @property
    def frames_ready(self) -> int:
        return len(self._frames)

    def log_scores(self, start: int, end: int, pdfs: Array) -> Array:
        end = min(end, start + self._block_frames)
        key = start, end, pdfs.tobytes()
        if key in self._cache:
            return self._cache[key]
        block = scores_between(self._model, self._frames, start, end, pdfs)
        if block.nbytes <= self._free_bytes:
            self._cache[key] = block
            self._free_bytes -= block.nbytes
        return block


class GaussianDecodable:
    """Gaussians' scores of (T, D) frames. `BeamSearch` computes only those that it reaches."""

    def __init__(self, gaussians: Gaussians, frames: Array) -> None:
        self._gaussians, self._frames = gaussians, frames
        self._pdfs: Array | None = None
        self._on_demand = NO_GAUSSIANS

    @property
    def frames_ready(self) -> int:
        return len(self._frames)

    def log_scores(self, start: int, end: int, pdfs: Array) -> Array:
        frames = self._frames[start : min(end, start + BLOCK_FRAMES)]
        return self._gaussians.log_likelihoods(frames, pdfs)

    def on_demand(self, pdfs: Array) -> OnDemand:
        """Return the same scores in the form that a kernel can ask one by one."""
        if pdfs is not self._pdfs:
            self._pdfs, self._on_demand = pdfs, OnDemand.of(self._gaussians, pdfs, self._frames)
        return self._on_demand
