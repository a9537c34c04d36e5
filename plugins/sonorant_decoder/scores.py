"""Gets a search its acoustic scores: in blocks from any model, or as needed from Gaussians."""

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import SearchGraph
from sonorant.gaussians import Gaussians, OnDemand
from sonorant.interfaces.acoustics import AcousticModel, scores_between

BLOCK = 512  # frames
_KEPT_BYTES = 64 << 20
_NO_GAUSSIANS = Gaussians.of(np.zeros(1), np.ones(0), *np.ones((2, 0, 1)))
_NOTHING = OnDemand.of(_NO_GAUSSIANS, np.zeros(0), np.zeros((0, 1)))


class Scores:
    """The scores of one utterance. With `keep`, it remembers blocks for `along`."""

    def __init__(
        self, search: SearchGraph, model: AcousticModel, frames: Array, keep: bool = False
    ) -> None:
        self._states, self._model, self._frames = search.pdfs, model, frames
        self._length = len(frames) if getattr(model, "context", None) is None else BLOCK
        # A language's graph soon reaches most states, but a transcript's has few alive at once.
        gaussians = None if search.by_cost else getattr(model, "gaussians", None)
        self.on_demand = OnDemand.of(gaussians, self._states, frames) if gaussians else _NOTHING
        self._blocks: dict[int, Array] = {}
        self._spare = _KEPT_BYTES * keep

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def is_on_demand(self) -> bool:
        return self.on_demand is not _NOTHING

    def ahead(self, start: int) -> Array:
        """Return (T, K) scores of the graph's states from frame `start`. K is 0 if on demand."""
        if self.is_on_demand:
            return np.empty((len(self) - start, 0), np.float32)
        if start in self._blocks:
            return self._blocks[start]
        block = scores_between(self._model, self._frames, start, start + self._length, self._states)
        if block.nbytes <= self._spare:
            self._blocks[start], self._spare = block, self._spare - block.nbytes
        return block

    def along(self, wanted: Array) -> Array:
        """Return the scores of the (T, S) columns that the search's path has at each frame."""
        starts = range(0, len(self), self._length)
        parts = (np.take_along_axis(self.ahead(t), wanted[t:][: self._length], 1) for t in starts)
        return np.concatenate(list(parts))
