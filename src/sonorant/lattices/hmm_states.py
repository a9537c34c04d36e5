"""Finds the HMM state of each frame, by a Viterbi pass within each phone's known boundaries."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.lattice import Lattice
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.interfaces.acoustics import AcousticModel, scores_between
from sonorant.lattices.paths import backward, forward
from sonorant.numerics import kernel

_LINKS = 2000  # This many links are scored at a time.


@kernel
def best_hmm_states(segments: Array, log_transitions: Array, scores: Array) -> Array:
    """Return the (T,) HMM states of (N, 3) segments, from each frame's (T, S) scores in its HMM."""
    size = scores.shape[1]
    path = np.empty(len(scores), np.int8)
    totals, came_from = np.empty((len(scores), size)), np.zeros((len(scores), size), np.int8)
    for n in range(len(segments)):
        phone = segments[n, LABEL] // WORD_POSITIONS
        start, end = segments[n, START], segments[n, END]
        for t in range(start, end):
            for state in range(size):
                best = 0.0 if t == start and state == 0 else -np.inf
                for previous in range(size if t > start else 0):
                    total = totals[t - 1, previous] + log_transitions[phone, previous, state]
                    if total > best:
                        best, came_from[t, state] = total, previous
                totals[t, state] = best + scores[t, state]
        best, path[end - 1] = -np.inf, 0
        for state in range(size):
            total = totals[end - 1, state] + log_transitions[phone, state, size]
            if total > best:
                best, path[end - 1] = total, state
        for t in range(end - 1, start, -1):
            path[t - 1] = came_from[t, path[t]]
    return path


def link_hmm_states(lattice: Lattice, model: AcousticModel, frames: Array) -> Array:
    """Return the (F, 2) HMM state and pdf of each frame of each link, one link after another."""
    return np.vstack([states for states, _ in _aligned_links(lattice, model, frames)])


def with_acoustic_scores(lattice: Lattice, model: AcousticModel, frames: Array) -> Lattice:
    """Return the lattice with the acoustic scores of other (T, D) frames, or of another model."""
    links = lattice.links.copy()
    scores = np.concatenate([scores for _, scores in _aligned_links(lattice, model, frames)])
    links["acoustic"] = 0
    links["acoustic"][links["label"] >= 0] = scores
    return replace(lattice, links=links)


def _aligned_links(
    lattice: Lattice, model: AcousticModel, frames: Array
) -> Iterator[tuple[Array, Array]]:
    """Yield what `_aligned` returns, for the emitting links in turn."""
    emitting, costs = np.flatnonzero(lattice.links["label"] >= 0), np.zeros(len(lattice.links))
    segments = lattice.segments[emitting]
    # Any neighbour will do, since a search graph joins only those that give the same pdfs.
    left = _neighbours(lattice, emitting, forward(lattice, costs).links, "source")
    right = _neighbours(lattice, emitting, backward(lattice, costs).links, "target")
    contexts = np.column_stack([left, segments[:, LABEL], right])
    pdfs = model.tree.states(contexts, model.topology.transitions.shape[1])
    parts = (slice(n, n + _LINKS) for n in range(0, len(emitting), _LINKS))
    return (_aligned(segments[part], pdfs[part], model, frames) for part in parts)


def _neighbours(lattice: Lattice, links: Array, onward: Array, side: str) -> Array:
    """Return the label of the nearest emitting link on one side. Beyond the ends lies a pause."""
    labels, nodes = np.append(lattice.links["label"], PAUSE), lattice.links[side]
    neighbours = onward[nodes[links]]
    while (is_epsilon := labels[neighbours] < 0).any():
        neighbours[is_epsilon] = onward[nodes[neighbours[is_epsilon]]]
    return labels[neighbours]


def _aligned(
    segments: Array, pdfs: Array, model: AcousticModel, frames: Array
) -> tuple[Array, Array]:
    """Return the (F, 2) HMM state and pdf of each frame, and the (N,) score of each segment.

    Segments may overlap in time, so they are laid end to end with copies of their scores.
    """
    first, lengths = segments[:, START].min(), segments[:, END] - segments[:, START]
    used, columns = np.unique(pdfs, return_inverse=True)
    scores = scores_between(model, frames, first, segments[:, END].max(), used)
    edges, owners = offsets_of(lengths), np.repeat(np.arange(len(lengths)), lengths)
    rows = np.arange(edges[-1]) + (segments[:, START] - first - edges[:-1])[owners]
    end_to_end = np.column_stack([segments[:, LABEL], edges[:-1], edges[1:]]).astype(np.int32)
    transitions, scores = model.topology.log_transitions, scores[rows[:, None], columns[owners]]
    hmm_states = best_hmm_states(end_to_end, transitions, scores)
    following = np.roll(hmm_states, -1)
    following[edges[1:] - 1] = scores.shape[1]  # This is the exit.
    totals = transitions[segments[owners, LABEL] // WORD_POSITIONS, hmm_states, following]
    totals = totals + scores[np.arange(len(scores)), hmm_states]
    states = np.column_stack([hmm_states, pdfs[owners, hmm_states]])
    return states, np.add.reduceat(totals, edges[:-1])
