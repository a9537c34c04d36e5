"""One iteration of Viterbi training: statistics that add up over batches, then an update.

The alignment fixes each frame's pdf, and EM shares the frame among that pdf's Gaussians (Juang and
Rabiner, 1990). Mixtures grow by splitting their heaviest Gaussians, as in Kaldi's gmm-est.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import END, LABEL, START, BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.hmm import Topology
from sonorant.data.phones import WORD_POSITIONS
from sonorant.gmm import GmmHmm, Mixtures
from sonorant.numerics import inner_kernel
from sonorant.options import option
from sonorant_hmm.mixtures import gaussian_posteriors, sum_powers

_TRANSITION_FLOOR = 0.01
_SPLIT_DEVIATIONS = 0.2


class Statistics(NamedTuple):
    """The (G, 2D + 1) sums of 1, x and x² for each Gaussian, and the count of each transition."""

    moments: Array
    transitions: Array


def accumulate(model: GmmHmm, batch: Batch, alignment: BatchAlignment) -> Statistics:
    pdfs = alignment.states(model.tree)
    posteriors = gaussian_posteriors(model.mixtures, batch.frames, alignment.rows, pdfs)
    moments = sum_powers(batch.frames, posteriors, len(model.mixtures.weights))
    return Statistics(moments, _transition_counts(model.topology, alignment))


def _transition_counts(topology: Topology, alignment: BatchAlignment) -> Array:
    counts = np.zeros(topology.transitions.shape, np.int64)
    _count_transitions(counts, alignment.segments, alignment.hmm_states)
    return counts


@inner_kernel
def _count_transitions(counts: Array, segments: Array, hmm_states: Array) -> None:
    row = 0
    for n in range(len(segments)):
        phone_counts = counts[segments[n, LABEL] // WORD_POSITIONS]
        last = row + segments[n, END] - segments[n, START] - 1
        for t in range(row, last):
            phone_counts[hmm_states[t], hmm_states[t + 1]] += 1
        phone_counts[hmm_states[last], -1] += 1
        row = last + 1


def split_moments(moments: Array) -> tuple[Array, Array, Array]:
    """Return (N, 1) counts, (N, D) means and (N, D) variances. Rows without data give zeros."""
    counts = moments[..., :1]
    means, squares = np.split(moments[..., 1:] / np.maximum(counts, 1e-10), 2, axis=-1)
    return counts, means, np.maximum(squares - means**2, 0)


@dataclass(frozen=True)
class Update:
    """The options that keep estimates sound when data are few."""

    variance_floor: float = option(0.01, "least variance, as a share of the global one", above=0)
    smoothing: float = option(
        10.0,
        "frames of the state's own variance added to each Gaussian; steadies rare ones",
        least=0,
    )
    least_frames: float = option(10.0, "a Gaussian with fewer frames is removed", above=0)
    power: float = option(
        0.25, "a state's share of Gaussians grows as its frames to this power", least=0, most=1
    )

    def updated(self, model: GmmHmm, statistics: Statistics, gaussians: int = 0) -> GmmHmm:
        """Return the re-estimated model, with Gaussians split until there are about `gaussians`."""
        mixtures, counts = self.estimated(statistics.moments, model.mixtures.first)
        mixtures = _split(mixtures, counts, self._allocation(mixtures, counts, gaussians))
        return GmmHmm(
            _updated_topology(model.topology, statistics.transitions), model.tree, mixtures
        )

    def estimated(self, moments: Array, first: Array) -> tuple[Mixtures, Array]:
        """Return mixtures and their counts. Pdf p has the `moments[first[p] : first[p + 1]]`."""
        overall = moments.sum(axis=0)
        floor = np.maximum(self.variance_floor * split_moments(overall)[2], 1e-8)
        owners = np.repeat(np.arange(len(first) - 1), np.diff(first))
        # Each pdf gets one average frame, and each Gaussian a thousandth of one, so that those with
        # no data still have a mean and a variance.
        average = overall / overall[0]
        pdf_variances = split_moments(np.add.reduceat(moments, first[:-1]) + average)[2]
        counts, means, variances = split_moments(moments + 1e-3 * average)
        trust = counts / (counts + self.smoothing)
        variances = np.maximum(trust * variances + (1 - trust) * pdf_variances[owners], floor)
        counts = counts[:, 0]
        kept = counts >= self.least_frames
        kept[np.lexsort((-counts, owners))[first[:-1]]] = True  # Every pdf keeps its largest.
        owners, counts = owners[kept], counts[kept]
        weights = counts / np.bincount(owners, counts)[owners]
        arrays = (array.astype(np.float32) for array in (weights, means[kept], variances[kept]))
        return Mixtures(offsets_of(np.bincount(owners)), *arrays), counts

    def _allocation(self, mixtures: Mixtures, counts: Array, gaussians: int) -> Array:
        """Return how many Gaussians each pdf should have."""
        frames = np.bincount(mixtures.owners, counts)
        shares = frames**self.power
        return np.minimum(
            np.round(gaussians * shares / shares.sum()), frames // (2 * self.least_frames)
        )


def _split(mixtures: Mixtures, counts: Array, wanted: Array) -> Mixtures:
    """Split the heaviest Gaussians in two, once each, in every pdf that is below its target."""
    owners, first = mixtures.owners, mixtures.first
    ranks = np.argsort(np.lexsort((-counts, owners))) - first[owners]
    halved = ranks < (wanted - np.diff(first))[owners]
    parents = np.repeat(np.arange(len(owners)), 1 + halved)
    signs = halved[parents] * np.where(np.diff(parents, prepend=-1), 1, -1)
    # Each split moves its means in a different direction, so that splits do not line up.
    directions = np.random.default_rng(0).choice([-1, 1], mixtures.means.shape)
    offsets = _SPLIT_DEVIATIONS * np.sqrt(mixtures.variances) * directions
    return Mixtures(
        offsets_of(np.bincount(owners[parents])),
        (mixtures.weights / (1 + halved))[parents].astype(np.float32),
        (mixtures.means[parents] + signs[:, None] * offsets[parents]).astype(np.float32),
        mixtures.variances[parents],
    )


def _updated_topology(old: Topology, counts: Array) -> Topology:
    """Re-estimate the transitions. One that the topology forbids stays impossible."""
    smoothed = counts + old.transitions
    totals = np.maximum(smoothed.sum(axis=2, keepdims=True), 1)
    floored = (old.transitions > 0) * np.maximum(smoothed / totals, _TRANSITION_FLOOR)
    return Topology(old.sizes, floored / np.maximum(floored.sum(axis=2, keepdims=True), 1e-10))
