"""Ties the states of triphones with decision trees (Young, Odell and Woodland, 1994).

Each leaf is modelled by one Gaussian. The leaf whose best question gains most likelihood is split,
again and again, and the final leaves are the pdfs.
"""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.hmm import CENTRE, HMM_STATE, LEAF, LEFT, RIGHT, ContextTree, Topology
from sonorant.data.phones import NOISE, PAUSE, WORD_POSITIONS, is_speech
from sonorant_hmm.estimation import split_moments
from sonorant_hmm.mixtures import Posteriors, sum_powers
from sonorant_hmm.questions import label_questions, log_likelihood

_SHAPE = (1 << 14,) * 3 + (1 << 7,)  # Three labels and an HMM state pack into one number.


class ContextMoments(NamedTuple):
    """The (N, 2D + 1) sums of 1, x and x² for N distinct packed contexts."""

    keys: Array
    moments: Array

    @property
    def events(self) -> Array:
        """The (N, 4) left label, centre label, right label and HMM state."""
        return np.column_stack(np.unravel_index(self.keys, _SHAPE))


def context_moments(batch: Batch, alignment: BatchAlignment) -> ContextMoments:
    contexts = np.where(is_speech(alignment.contexts[:, [CENTRE]]), alignment.contexts, PAUSE)
    contexts[:, CENTRE] = alignment.contexts[:, CENTRE]
    packed = np.ravel_multi_index(
        (*contexts[alignment.segment_of_row].T, alignment.hmm_states), _SHAPE
    )
    keys, into = np.unique(packed, return_inverse=True)
    whole = Posteriors(alignment.rows, into.astype(np.int32), np.ones(len(into), np.float32))
    return ContextMoments(keys, sum_powers(batch.frames, whole, len(keys)))


def merged(parts: Iterable[ContextMoments]) -> ContextMoments:
    numbers: dict[int, int] = {}
    total = np.zeros((0, 0))
    for keys, moments in parts:
        rows = [numbers.setdefault(key, len(numbers)) for key in keys.tolist()]
        if len(numbers) > len(total):
            total = np.pad(total, ((0, len(numbers)), (0, moments.shape[1] - total.shape[1])))
        total[rows] += moments[: len(rows), : total.shape[1]]
    return ContextMoments(np.array(list(numbers)), total[: len(numbers)])


def grow_tree(
    statistics: ContextMoments, topology: Topology, leaves: int, least_frames: float
) -> tuple[ContextTree, Array]:
    """Split the monophones' pdfs, best split first, until there are `leaves`.

    Return the tree, and the (leaves, 2D + 1) statistics of its pdfs.
    """
    events, moments = statistics.events, statistics.moments
    floor = 0.01 * split_moments(moments.sum(axis=0))[2] + 1e-8
    start = ContextTree.untied(topology)
    phones, hmm_states = events[:, CENTRE] // WORD_POSITIONS, events[:, HMM_STATE]
    by_hmm_state = np.zeros((len(topology.sizes), topology.sizes[-1], moments.shape[1]))
    shared = hmm_states < by_hmm_state.shape[1]
    np.add.at(by_hmm_state, (phones[shared], hmm_states[shared]), moments[shared])
    questions = np.vstack([start.questions, label_questions(by_hmm_state, floor)])
    nodes = start.nodes.tolist()
    asked = questions[len(start.questions) :]
    hmm_pdfs = start.states(events[:, :HMM_STATE], hmm_states.max() + 1)
    pdfs = hmm_pdfs[np.arange(len(events)), hmm_states]
    queue: list[tuple[float, int, int, int, Array]] = []

    def consider(node: int, rows: Array) -> None:
        if split := _best_split(events[rows], moments[rows], asked, floor, least_frames):
            gain, key, question = split
            heapq.heappush(queue, (-gain, node, key, question + len(start.questions), rows))

    for node in np.flatnonzero(start.nodes[:, 0] == LEAF).tolist():
        consider(node, np.flatnonzero((pdfs == nodes[node][1]) & (phones > NOISE)))
    count = start.state_count
    while queue and count < leaves:
        _, node, key, question, rows = heapq.heappop(queue)
        pdf = nodes[node][1]
        yes = questions[question, events[rows, key]]
        pdfs[rows[yes]] = count
        nodes[node] = [key, question, len(nodes), len(nodes) + 1]
        nodes += [[LEAF, pdf, 0, 0], [LEAF, count, 0, 0]]
        count += 1
        consider(len(nodes) - 2, rows[~yes])
        consider(len(nodes) - 1, rows[yes])
    tied = np.zeros((count, moments.shape[1]))
    np.add.at(tied, pdfs, moments)
    return ContextTree(start.roots, np.array(nodes, np.int32), questions), tied


def _best_split(
    events: Array, moments: Array, questions: Array, floor: Array, least_frames: float
) -> tuple[float, int, int] | None:
    """Return the gain in log likelihood, the key and the question of the best allowed split."""
    total = moments.sum(axis=0)
    if len(events) < 2 or total[0] < 2 * least_frames:
        return None
    answers = np.vstack([questions[:, events[:, key]] for key in (LEFT, CENTRE, RIGHT)])
    frames = answers @ moments[:, 0]
    allowed = np.flatnonzero((frames >= least_frames) & (total[0] - frames >= least_frames))
    if not len(allowed):
        return None
    yes = answers[allowed] @ moments
    gains = log_likelihood(yes, floor) + log_likelihood(total - yes, floor)
    key, question = divmod(int(allowed[gains.argmax()]), len(questions))
    return float(gains.max() - log_likelihood(total, floor)), key, question
