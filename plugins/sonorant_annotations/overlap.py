"""Tells a tier that annotates another, as a translation does, from a second speaker's."""

import re
from contextlib import suppress

import numpy as np

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.tiers import Tier
from sonorant.errors import SonorantError
from sonorant.formats import audio

_WITHIN = 0.6  # Above this share of its time, the shorter tier lies within the longer.
_COVERING = 0.4  # A listener who puts in a word now and then covers less of the speaker's time.
_SAME_BOUNDARY = 0.005  # seconds
_OWN_SPEECH = 0.25  # of the speech in a stretch, which a channel with a speaker of its own has
_ABOUT_SPEECH = re.compile(r"\b(notes?|comments?|translations?|gloss(es)?)\b", re.IGNORECASE)


def annotate_same_speech(first: Tier, second: Tier, recording: Utterance) -> bool:
    shorter, longer = sorted((_spans(first), _spans(second)), key=lambda s: np.diff(s).sum())
    shared = _shared_seconds(shorter, longer)
    if shared <= _WITHIN * np.diff(shorter).sum():
        return False
    if first.dependent != second.dependent or _ABOUT_SPEECH.search(f"{first.name} {second.name}"):
        return True
    is_alike = shared > _COVERING * np.diff(longer).sum() or _shares_boundaries(shorter, longer)
    return is_alike and not _speak_at_once(recording, shorter)


def _spans(tier: Tier) -> Array:
    """Return the (intervals, 2) starts and ends, with overlaps trimmed so that they never fall."""
    times = [time for interval in tier.intervals for time in (interval.start, interval.end)]
    return np.maximum.accumulate(times).reshape(-1, 2)


def _shared_seconds(first: Array, second: Array) -> float:
    lengths = np.diff(second)[:, 0]
    # This is how much of the second tier has gone by at each of its starts and ends.
    elapsed = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()])
    return float(np.diff(np.interp(first, second.ravel(), elapsed.ravel())).sum())


def _shares_boundaries(shorter: Array, longer: Array) -> bool:
    before = np.searchsorted(longer.ravel(), shorter - _SAME_BOUNDARY)
    after = np.searchsorted(longer.ravel(), shorter + _SAME_BOUNDARY)
    return bool((after > before).all(axis=1).mean() > 0.5)


def _speak_at_once(recording: Utterance, spans: Array) -> bool:
    """Whether, in most of the spans, several channels each have speech of their own."""
    with suppress(SonorantError):  # Audio that cannot be read is named later.
        if recording.kind == "audio" and audio.audio_info(recording).channels > 1:
            activity = audio.channel_activity(recording)
            stretches = (activity.between(*span)[:, activity.channels] for span in spans.clip(0))
            voices = [(s.sum(axis=0) > _OWN_SPEECH * s.any(axis=1).sum()).sum() for s in stretches]
            return bool(np.median(voices) > 1)
    return False
