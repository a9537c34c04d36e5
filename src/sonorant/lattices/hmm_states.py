"""Finds the HMM step of each frame, once the phones and their edges are known."""

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.lattice import Lattice
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.interfaces.acoustics import AcousticModel, scores_between
from sonorant.lattices.paths import backward, forward
from sonorant.numerics import kernel

_LINKS = 2000  # scored at a time


@kernel
def best_hmm_states(segments: Array, log_transitions: Array, scores: Array) -> Array:
    """Return the (T,) steps of (N, 3) segments, given the (T, S) score of each frame's steps."""
    size = scores.shape[1]
    steps, came_from = np.empty(len(scores), np.int8), np.zeros((len(scores), size), np.int8)
    totals = np.empty((len(scores), size))
    for n in range(len(segments)):
        phone, start, end = segments[n, 0] // WORD_POSITIONS, segments[n, 1], segments[n, 2]
        for t in range(start, end):
            for step in range(size):
                best = 0.0 if t == start and step == 0 else -np.inf
                for before in range(size if t > start else 0):
                    total = totals[t - 1, before] + log_transitions[phone, before, step]
                    if total > best:
                        best, came_from[t, step] = total, before
                totals[t, step] = best + scores[t, step]
        best, steps[end - 1] = -np.inf, 0
        for step in range(size):
            total = totals[end - 1, step] + log_transitions[phone, step, size]
            if total > best:
                best, steps[end - 1] = total, step
        for t in range(end - 1, start, -1):
            steps[t - 1] = came_from[t, steps[t]]
    return steps


def link_hmm_states(lattice: Lattice, model: AcousticModel, frames: Array) -> Array:
    """Return the (F, 2) step and tied state of each frame of each link, one link after another."""
    segments, size = lattice.segments, model.topology.transitions.shape[1]
    timed, costs = np.flatnonzero(segments[:, LABEL] >= 0), np.zeros(len(segments))
    # Any neighbour will do, since a search graph joins only those that give the same states.
    left = _neighbours(lattice, timed, forward(lattice, costs).links, "source")
    right = _neighbours(lattice, timed, backward(lattice, costs).links, "target")
    states = model.tree.states(np.column_stack([left, segments[timed, LABEL], right]), size)
    parts = range(0, len(timed), _LINKS)
    return np.vstack(
        [_steps(segments[timed[n:][:_LINKS]], states[n:][:_LINKS], model, frames) for n in parts]
    )


def _neighbours(lattice: Lattice, links: Array, onward: Array, side: str) -> Array:
    labels, nodes = np.append(lattice.links["label"], PAUSE), lattice.links[side]
    found = onward[nodes[links]]
    while (timeless := labels[found] < 0).any():
        found[timeless] = onward[nodes[found[timeless]]]
    return labels[found]


def _steps(segments: Array, states: Array, model: AcousticModel, frames: Array) -> Array:
    first, lengths = segments[:, START].min(), segments[:, END] - segments[:, START]
    used, columns = np.unique(states, return_inverse=True)
    scores, edges = (
        scores_between(model, frames, first, segments[:, END].max(), used),
        offsets_of(lengths),
    )
    owners = np.repeat(np.arange(len(lengths)), lengths)
    rows = np.arange(edges[-1]) + (segments[:, START] - first - edges[:-1])[owners]
    laid = np.column_stack([segments[:, LABEL], edges[:-1], edges[1:]]).astype(np.int32)
    steps = best_hmm_states(
        laid, model.topology.log_transitions, scores[rows[:, None], columns[owners]]
    )
    return np.column_stack([steps, states[owners, steps]])
