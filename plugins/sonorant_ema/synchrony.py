"""Notices, before training, tracks that cannot belong to their audio.

A track need not cover all of its audio, so lengths alone prove nothing. The evidence is whether
the track moves with the sound (`correspondence.py`). Where there is too little speech to tell,
tracks are trusted unless their times are far from those of their audio.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording
from sonorant.errors import SonorantError
from sonorant.runtime.workspace import Workspace
from sonorant_ema.correspondence import (
    LAGS,
    NO_LAG,
    Correspondence,
    agreement,
    agreements,
    regression_of,
    sound_movements,
    track_movements,
)

# Articulators lead their sound by some tens of milliseconds, which is no fault.
_NATURAL_LAG = 0.1
# Chance does not reach the first z-score at one lag, nor the second at the best of all lags.
_SIGNIFICANT = 4.0
_CERTAIN = 6.0
# Any useful track has at least this squared canonical correlation in each of up to four components.
_WEAKEST = 0.08
# A recording fits poorly if its agreement is below this share of the usual.
_POOR = 0.35
_GOOD = 0.6
_USUAL_RATES = (100, 200, 250, 400, 500, 1250)
_RATE_REMEDY = "Correct the rate or the unit of the track's times."


def synchronous(
    recordings: Sequence[EmaRecording], faults: dict[str, str], workspace: Workspace
) -> list[EmaRecording]:
    """Return the prepared recordings whose tracks fit their audio, and add the rest to `faults`.

    A fault of the whole session is raised.
    """
    sounds = sound_movements(recordings, workspace)
    motions = track_movements([recording.track for recording in recordings])
    measured = Correspondence.of(sounds, motions)
    _refuse_wrong_rate(recordings, sounds, measured)
    _refuse_offset(recordings, measured)
    misfits = _misfits(recordings, sounds, motions, measured)
    if len(misfits) < len(recordings):
        _refuse_unrelated(sounds, motions, measured, len(misfits))
    faults |= misfits
    return [recording for recording in recordings if recording.id not in misfits]


def _misfits(
    recordings: Sequence[EmaRecording],
    sounds: list[Array],
    motions: list[Array],
    measured: Correspondence,
) -> dict[str, str]:
    """Return a message for each recording whose track does not fit its audio."""
    correlations, errors = agreements(sounds, motions)
    # The upper quartile is that of good recordings even if many are bad, so it can set those aside.
    unshifted = correlations[:, NO_LAG]
    upper = np.percentile(unshifted, 75)
    usual = float(np.median(unshifted[unshifted >= min(_POOR * upper, upper)]))
    can_judge = measured.z_scores[NO_LAG] > _SIGNIFICANT
    messages = {}
    for recording, by_lag, error in zip(recordings, correlations, errors, strict=True):
        if np.isnan(recording.track.values).all():
            messages[recording.id] = "Its track has no usable value. Check its coils and its unit."
        elif not can_judge:
            messages[recording.id] = _odd_times(recording)
        elif by_lag[NO_LAG] < max(_POOR * usual, 2 * error):
            messages[recording.id] = _odd_times(recording) or _disagreement(by_lag, usual, error)
    misfits = [n for n, recording in enumerate(recordings) if messages.get(recording.id)]
    if can_judge and misfits:
        # The other half of a swapped pair may fit by chance, but it fits the misfit's audio better.
        regression = regression_of(sounds, motions)
        for weak, misfit in product(np.flatnonzero(unshifted < _GOOD * usual).tolist(), misfits):
            fit = agreement(sounds[misfit], motions[weak], regression)
            if weak not in misfits and fit > max(_GOOD * usual, 4 * errors[misfit]):
                messages[recordings[weak].id] = (
                    f"Its track moves with the audio of {recordings[misfit].id}, and not with its "
                    "own. Check that they are paired rightly."
                )
    return {key: message for key, message in messages.items() if message}


def _refuse_wrong_rate(
    recordings: Sequence[EmaRecording], sounds: list[Array], measured: Correspondence
) -> None:
    """Raise if the tracks fit their audio far better when their times are rescaled."""
    ratio = float(
        np.median([recording.track.times[-1] / recording.seconds for recording in recordings])
    )
    if abs(np.log(ratio)) < 0.03:
        return
    mix_ups = {a / b for a, b in permutations(_USUAL_RATES, 2) if 0.8 < a / b / ratio < 1.25}
    strengths = {}
    for factor in sorted({ratio, *mix_ups}):
        tracks = (recording.track for recording in recordings)
        rescaled = [replace(t, rate=t.rate * factor, start=t.start / factor) for t in tracks]
        trial = Correspondence.of(sounds, track_movements(rescaled))
        if trial.z_scores[NO_LAG] > _CERTAIN:
            strengths[factor] = trial.strength[NO_LAG]
    if strengths and max(strengths.values()) > 1.5 * measured.strength.max():
        factor = max(strengths, key=lambda factor: strengths[factor])
        rate = recordings[0].track.rate
        raise SonorantError(
            f"The tracks last {ratio:.2g} times as long as their audio. That of {recordings[0].id} "
            f"has a rate of {rate:.4g} Hz, but fits at about {rate * factor:.3g} Hz. {_RATE_REMEDY}"
        )


def _refuse_offset(recordings: Sequence[EmaRecording], measured: Correspondence) -> None:
    best = int(np.argmax(measured.strength))
    is_clear = measured.strength[best] > 2 * measured.strength[NO_LAG]
    if abs(LAGS[best]) > _NATURAL_LAG and is_clear and measured.z_scores[best] > _CERTAIN:
        raise SonorantError(
            f"The tracks, such as that of {recordings[0].id}, run {_offset(LAGS[best])}"
        )


def _refuse_unrelated(
    sounds: list[Array], motions: list[Array], measured: Correspondence, misfits: int
) -> None:
    """Raise if the tracks fit other recordings' audio about as well as their own.

    That is also so with too little speech, so the fit must be surely weak, or many lengths odd.
    """
    strength, error = measured.strength[NO_LAG], measured.error[NO_LAG]
    is_weak = strength + 2 * error < _WEAKEST * min(motions[0].shape[1], 4)
    if not is_weak and misfits < max(3, len(sounds) / 4):
        return
    mismatched = 0.0
    if len(sounds) > 1:
        mismatched = Correspondence.of(sounds, motions[1:] + motions[:1]).strength[NO_LAG]
    if strength < mismatched + _SIGNIFICANT * error:
        raise SonorantError(
            "The tracks do not move with their audio, so nothing can be learnt from them. Check "
            "that each track is paired with its own recording, that both start at the same "
            "moment, and that the track's rate is right."
        )


def _odd_times(recording: EmaRecording) -> str:
    """Return a message if the track's times are far from those of its audio."""
    start, end = recording.track.times[[0, -1]]
    if 0 <= start <= recording.speech[0] and recording.speech[1] <= end <= recording.seconds:
        return ""  # Only silence lacks a track.
    ratio = (end - start) / recording.seconds
    times = f"Its track runs from {start:.3g} to {end:.3g} s, but its audio lasts"
    times += f" {recording.seconds:.3g} s, and the two are not seen to move together."
    if not 0.7 < ratio < 1.5:
        return f"{times} {_RATE_REMEDY} Check also that they belong to the same recording."
    if abs(start) > 0.25:
        return f"{times} Remove the offset, so that times count from the start of the audio."
    return ""


def _disagreement(by_lag: Array, usual: float, error: float) -> str:
    """Return a message if a recording's agreement is too far below the `usual` to be chance."""
    if by_lag[NO_LAG] > _POOR * usual or usual - by_lag[NO_LAG] < 3.5 * error:
        return ""
    best = int(np.argmax(by_lag))
    if abs(LAGS[best]) > _NATURAL_LAG and by_lag[best] > max(_GOOD * usual, 4 * error):
        return f"Its track runs {_offset(LAGS[best])}"
    return (
        "Its track does not move with its audio, as those of the other recordings do. "
        "Check that they are paired rightly, and check the track's start and rate."
    )


def _offset(lag: float) -> str:
    direction, remedy = ("late", "Subtract that from") if lag > 0 else ("early", "Add that to")
    return f"about {abs(lag):.2f} s {direction} against the audio. {remedy} the times in the track."
