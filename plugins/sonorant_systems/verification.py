"""Judges whether speech really is the sentence of a grammar that fits it best.

A grammar's best path is only the least bad. So its likelihood is compared with that of a loop of
phones, which can follow any speech (Young, "Detecting misrecognitions and out-of-vocabulary words",
1994), and each of its phones with the likeliest one (Witt and Young, 2000). A logistic regression
turns the comparisons into a probability.
"""

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.phones import PAUSE, WORD_POSITIONS, ends_word, is_speech, starts_word
from sonorant.interfaces.acoustics import AcousticModel, scores_between
from sonorant.numerics import kernel
from sonorant_systems.confidence import logistic

# These are natural log likelihoods.
_PHONE_PENALTY = 20.0  # paid by the loop for each change of phone
_MOST_GAP = 15.0  # for one frame, so that a click does not outweigh the rest
_USUAL_GAP = 4.0  # a right phone seldom lies further than this below the likeliest

_LONG_FRAMES = 300  # beyond this, more speech is no further evidence
_BLOCK = 512  # frames that are scored at a time
# `benchmarks/fit_rejection.py` prints these.
MATCH_WEIGHTS = np.array([0.55, -0.59, -1.23, -0.24, 1.64])


def match_probability(model: AcousticModel, frames: Array, segments: Array) -> float:
    """Return the probability that (T, D) frames are the phones of the (N, 3) `segments`."""
    if not is_speech(segments[:, LABEL]).any():
        return 0.0
    return float(logistic(match_cues(model, frames, segments) @ MATCH_WEIGHTS))


def word_matches(model: AcousticModel, frames: Array, segments: Array) -> Array:
    """Return the (W,) probability of each word, judged with nothing around it."""
    labels, probabilities = segments[:, LABEL], []
    edges = np.flatnonzero(starts_word(labels)), np.flatnonzero(ends_word(labels))
    pdfs = _pdfs(model, segments)
    for first, last in zip(*edges, strict=True):
        start, end, rows = segments[first, START], segments[last, END], slice(first, last + 1)
        word = segments[rows] - np.array([0, start, start])
        cues = _cues(model, frames[start:end], word, pdfs[rows])
        probabilities.append(logistic(cues @ MATCH_WEIGHTS))
    return np.array(probabilities)


def match_cues(model: AcousticModel, frames: Array, segments: Array) -> Array:
    """Return 1, three measures of how badly the segments fit, and one of the amount of speech."""
    return _cues(model, frames, segments, _pdfs(model, segments))


def _cues(model: AcousticModel, frames: Array, segments: Array, pdfs: Array) -> Array:
    lengths, is_spoken = segments[:, END] - segments[:, START], is_speech(segments[:, LABEL])
    phones = np.repeat(segments[:, LABEL] // WORD_POSITIONS, lengths)
    of_path, of_phones = _scores(model, frames, np.repeat(pdfs, lengths, axis=0))
    loop_leads = np.clip(_phone_loop_scores(of_phones) - of_path, -_MOST_GAP, _MOST_GAP)
    gaps = of_phones.max(axis=1) - of_phones[np.arange(len(phones)), phones]
    gaps = np.minimum(gaps, _MOST_GAP)
    phone_gaps = np.add.reduceat(gaps, segments[:, START]) / lengths
    # One wrong or extra word in a long sentence hardly moves a mean, but shows as a run of gaps.
    excess = np.append(0, np.cumsum(gaps - _USUAL_GAP))
    worst_run = (excess - np.minimum.accumulate(excess)).max()
    if not is_spoken.any():  # A word may be listed as noise, and then all its frames count.
        is_spoken[:] = True
    speech_frames = lengths[is_spoken].sum()
    return np.array(
        [
            1,
            loop_leads.sum() / speech_frames,
            phone_gaps[is_spoken].mean(),
            np.sqrt(worst_run),
            np.log(min(speech_frames, _LONG_FRAMES)),
        ]
    )


def _pdfs(model: AcousticModel, segments: Array) -> Array:
    """Return the (N, S) pdfs of each segment's HMM."""
    labels = np.pad(segments[:, LABEL], 1, constant_values=PAUSE)
    contexts = np.column_stack([labels[:-2], labels[1:-1], labels[2:]])
    return model.tree.states(contexts, model.topology.transitions.shape[1])


def _scores(model: AcousticModel, frames: Array, path_pdfs: Array) -> tuple[Array, Array]:
    """Return each frame's best score among its (T, S) `path_pdfs`, and among each phone's pdfs."""
    members, all_pdfs = model.tree.members, np.arange(model.tree.state_count)
    of_path, of_phones = np.empty(len(frames)), np.empty((len(frames), len(members)))
    phones, pdfs = members.nonzero()
    first_pdfs = np.searchsorted(phones, np.arange(len(members)))
    for start in range(0, len(frames), _BLOCK):
        end = min(start + _BLOCK, len(frames))
        scores = scores_between(model, frames, start, end, all_pdfs)
        of_path[start:end] = np.take_along_axis(scores, path_pdfs[start:end], axis=1).max(axis=1)
        of_phones[start:end] = np.maximum.reduceat(scores[:, pdfs], first_pdfs, axis=1)
    return of_path, of_phones


@kernel
def _phone_loop_scores(scores: Array) -> Array:
    """Return what each frame adds to the best path through any phones, from (T, phones) scores."""
    gains, below_best = np.empty(len(scores)), np.zeros(scores.shape[1])
    for t in range(len(scores)):
        gains[t] = -np.inf
        for phone in range(len(below_best)):
            below_best[phone] = max(below_best[phone], -_PHONE_PENALTY) + scores[t, phone]
            gains[t] = max(gains[t], below_best[phone])
        for phone in range(len(below_best)):
            below_best[phone] -= gains[t]
    return gains
