"""Measures how badly a transcript fits its speech.

A frame's gap is how far the log likelihood of its aligned phone lies below that of the likeliest
pdf, as in goodness of pronunciation (Witt and Young, 2000). The mismatch score is the mean gap in
the worst second, scaled so that a wrong transcript scores above 1.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.phones import BEGIN, NOISE, SINGLE, WORD_POSITIONS
from sonorant.data.phones import END as WORD_END
from sonorant.gaussians import OnDemand, demanded
from sonorant.interfaces.acoustics import AcousticModel, context_of, gaussians_of, scores_between
from sonorant.numerics import brief_kernel, kernel

_STRIDE = 4  # every fourth frame is enough, and scoring all pdfs is slow
_BLOCK = 512  # frames that are scored at a time
_MOST_GAP = 10.0  # so that a click or a cough does not outweigh the rest
_WRONG_GAP = 5.0  # right transcripts of read speech mostly stay under 3, and wrong ones pass 6
_RIVALS = 64  # pdfs in the first pass
_SUSPICIOUS_GAP = 2.5  # the first pass gives nearly every wrong second a gap above this
_EVEN_GAP = 3.5  # a word with this mean gap is as likely wrong as right
_CONFIDENCE_SLOPE = 1.2


class Fit(NamedTuple):
    """A `mismatch` score, the start in seconds of the worst second, and (W,) words' confidences."""

    mismatch: float
    worst_at: float
    confidences: Array


def fit_of(
    model: AcousticModel, frames: Array, segments: Array, pdfs: Array, shift: float, seconds: float
) -> Fit:
    """Return how well an alignment fits its frames, in its worst run of some `seconds`.

    `pdfs` are the (T,) aligned tied states. With Gaussians, a first pass compares them with a few
    rivals, and only the seconds that look suspicious there are compared with every pdf.
    """
    phones, pdf_count = _phone_of_each_row(segments), model.tree.state_count
    window = min(len(phones), max(1, round(seconds / shift / _STRIDE)))
    gaps, rows = np.zeros(len(phones), np.float32), np.arange(len(phones))
    if (gaussians := gaussians_of(model)) and pdf_count > _RIVALS:
        rivals = np.arange(_RIVALS) * pdf_count // _RIVALS
        source = OnDemand.of(gaussians, np.append(rivals, pdfs[::_STRIDE]), frames[::_STRIDE])
        rows = np.flatnonzero(_is_suspicious(source, phones, window, gaps))
    for block, scores in _scores_of_all_pdfs(model, frames, rows):
        of_aligned_phone = np.where(model.tree.members[phones[block]], scores, -np.inf)
        gaps[block] = scores.max(axis=1) - of_aligned_phone.max(axis=1)
    mismatches = _window_means(gaps, phones, window) / _WRONG_GAP
    worst = int(mismatches.argmax())
    return Fit(float(mismatches[worst]), worst * _STRIDE * shift, _confidences(gaps, segments))


@brief_kernel
def _confidences(gaps: Array, segments: Array) -> Array:
    """Return a logistic function of each word's mean gap, with the nearest row on each side."""
    confidences, count, first = np.empty(len(segments)), 0, 0
    for n in range(len(segments)):
        phone, position = divmod(segments[n, LABEL], WORD_POSITIONS)
        if position in (BEGIN, SINGLE):
            first = segments[n, START] // _STRIDE
        if position not in (WORD_END, SINGLE):
            continue
        rows = gaps[first : -(-segments[n, END] // _STRIDE) + 1]
        total = 0.0
        for gap in rows:  # numba's own mean would import scipy.linalg at each start
            total += min(gap, _MOST_GAP)
        log_odds = _CONFIDENCE_SLOPE * (_EVEN_GAP - total / len(rows))
        # An unknown word may sound like anything, so its sound tells nothing.
        confidences[count] = 0.5 if phone == NOISE else 1 / (1 + np.exp(-log_odds))
        count += 1
    return confidences[:count]


@brief_kernel
def _phone_of_each_row(segments: Array) -> Array:
    """Return the aligned phone of each of `frames[::_STRIDE]`."""
    phones = np.empty(-(-segments[-1, END] // _STRIDE), np.int32)
    for n in range(len(segments)):
        for row in range(-(-segments[n, START] // _STRIDE), -(-segments[n, END] // _STRIDE)):
            phones[row] = segments[n, LABEL] // WORD_POSITIONS
    return phones


@kernel
def _is_suspicious(source: OnDemand, phones: Array, window: int, gaps: Array) -> Array:
    """Fill `gaps` against a few rivals, and say of each row whether its second looks wrong.

    `source` has the rivals' pdfs, and then the aligned pdf of each row.
    """
    column, suspicious = _RIVALS, np.zeros(len(gaps), np.bool_)
    for row in range(len(gaps)):
        if source.states[_RIVALS + row] != source.states[column]:
            column = _RIVALS + row
        aligned = demanded(source, column, row)
        for rival in range(_RIVALS):
            gaps[row] = max(gaps[row], demanded(source, rival, row) - aligned)
    for row, mean in enumerate(_window_means(gaps, phones, window)):
        if mean > _SUSPICIOUS_GAP:
            for later in range(row, row + window):
                suspicious[later] = True
    return suspicious


@brief_kernel
def _window_means(gaps: Array, phones: Array, window: int) -> Array:
    """Return the mean gap in each run of `window` rows. Unknown words may sound like anything."""
    means = np.zeros(len(gaps) - window + 1)
    for row in range(len(gaps)):
        if phones[row] != NOISE:
            for n in range(max(0, row - window + 1), min(row + 1, len(means))):
                means[n] += min(gaps[row], _MOST_GAP)
    return means / window


def _scores_of_all_pdfs(
    model: AcousticModel, frames: Array, rows: Array
) -> Iterator[tuple[Array, Array]]:
    """Yield a block of the `rows` of `frames[::_STRIDE]` at a time, with its (B, pdfs) scores."""
    pdfs = np.arange(model.tree.state_count)
    for first in range(0, len(rows), _BLOCK):
        block = rows[first : first + _BLOCK]
        times = _STRIDE * block
        if context_of(model) == 0:
            yield block, model.log_scores(frames[times], pdfs)
        else:
            scores = scores_between(model, frames, times[0], times[-1] + 1, pdfs)
            yield block, scores[times - times[0]]
