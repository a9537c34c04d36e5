"""Turns tokens into the phone segments of a `Transcript`, and finds words' confidences.

The phones of a CTC model are its tokens. Each lasts until the next of its word starts.
"""

import numpy as np

from sonorant.data import Array
from sonorant.data.characters import folded
from sonorant.data.lattice import Lattice, Weights
from sonorant.data.phones import BEGIN, END, INSIDE, PAUSE, QUIET_NAMES, SINGLE, WORD_POSITIONS
from sonorant.lattices.paths import extra_costs
from sonorant.numerics import kernel
from sonorant_ctc.alphabet import Alphabet


def phones_of(alphabet: Alphabet) -> tuple[tuple[str, ...], Array]:
    """Return the names of the phones, which include every letter, and the phone of each token."""
    names = [folded(token).strip() for token in alphabet.tokens]
    phones = (*QUIET_NAMES, *sorted({*names, *"".join(names)} - {""}))
    numbers = {phone: n for n, phone in enumerate(phones)}
    return phones, np.array([numbers.get(name, 0) for name in names])


@kernel
def phone_segments(
    tokens: Array, first_token: Array, words: Array, phone_of_token: Array, frame_count: int
) -> Array:
    """Return (N, 3) segments of some `words` and the pauses around them, which cover all frames.

    Word w has the (token, start frame, end frame) rows of `tokens` from `first_token[w]`.
    """
    most = 1
    for word in words:
        most += first_token[word + 1] - first_token[word] + 1
    segments, count, frame = np.empty((most, 3), np.int32), 0, 0
    for word in words:
        first, last = first_token[word], first_token[word + 1] - 1
        if tokens[first, 1] > frame:
            segments[count, 0], segments[count, 1] = PAUSE, frame
            segments[count, 2] = tokens[first, 1]
            count += 1
        for n in range(first, last + 1):
            if n == first:
                position = SINGLE if n == last else BEGIN
            else:
                position = END if n == last else INSIDE
            frame = tokens[n, 2] if n == last else tokens[n + 1, 1]
            label = phone_of_token[tokens[n, 0]] * WORD_POSITIONS + position
            segments[count, 0], segments[count, 1], segments[count, 2] = label, tokens[n, 1], frame
            count += 1
    if frame < frame_count:
        segments[count, 0], segments[count, 1], segments[count, 2] = PAUSE, frame, frame_count
        count += 1
    return segments[:count]


def word_posteriors(lattice: Lattice, weights: Weights, words: Array, frames: Array) -> Array:
    """Return the summed posterior of the links that have each of `words` over its frame.

    This is the confidence of Wessel and others (2001). Sorting keeps it quick on a long lattice.
    """
    posteriors = np.exp(-extra_costs(lattice, weights.scale * lattice.costs(weights), summed=True))
    links, length = lattice.links, np.int64(lattice.times[-1] + 1)
    edges = [links["word"] * length + lattice.times[links[side]] for side in ("source", "target")]
    keys, changes = np.concatenate(edges), np.append(posteriors, -posteriors)
    order = keys.argsort()
    passed = np.searchsorted(keys[order], words * length + frames, side="right")
    return changes[order].cumsum()[passed - 1].clip(0, 1)
