"""Finds the sets of phones that a decision tree may ask about, by clustering the data.

Phones are merged bottom-up, by the least loss of likelihood, and each cluster on the way becomes a
question (Beulen and Ney, 1998). Further questions ask about word positions.
"""

import numpy as np

from sonorant.data import Array
from sonorant.data.phones import BEGIN, END, INSIDE, NOISE, SINGLE, WORD_POSITIONS
from sonorant_hmm.estimation import split_moments

_POSITION_SETS = ([BEGIN], [INSIDE], [END], [SINGLE], [BEGIN, SINGLE], [END, SINGLE])


def log_likelihood(moments: Array, floor: Array) -> Array:
    """Return the log likelihood of each row's frames under one Gaussian, less a constant."""
    counts, _, variances = split_moments(moments)
    return -0.5 * counts[..., 0] * np.log(variances + floor).sum(axis=-1)


def label_questions(moments: Array, floor: Array) -> Array:
    """Return (Q, labels) boolean sets, from the (P, S, 2D + 1) statistics of P phones.

    A neighbour affects a phone through its nearest edge, so each HMM state is clustered apart.
    """
    count = len(moments)
    phones, positions = np.divmod(np.arange(count * WORD_POSITIONS), WORD_POSITIONS)
    sets = [*np.eye(count, dtype=bool), np.arange(count) <= NOISE]
    for hmm_state in range(moments.shape[1]):
        sets += _merges(moments[:, hmm_state], floor)
    by_position = [np.isin(positions, chosen) for chosen in _POSITION_SETS]
    return np.vstack([by_position, np.unique(sets, axis=0)[:, phones]])


def _merges(moments: Array, floor: Array) -> list[Array]:
    """Merge the two closest clusters until two are left. Return every cluster formed."""
    # Equal weights stop rare phones from joining whatever is nearest to hand.
    moments = moments / np.maximum(moments[:, :1], 1)
    members, formed = np.eye(len(moments), dtype=bool), []
    while len(members) > 2:
        alone = log_likelihood(moments, floor)
        loss = alone[:, None] + alone - log_likelihood(moments[:, None] + moments, floor)
        np.fill_diagonal(loss, np.inf)
        pair = list(np.unravel_index(loss.argmin(), loss.shape))
        formed.append(members[pair[0]] | members[pair[1]])
        members = np.vstack([np.delete(members, pair, axis=0), formed[-1]])
        moments = np.vstack([np.delete(moments, pair, axis=0), moments[pair].sum(axis=0)])
    return formed
