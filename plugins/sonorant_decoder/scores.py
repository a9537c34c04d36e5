"""Asks an acoustic model for the scores that a search is about to need, and for no others."""

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import SearchGraph
from sonorant.data.phones import PLACES
from sonorant.interfaces.acoustics import AcousticModel, scores_between
from sonorant.numerics import kernel

NEAR, FAR = 96, 512  # frames in a block when states are chosen, and when all are scored
_FEWEST_STATES = 200  # with fewer, choosing costs more than it saves
_MOST_ARCS = 4096  # followed to find the states within reach; more means most of them
_KEPT_BYTES = 64 << 20


class Scores:
    """The scores of one utterance. With `keep`, it remembers blocks for `along`."""

    def __init__(
        self, search: SearchGraph, model: AcousticModel, frames: Array, keep: bool = False
    ) -> None:
        self._search, self._model, self._frames = search, model, frames
        self._in_blocks = getattr(model, "context", None) is not None
        self._choosing = self._in_blocks and len(search.states) >= _FEWEST_STATES
        self._blocks: dict[int, tuple[Array, Array]] = {}
        self._spare = _KEPT_BYTES * keep

    def __len__(self) -> int:
        return len(self._frames)

    def ahead(self, start: int, live: Array, fresh: Array) -> tuple[Array, Array]:
        """Return (T, K) scores from frame `start`, and their K columns of the graph's states.

        They cover every HMM that the `live` arcs and the `fresh` junctions can reach in that time.
        """
        search, graph = self._search, self._search.graph
        wanted = np.zeros(len(search.states), bool)
        if self._choosing:
            hmms = search.columns, search.phones, self._model.topology.least_frames
            self._choosing = _reach(graph.first_arc, graph.arcs, *hmms, live, fresh, NEAR, wanted)
        columns = np.flatnonzero(wanted) if self._choosing else np.arange(len(wanted))
        block = self._block(start, NEAR if self._choosing else FAR, columns)
        self._blocks = self._blocks if start else {}
        if block[0].nbytes <= self._spare:
            self._blocks[start], self._spare = block, self._spare - block[0].nbytes
        return block

    def along(self, wanted: Array) -> Array:
        """Return the scores of the (T, S) columns that the search's path has at each frame."""
        parts, start = [], 0
        while start < len(wanted):
            scores, columns = self._blocks.get(start) or self._block(
                start, FAR, np.unique(wanted[start : start + FAR if self._in_blocks else None])
            )
            places = np.searchsorted(columns, wanted[start : start + len(scores)])
            parts.append(scores[np.arange(len(scores))[:, None], places])
            start += len(scores)
        return np.concatenate(parts)

    def _block(self, start: int, length: int, columns: Array) -> tuple[Array, Array]:
        end, states = start + length if self._in_blocks else len(self), self._search.states[columns]
        return scores_between(self._model, self._frames, start, end, states), columns


@kernel
def _reach(
    first_arc: Array,
    arcs: Array,
    columns: Array,
    phones: Array,
    least_frames: Array,
    live: Array,
    fresh: Array,
    frames: int,
    wanted: Array,
) -> bool:
    """Mark the columns that can be needed within `frames`. Return False if there are too many."""
    waiting = [(np.int64(junction.node), 0) for junction in fresh]  # node, frames to get there
    for hmm in live:
        waiting.append((hmm.target, 1))
        for column in columns[arcs[hmm.arc].label]:
            wanted[column] = True
    earliest = np.zeros(len(first_arc), np.uint8)  # counts down, so that 0 means never
    done = followed = 0
    while done < len(waiting):
        (node, time), done = waiting[done], done + 1
        if frames - time <= earliest[node]:
            continue
        earliest[node], followed = frames - time, followed + first_arc[node + 1] - first_arc[node]
        if followed > _MOST_ARCS:
            return False
        for arc in arcs[first_arc[node] : first_arc[node + 1]]:
            length = least_frames[phones[arc.label] // PLACES] if arc.label >= 0 else 0
            waiting.append((np.int64(arc.target), time + length))
            for column in columns[arc.label, : columns.shape[1] * (arc.label >= 0)]:
                wanted[column] = True
    return True
