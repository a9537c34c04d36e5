"""Lattice-free maximum mutual information (Povey et al., Interspeech 2016).

MMI raises the score of the right path through a chunk of speech against that of all paths. Its
gradient for a frame's pdf is the difference of two posteriors, each from a forward-backward pass:

- The numerator follows the alignment's pdfs, but lets each boundary move by a few frames. So the
  network realigns its own targets at every step.
- The denominator allows any path that a bigram of pdfs allows, as in Xiong et al. (2016). Tied
  triphone states know their neighbours, so this stands in for Kaldi's n-gram of phones.

Both work on likelihoods and not their logs, which are rescaled at each frame.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.numerics import add_rows, fast_exp, kernel

_LEAK = np.float32(1e-5)  # A path may jump anywhere with this probability, so that none dies out.
_LEAST_LOG = np.float32(-20.0)  # below the frame's best score; lower would make subnormal numbers


class Bigram(NamedTuple):
    """The probability of each frame's pdf, given the last frame's. `occupancy` (P,) sums to 1.

    Arc n leads from `sources[n]` to `targets[n]`. `staying` (P,) has the self-loops again.
    """

    sources: Array
    targets: Array
    probabilities: Array
    occupancy: Array
    staying: Array

    @classmethod
    def of(cls, pairs: Array, counts: Array, pdf_count: int) -> "Bigram":
        """Estimate it from the (N,) counts of sorted pairs, each as source × P + target."""
        sources, targets = np.divmod(pairs, pdf_count)
        totals = np.bincount(sources, counts, pdf_count)
        probabilities = (counts / totals[sources]).astype(np.float32)
        staying = np.full(pdf_count, 0.01, np.float32)
        staying[sources[sources == targets]] = probabilities[sources == targets]
        occupancy = ((totals + 1) / (totals + 1).sum()).astype(np.float32)
        return cls(sources.astype("u4"), targets.astype("u4"), probabilities, occupancy, staying)


@dataclass
class Mmi:
    """The criterion. Scores are `scale` times the logits less the log of the bigram's occupancy.

    `boost` lowers the right path's scores in the denominator, which asks for a margin (Povey et
    al., ICASSP 2008). `smoothing` is the share of cross entropy, which guards against overfitting.
    """

    bigram: Bigram
    scale: float
    boost: float
    smoothing: float
    tolerance: int
    _space: Array | None = None  # Asking the system for it afresh takes as long as the work.

    def to_gradient(self, logits: Array, pdfs: Array) -> float:
        """Replace the (P, T, B) logits of B chunks by their gradient, given (T, B) aligned pdfs.

        Return the share of the denominator's posteriors that lies on pdfs outside the numerator.
        """
        bigram, (pdf_count, frame_count, chunk_count) = self.bigram, logits.shape
        if self._space is None:
            self._space = np.empty((2, frame_count, pdf_count, chunk_count), np.float32)
        likelihoods, rivals = self._space
        log_priors = np.log(bigram.occupancy)
        for t in range(frame_count):
            _exponentials(logits, t, log_priors, np.float32(self.scale), likelihoods[t])
        times, right_pdfs, chunks, right = self._right_paths(likelihoods, pdfs)
        np.multiply.at(likelihoods, (times, right_pdfs, chunks), np.exp(-self.boost * right))
        denominator(bigram, likelihoods, rivals)
        _blend_softmax(logits, rivals, np.float32(self.smoothing))
        np.subtract.at(logits, (right_pdfs, times, chunks), right)
        return 1 - float(rivals[times, right_pdfs, chunks].sum()) / pdfs.size

    def _right_paths(self, likelihoods: Array, pdfs: Array) -> tuple[Array, Array, Array, Array]:
        """Return the frame, pdf, chunk and value of each of the numerator's posteriors."""
        paths = [
            numerator(self.bigram.staying, likelihoods[:, :, b], aligned.copy(), self.tolerance)
            for b, aligned in enumerate(pdfs.T)
        ]
        near_pdfs, posteriors = (np.stack(parts, axis=-1) for parts in zip(*paths, strict=True))
        kept = times, _, chunks = np.nonzero(posteriors)
        return times, near_pdfs[kept], chunks, posteriors[kept].astype(np.float32)


@kernel
def _exponentials(logits: Array, t: int, offsets: Array, scale: np.float32, results: Array) -> None:
    """Fill (P, B) `results` with exp(`scale` × (logit - offset)) of frame t, over its highest."""
    pdf_count, chunk_count = results.shape
    best = np.full(chunk_count, -np.inf, np.float32)
    for pdf in range(pdf_count):
        offset = offsets[pdf]
        for b in range(chunk_count):
            results[pdf, b] = score = scale * (logits[pdf, t, b] - offset)
            best[b] = max(best[b], score)
    for pdf in range(pdf_count):
        for b in range(chunk_count):
            results[pdf, b] = fast_exp(max(results[pdf, b] - best[b], _LEAST_LOG))


@kernel
def _blend_softmax(logits: Array, posteriors: Array, share: np.float32) -> None:
    """Replace (P, T, B) logits by a `share` of their softmax, and the rest of (T, P, B) others."""
    pdf_count, frame_count, chunk_count = logits.shape
    softmax, offsets = np.empty_like(posteriors[0]), np.zeros(pdf_count, np.float32)
    for t in range(frame_count):
        _exponentials(logits, t, offsets, np.float32(1), softmax)
        _normalise(softmax)
        for pdf in range(pdf_count):
            for b in range(chunk_count):
                other = posteriors[t, pdf, b]
                logits[pdf, t, b] = other + share * (softmax[pdf, b] - other)


@kernel
def denominator(bigram: Bigram, likelihoods: Array, posteriors: Array) -> None:
    """Fill in the (T, P, B) posteriors of all paths, given the (T, P, B) likelihoods of B chunks.

    The chunks lie on the last axis, so that each arc is one vector operation.
    """
    frame_count, pdf_count, chunk_count = likelihoods.shape
    leaks = np.outer(_LEAK * bigram.occupancy, np.ones(chunk_count, np.float32))
    forward = posteriors
    for t in range(frame_count):
        # In the first frame, only the leak arrives. So a chunk may start in any pdf.
        _copy(leaks, forward[t])
        if t:
            add_rows(
                forward[t], bigram.targets, forward[t - 1], bigram.sources, bigram.probabilities
            )
        _multiply(forward[t], likelihoods[t])
        _normalise(forward[t])
    backward, following = np.ones_like(leaks), np.empty_like(leaks)
    for t in range(frame_count - 1, -1, -1):
        _multiply(posteriors[t], backward)
        _normalise(posteriors[t])
        following, backward = backward, following
        _multiply(following, likelihoods[t])
        _normalise(following)
        leaked = _LEAK * _column_sums(following, bigram.occupancy)
        for pdf in range(pdf_count):
            for b in range(chunk_count):
                backward[pdf, b] = leaked[b]
        add_rows(backward, bigram.sources, following, bigram.targets, bigram.probabilities)


@kernel
def _copy(source: Array, target: Array) -> None:
    for n in range(source.size):
        target.flat[n] = source.flat[n]


@kernel
def _multiply(values: Array, factors: Array) -> None:
    for n in range(values.size):
        values.flat[n] *= factors.flat[n]


@kernel
def _column_sums(values: Array, weights: Array) -> Array:
    totals = np.zeros(values.shape[1], np.float32)
    for pdf in range(len(values)):
        weight = weights[pdf]
        for b in range(values.shape[1]):
            totals[b] += weight * values[pdf, b]
    return totals


@kernel
def _normalise(values: Array) -> None:
    """Scale each column of (P, B) values to a sum of 1."""
    scales = np.float32(1) / _column_sums(values, np.ones(len(values), np.float32))
    for pdf in range(len(values)):
        for b in range(values.shape[1]):
            values[pdf, b] *= scales[b]


@kernel
def numerator(
    staying: Array, likelihoods: Array, pdfs: Array, tolerance: int
) -> tuple[Array, Array]:
    """Return the posteriors of one chunk's paths that stay near its (T,) aligned `pdfs`.

    `likelihoods` is (T, P). A path takes the alignment's runs of equal pdfs in order, and is never
    more than `tolerance` frames from the run that it is in. So a frame can be in at most
    W = 2 × `tolerance` + 1 runs: the result is their (T, W) pdfs, and their (T, W) posteriors.
    """
    frame_count, width = len(pdfs), 2 * tolerance + 1
    is_start = np.append(np.ones(1, np.bool_), pdfs[1:] != pdfs[:-1])
    run_of_frame, run_pdfs = np.cumsum(is_start) - 1, pdfs[is_start]
    # A spare column of zeros stands for the run before the first, and the one after the last.
    emissions = np.zeros((frame_count, len(run_pdfs) + 1))
    forward, backward = np.zeros_like(emissions), np.zeros_like(emissions)
    for t in range(frame_count):
        for run in _runs_near(run_of_frame, t, tolerance):
            emissions[t, run] = likelihoods[t, run_pdfs[run]]
            arriving = forward[t - 1, run] * staying[run_pdfs[run]] + forward[t - 1, run - 1]
            forward[t, run] = emissions[t, run] * (arriving if t else 1.0)
        forward[t] /= forward[t].sum()
    near_pdfs, posteriors = np.zeros((frame_count, width), np.int64), np.zeros((frame_count, width))
    for t in range(frame_count - 1, -1, -1):
        for n, run in enumerate(_runs_near(run_of_frame, t, tolerance)):
            leaving = 1.0
            if t + 1 < frame_count:
                leaving = backward[t + 1, run] * staying[run_pdfs[run]] + backward[t + 1, run + 1]
            backward[t, run] = emissions[t, run] * leaving
            near_pdfs[t, n], posteriors[t, n] = run_pdfs[run], forward[t, run] * leaving
        backward[t] /= backward[t].sum()
        posteriors[t] /= posteriors[t].sum()
    return near_pdfs, posteriors


@kernel
def _runs_near(run_of_frame: Array, t: int, tolerance: int) -> range:
    last = run_of_frame[min(t + tolerance, len(run_of_frame) - 1)]
    return range(run_of_frame[max(t - tolerance, 0)], last + 1)
