"""Turns word posteriors into confidences that match how often words are right.

A posterior ignores the paths that were pruned and the words that the lexicon lacks, and errors come
in runs. So a logistic regression weighs it with its neighbours and the word's length (Gillick, Ito
and Young, "A probabilistic approach to confidence estimation and evaluation", 1997).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.phones import ends_word, starts_word
from sonorant.data.transcript import UNLISTED, Transcript
from sonorant.evaluation.edits import CORRECT, DELETION
from sonorant.evaluation.wer import edits

Calibration = tuple[float, ...]  # a weight for each of the `word_cues`

# A model without a fit of its own uses this, which `benchmarks/fit_rejection.py` prints.
LATTICE_CALIBRATION: Calibration = (1.12, 0.79, -1.04, -1.1, 0.81, -1.12)
# Tuning has scaled the posteriors of N-best lists already, so their default changes nothing.
UNCHANGED: Calibration = (0.0, 1.0, 0.0, 0.0, 0.0, 0.0)

_CAUTION = 2.0  # pulls a fit towards the default, which matters while there are few errors
_STEPS = 500
_LEAST_POSTERIOR = 0.001
_USUAL_SECONDS, _USUAL_PHONES = 0.3, 3


def calibrated(transcript: Transcript, calibration: Calibration) -> Transcript:
    if not transcript.words or calibration == UNCHANGED:
        return transcript
    # A transcript keeps some probability back from its posteriors, which the fit has done already.
    posteriors = logistic(word_cues(transcript) @ calibration) / (1 - UNLISTED)
    return replace(transcript, posteriors=np.minimum(posteriors, 1))


def word_cues(transcript: Transcript) -> Array:
    """Return (W, 6) cues: 1, the log odds, the doubt of neighbours and of all, and two lengths."""
    posteriors = np.maximum(transcript.confidences, _LEAST_POSTERIOR)
    segments, doubts = transcript.phone_segments, 1 - posteriors
    first = np.flatnonzero(starts_word(segments[:, LABEL]))
    last = np.flatnonzero(ends_word(segments[:, LABEL]))
    padded = np.concatenate([doubts[:1], doubts, doubts[-1:]])
    seconds = (segments[last, END] - segments[first, START]) * transcript.shift
    cues = np.ones((len(posteriors), 6))
    cues[:, 1] = np.log(posteriors / doubts)
    cues[:, 2] = (padded[:-2] + padded[2:]) / 2
    cues[:, 3] = doubts.mean()
    cues[:, 4] = np.log((last - first + 1) / _USUAL_PHONES)
    cues[:, 5] = np.log(seconds / _USUAL_SECONDS)
    return cues


def are_correct(reference: Sequence[str], hypothesis: Sequence[str]) -> Array:
    """Return whether each word of the hypothesis is right."""
    steps = edits(reference, hypothesis)
    return np.asarray(steps[steps != DELETION] == CORRECT)


def fitted_calibration(cues: Array, correct: Array, default: Calibration) -> Calibration:
    """Maximise the likelihood of (W,) outcomes, under a Gaussian prior around `default`.

    Return `default` unless the fit is clearly better.
    The curvature is bounded by Böhning's (1992) constant, so no step can overshoot.
    """
    weights = np.array(default)
    curvature = cues.T @ cues / 4 + _CAUTION * np.eye(len(weights))
    for _ in range(_STEPS):
        slope = cues.T @ (correct - logistic(cues @ weights)) - _CAUTION * (weights - default)
        weights += np.linalg.solve(curvature, slope)
    # With few errors, a fit mostly learns chance. Schwarz's criterion says when it is more.
    gain = _log_likelihood(cues @ weights, correct) - _log_likelihood(cues @ default, correct)
    return tuple(weights.tolist()) if gain > len(weights) * np.log(len(correct)) / 2 else default


def _log_likelihood(log_odds: Array, correct: Array) -> float:
    return float(-np.logaddexp(0, np.where(correct, -log_odds, log_odds)).sum())


def logistic(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
