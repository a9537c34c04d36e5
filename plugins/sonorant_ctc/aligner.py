"""Forced alignment of a transcript with the outputs of a CTC network (Kürzinger and others, 2020).

A frame's gap is how far its aligned token lies below the network's best. Gaps give each word a
confidence, and the transcript a mismatch score. A long recording may skip text and speech.
"""

from collections.abc import Sequence

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START, word_spans
from sonorant.data.features import frames_in
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.phones import NOISE
from sonorant.data.transcript import Transcript, Unspoken
from sonorant_ctc.alphabet import BLANK, Alphabet
from sonorant_ctc.token_graph import beam_decoder, searched
from sonorant_ctc.transcript_graph import alignment_scores, noise_and_garbage, transcript_graph
from sonorant_ctc.transcripts import phone_segments, phones_of

_WEIGHTS = Weights(lm_weight=1.0)
_BEAM, _MAX_ACTIVE = 400.0, 1500
_WIDENINGS = (1, 4, 32)
_SKIPPING_SECONDS = (
    30.0  # A shorter recording keeps all its words, and is flagged if they are wrong.
)
_LEAST_UNTRANSCRIBED_SECONDS = 0.5
_MOST_GAP = 10.0  # One frame must not outweigh the rest.
_WINDOW_SECONDS = 2.0
_EVIDENCE_FRAMES = 10  # A window is scored as if it had this many more frames that fit.
_WRONG_GAP = 2.6  # Right transcripts of accented speech mostly stay under 2, and wrong ones pass 3.
_EVEN_GAP = 3.0  # A word with this mean gap is as likely wrong as right.
_CONFIDENCE_SLOPE = 1.5


def aligned(
    alphabet: Alphabet,
    scores: Array,
    words: Sequence[str],
    spellings: Sequence[Sequence[str]],
    shift: float,
) -> Transcript | None:
    """Return the times of `words` in (T, tokens) log probabilities, or None if they cannot fit."""
    if not len(scores):
        return None
    relative = alignment_scores(alphabet, scores)
    may_skip = len(scores) * shift > _SKIPPING_SECONDS
    path = _best_path(alphabet, relative, spellings, may_skip)
    if may_skip and not (path and (path.links["word"] >= 0).any()):
        path = _best_path(alphabet, relative, spellings, may_skip=False)
    if path is None:
        return None
    steps = np.column_stack([path.segments, path.links["word"]])[path.links["label"] >= 0]
    noise, garbage = noise_and_garbage(alphabet)
    positions, segments = _phones(alphabet, steps, noise)
    tokens = np.repeat(steps[:, LABEL], steps[:, END] - steps[:, START])
    gaps = np.where(tokens >= noise, 0, -relative[np.arange(len(tokens)), tokens])
    is_sound = relative[:, BLANK] < 0
    is_evidence = (is_sound | (tokens != BLANK)) & (tokens < noise)
    acoustic = scores.max(axis=1).sum(dtype=float) - gaps.sum(dtype=float)
    totals = _running_totals(gaps.clip(max=_MOST_GAP), is_evidence)
    mismatch, worst = _mismatch(totals, frames_in(_WINDOW_SECONDS, shift))
    spans = word_spans(segments)
    nbest = NBest(
        (tuple(words[n] for n in positions),),
        {"acoustic": np.array([acoustic]), "lm": np.zeros(1)},
        segments,
        np.array([0, len(segments)]),
    )
    return Transcript(
        nbest,
        _WEIGHTS,
        shift,
        _confidences(totals, spans),
        doubt=mismatch,
        doubt_at=worst * shift,
        reference_positions=tuple(positions) if len(positions) < len(words) else None,
        unspoken=_unspoken(words, positions, spans[:, 1] * shift),
        untranscribed=_untranscribed(np.flatnonzero((tokens == garbage) & is_sound), spans, shift),
    )


def _best_path(
    alphabet: Alphabet, scores: Array, spellings: Sequence[Sequence[str]], may_skip: bool
) -> Lattice | None:
    """With no lattice beam, the search's lattice is its one best path."""
    graph = transcript_graph(alphabet, spellings, may_skip)
    for widening in _WIDENINGS:
        decoder = beam_decoder(widening * _BEAM, 0.0, widening * _MAX_ACTIVE)
        if path := searched(decoder, graph, _WEIGHTS, scores):
            return path
    return None


def _phones(alphabet: Alphabet, steps: Array, noise: int) -> tuple[list[int], Array]:
    """From rows of token, start, end and word, return the spoken words' places and the segments."""
    spoken = steps[steps[:, -1] >= 0]
    # A run of noise within one word is one phone.
    is_noise = spoken[:, LABEL] == noise
    continues = is_noise[1:] & is_noise[:-1] & (np.diff(spoken[:, -1]) == 0)
    tokens = spoken[np.append(True, ~continues)]
    tokens[:, END] = spoken[np.append(~continues, True), END]
    positions, first = np.unique(tokens[:, -1], return_index=True)
    segments = phone_segments(
        np.ascontiguousarray(tokens[:, :-1], np.int32),
        np.append(first, len(tokens)),
        np.arange(len(first), dtype=np.int32),
        np.append(phones_of(alphabet)[1], NOISE),
        steps[-1, END],
    )
    return positions.tolist(), segments


def _running_totals(gaps: Array, is_evidence: Array) -> Array:
    """Return, before each of T + 1 boundaries, the sum of the gaps and the frames that count."""
    return np.vstack([[0, 0], np.column_stack([gaps, is_evidence]).cumsum(axis=0, dtype=float)])


def _mismatch(totals: Array, window: int) -> tuple[float, int]:
    """Return the worst window's mean gap, scaled so that a wrong one passes 1, and its start."""
    window = min(window, len(totals) - 1)
    gaps, counts = (totals[window:] - totals[:-window]).T
    mismatches = gaps / (counts + _EVIDENCE_FRAMES) / _WRONG_GAP
    return float(mismatches.max()), int(mismatches.argmax())


def _confidences(totals: Array, spans: Array) -> Array:
    """A word that is only noise has no frames that count, and so an even chance."""
    gaps, counts = (totals[spans[:, 1]] - totals[spans[:, 0]]).T
    means = np.where(counts > 0, gaps / counts.clip(1), _EVEN_GAP)
    return 1 / (1 + np.exp(_CONFIDENCE_SLOPE * (means - _EVEN_GAP)))


def _unspoken(words: Sequence[str], positions: Sequence[int], ends: Array) -> tuple[Unspoken, ...]:
    """Each run of skipped words stands where the word before it ends."""
    runs = zip([-1, *positions], [*positions, len(words)], [0.0, *ends.tolist()], strict=True)
    return tuple(
        Unspoken(before + 1, tuple(words[before + 1 : after]), time)
        for before, after, time in runs
        if after > before + 1
    )


def _untranscribed(frames: Array, spans: Array, shift: float) -> tuple[tuple[float, float], ...]:
    """Return the stretch that the garbage `frames` cover in each pause, if it is long enough."""
    pauses = np.searchsorted(spans[:, 0], frames)
    groups = np.split(frames, np.flatnonzero(np.diff(pauses)) + 1) if len(frames) else []
    stretches = ((float(group[0] * shift), float((group[-1] + 1) * shift)) for group in groups)
    return tuple((a, b) for a, b in stretches if b - a >= _LEAST_UNTRANSCRIBED_SECONDS)
