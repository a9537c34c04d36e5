"""Finds the gaps between a recording and its transcript: words without speech, and the reverse.

Wherever anchors are missing, `skipping.py` proposes gaps, and this module judges them. In noise, or
with a poor model, even the right words fit badly. So the anchors nearby set the standard: they show
how well right words fit here, and the same words backwards show how well wrong ones do.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.levels import lacks_speech
from sonorant_systems.anchors import Anchors
from sonorant_systems.passage import Passage
from sonorant_systems.skipping import log_likelihood, skipping_path

_MARGIN = 3  # This many anchors on each side are searched again.
_NEARBY_ANCHORS = 30  # on each side
_LEAST_WORDS = 4  # Fewer unspoken words are aligned, and get a low confidence.
_LEAST_SECONDS = 1.0  # of untranscribed speech
_LEAST_REPLACED_WORDS = 8  # Fewer may only be badly pronounced.
_SECONDS_PER_PHONE = 0.045, 0.25  # Speech is no faster and no slower.
_UNKNOWN_PHONES = 6
_FILLER_SHARE = 0.55  # of the way from the fit of right words to that of wrong ones
_ADVANTAGE_SHARE = 0.15  # Words that show this much of the anchors' advantage were spoken.
_LEAST_EVIDENCE = 4000.0  # that advantage summed over frames; with less, the test is unreliable
_RETRY_COST = 2.5
_WORD_SECONDS = 0.15  # of a short one
_LONG_PAUSE_SECONDS = 3.0
_KEPT_PAUSE_SECONDS = 0.25  # at each end of a long pause


class Gap(NamedTuple):
    """Leave out the `words`, by position, and the `frames`. Either range may be empty.

    `has_speech` is false if the frames are only silence or steady noise.
    """

    words: range
    frames: range
    has_speech: bool = False


class _Standard(NamedTuple):
    """How far in log likelihood a frame's filler lies below its likeliest pdf, and wrong words
    below right ones. The defaults serve where there are no anchors to measure by.
    """

    filler_cost: float = 7.0
    advantage: float = 2.0


def find_gaps(passage: Passage, anchors: Anchors | None = None) -> list[Gap]:
    """Return the gaps in order. Without anchors, the whole passage is searched."""
    if anchors is None:
        frames = passage.transformed(passage.frames)
        return list(_gaps_within(passage, range(len(passage.words)), 0, frames, _Standard()))
    gaps: list[Gap] = []
    for first, last in _doubtful_regions(passage, anchors):
        is_start, is_end = first < 0, last >= len(anchors.positions)
        words = range(
            0 if is_start else anchors.positions[first],
            len(passage.words) if is_end else anchors.positions[last] + 1,
        )
        start = 0 if is_start else anchors.spans[first, 0]
        end = len(passage.frames) if is_end else anchors.spans[last, 1]
        speech, spoken = _anchored_speech(passage, anchors, first, last)
        frames = _normalised(passage, passage.frames[start:end], speech)
        gaps += _gaps_within(passage, words, start, frames, _standard(passage, speech, spoken))
    return gaps


def _doubtful_regions(passage: Passage, anchors: Anchors) -> list[tuple[int, int]]:
    """Return the first and last anchor around each place that could hold a gap.

    Numbers beyond the anchors stand for the ends of the passage.
    """
    words = np.diff(anchors.positions, prepend=-1, append=len(passage.words)) - 1
    recognised = np.diff(anchors.hypothesis_positions, prepend=-1) - 1
    frames = np.append(anchors.spans[:, 0], len(passage.frames)) - np.append(0, anchors.spans[:, 1])
    is_doubtful = words >= _LEAST_REPLACED_WORDS
    is_doubtful |= frames >= passage.frames_in(_LONG_PAUSE_SECONDS)
    is_doubtful[:-1] |= np.abs(words[:-1] - recognised) >= _LEAST_WORDS - 1
    is_doubtful[-1] = True
    regions: list[tuple[int, int]] = []
    for after in np.flatnonzero(is_doubtful).tolist():
        first = after - _MARGIN
        if regions and first <= regions[-1][1]:
            first = regions[-1][1] + 1
            if first >= after:
                first, _ = regions.pop()
        regions.append((first, after + _MARGIN - 1))
    return regions


def _anchored_speech(
    passage: Passage, anchors: Anchors, first: int, last: int
) -> tuple[Array, Array]:
    """Return the frames and words of the anchors around a region, with their short pauses."""
    nearby = slice(max(first - _NEARBY_ANCHORS, 0), last + _NEARBY_ANCHORS)
    positions, (starts, ends) = anchors.positions[nearby], anchors.spans[nearby].T
    pauses = np.minimum(starts[1:] - ends[:-1], passage.frames_in(_KEPT_PAUSE_SECONDS))
    ends = ends + np.append(np.where(np.diff(positions) == 1, pauses, 0), 0)
    parts = [passage.frames[start:end] for start, end in zip(starts, ends, strict=True)]
    return np.concatenate(parts), passage.words[positions]


def _normalised(passage: Passage, frames: Array, speech: Array) -> Array:
    """Transform `frames` with the mean of `speech`. Their own may be that of music or silence."""
    together = passage.transformed(np.concatenate([speech, frames]))
    offset = passage.transformed(speech).mean(axis=0) - together[: len(speech)].mean(axis=0)
    return together[len(speech) :] + offset


def _standard(passage: Passage, speech: Array, words: Array) -> _Standard:
    frames, model = passage.transformed(speech), passage.model
    best = model.log_scores(frames, np.arange(model.tree.state_count)).max(axis=1).mean()
    right, wrong = (log_likelihood(passage, w, frames) / len(frames) for w in (words, words[::-1]))
    advantage = right - wrong
    return _Standard(best - right + _FILLER_SHARE * advantage, advantage)


def _gaps_within(
    passage: Passage,
    words: range,
    start: int,
    frames: Array,
    standard: _Standard,
    may_retry: bool = True,
) -> Iterator[Gap]:
    """Yield the gaps between some `words` and the transformed `frames` from frame `start` on."""
    positions, spans = skipping_path(passage, words, frames, *standard)
    is_filler = positions < 0
    # A word that takes no time stands at each end, so that every gap lies between two words.
    positions = np.concatenate([[words.start - 1], positions, [words.stop]])
    spans = start + np.vstack([[0, 0], spans, [len(frames), len(frames)]])
    for before, after in pairwise(np.flatnonzero(np.concatenate([[True], ~is_filler, [True]]))):
        skipped = range(positions[before] + 1, positions[after])
        between = range(spans[before, 1], spans[after, 0])
        fillers = spans[before + 1 : after]
        around = frames[between.start - start : between.stop - start]
        if skipped and _could_fill(passage, skipped, between, fillers):
            if _were_spoken(passage, skipped, between, around, standard):
                continue
        elif skipped and may_retry and np.diff(fillers).sum() * passage.shift > _WORD_SECONDS:
            # Once a gap is open, the filler takes the hard words beside it at no further cost.
            dearer = standard._replace(filler_cost=standard.filler_cost + _RETRY_COST)
            yield from _gaps_within(passage, skipped, between.start, around, dearer, False)
            continue
        if gap := _gap(passage, skipped, between, fillers):
            yield gap


def _gap(passage: Passage, skipped: range, between: range, fillers: Array) -> Gap | None:
    """Return any gap that counts in the frames between two words, which hold (F, 2) `fillers`."""
    if np.diff(fillers).sum() * passage.shift >= _LEAST_SECONDS:
        sound = range(fillers[0, 0], fillers[-1, 1])
        if _has_speech(passage, sound):
            return Gap(skipped, sound, has_speech=True)
    if len(between) >= passage.frames_in(_LONG_PAUSE_SECONDS):
        kept = passage.frames_in(_KEPT_PAUSE_SECONDS)
        return Gap(skipped, between[kept:-kept]) if not 0 < len(skipped) < _LEAST_WORDS else None
    return Gap(skipped, between[:0]) if len(skipped) >= _LEAST_WORDS else None


def _has_speech(passage: Passage, sound: range) -> bool:
    """Judge each second, since the first and last of a silence change as speech does."""
    count = max(len(sound) // passage.frames_in(1.0), 1)
    seconds = np.array_split(passage.frames[sound.start : sound.stop], count)
    return sum(not lacks_speech(second, passage.shift) for second in seconds) >= min(count / 2, 3)


def _could_fill(passage: Passage, skipped: range, between: range, fillers: Array) -> bool:
    """Whether the `skipped` words fit `between` their neighbours, and could cover the `fillers`."""
    lexicon, words = passage.lexicon, passage.words[skipped]
    variants = lexicon.first_variant[words]
    lengths = lexicon.first_label[variants + 1] - lexicon.first_label[variants]
    phones = np.where(words == 0, _UNKNOWN_PHONES, lengths).sum()
    fastest, slowest = _SECONDS_PER_PHONE
    seconds = np.diff(fillers).sum() * passage.shift
    has_room = fastest * phones <= len(between) * passage.shift
    return bool(has_room and seconds <= slowest * phones + _LEAST_SECONDS)


def _were_spoken(
    passage: Passage, skipped: range, between: range, frames: Array, standard: _Standard
) -> bool:
    """Whether words that lost to the filler in these `frames` are only hard to recognise."""
    words = passage.words[skipped]
    is_little = np.count_nonzero(words) < _LEAST_REPLACED_WORDS
    is_little |= standard.advantage * len(frames) < _LEAST_EVIDENCE
    if is_little and _has_speech(passage, between):
        return True
    forwards, backwards = (log_likelihood(passage, w, frames) for w in (words, words[::-1]))
    return forwards - backwards >= _ADVANTAGE_SHARE * standard.advantage * len(frames)
