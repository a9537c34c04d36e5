"""Makes recordings fit to learn from: mends their tracks, finds their speech, and divides them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Phone, Track
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Table
from sonorant.formats.audio import resample
from sonorant_ema.filters import bridged

_SILENCES = {"sil", "breath", "sp", "pau", "h#", "#", "_"}
_HIGHEST_RATE = 16_000
_BRIDGED_SECONDS = 0.1
# A coil that is this many robust standard deviations from its median must have come loose.
_STRAY = 10.0
_OTHER_UNIT = 4.0
_PIECE_SECONDS = 8.0
# A session is cut into at least this many pieces, so that some can be held out.
_FEWEST_PIECES = 5


@dataclass(frozen=True)
class Preparation:
    """The audio rate to work at, and each channel's robust centre and deviation in mm."""

    rate: int
    channels: tuple[str, ...]
    centres: Array
    spreads: Array

    @classmethod
    def of(cls, training: Sequence[EmaRecording]) -> "Preparation":
        values = np.vstack([recording.track.values for recording in training])
        centres, spreads = np.array([_centre_and_spread(column) for column in values.T]).T
        if not spreads.any():
            raise SonorantError(
                "No channel ever moves. Check the tracks and the choice of sensors."
            )
        rate = min(_HIGHEST_RATE, *(recording.rate for recording in training))
        return cls(rate, training[0].track.channels, centres, spreads)

    def apply(self, recording: EmaRecording) -> EmaRecording:
        """Resample the audio, find its speech, and mend the track.

        Stray values become gaps, short gaps are bridged, and channels that never move are dropped.
        """
        values = recording.track.values
        track = replace(recording.track, values=np.where(self._stray(values), np.nan, values))
        moving = [self.channels[n] for n in np.flatnonzero(self.spreads)]
        track = bridged(track, _BRIDGED_SECONDS).with_channels(moving)
        samples = resample(recording.samples, recording.rate, self.rate, recording.id)
        recording = replace(recording, samples=samples, rate=self.rate, track=track)
        return replace(recording, speech=_speech(recording))

    def report(self, before: Sequence[EmaRecording], after: Sequence[EmaRecording]) -> Table:
        """Describe each channel, given the recordings before and after `apply`."""
        values = np.vstack([recording.track.values for recording in before])
        missing = (100 * np.isnan(values).mean(axis=0)).tolist()
        stray = (100 * self._stray(values).mean(axis=0)).tolist()
        ranges = np.ptp(trend(after, after), axis=0).tolist()
        drift = dict(zip(after[0].track.channels, ranges, strict=True))
        rows = [
            [name, missing[n], stray[n], drift.get(name, "left out")]
            for n, name in enumerate(self.channels)
        ]
        return Table(["channel", "% missing", "% stray", "drift, mm"], rows)

    def _stray(self, values: Array) -> Array:
        return np.abs(values - self.centres) > _STRAY * self.spreads


def in_one_unit(recordings: Sequence[EmaRecording], faults: dict[str, str]) -> list[EmaRecording]:
    """Leave out, and add to `faults`, each recording whose track is in another unit than most.

    Both its positions and its movements are then several times larger, or smaller, than usual.
    """
    tracks = [np.ma.masked_invalid(recording.track.values) for recording in recordings]
    positions = np.ma.vstack([abs(values).mean(axis=0) for values in tracks])
    movements = np.ma.vstack([values.std(axis=0) for values in tracks])
    ratios = [
        np.ma.median(sizes / np.ma.median(sizes, axis=0), axis=1).filled(1)
        for sizes in (positions, movements)
    ]
    for recording, position, movement in zip(recordings, *ratios, strict=True):
        if min(position, movement) > _OTHER_UNIT or max(position, movement) < 1 / _OTHER_UNIT:
            faults[recording.id] = (
                f"Its track's values are about {position:.2g} times those of the other recordings. "
                "Give them in the same unit, or name theirs in the header, as in `tt_x (cm)`."
            )
    return [recording for recording in recordings if recording.id not in faults]


def track_rate(recordings: Sequence[EmaRecording]) -> float:
    """Return the usual rate of the tracks in Hz."""
    return round(float(np.median([recording.track.rate for recording in recordings])), 1)


def in_pieces(recordings: Sequence[EmaRecording]) -> list[EmaRecording]:
    """Cut long recordings into pieces of a few seconds. Leave out any without a measured value."""
    seconds = sum(recording.seconds for recording in recordings)
    size = min(_PIECE_SECONDS, max(seconds / (2 * _FEWEST_PIECES), 0.4))
    pieces = []
    for recording in recordings:
        count = round(recording.seconds / size) if recording.seconds > 2 * size else 1
        edges = np.linspace(0, len(recording.samples), count + 1).astype(int)
        pieces += [_piece(recording, *pair) for pair in pairwise(edges.tolist())]
    usable = [p for p in pieces if p.seconds > 0.1 and np.isfinite(p.spoken_values).any()]
    if len(usable) < _FEWEST_PIECES:
        raise SonorantError(
            "Training needs at least a few seconds of speech with tracks. Add more."
        )
    return [replace(piece, position=n) for n, piece in enumerate(usable)]


def trend(
    recordings: Sequence[EmaRecording], training: Sequence[EmaRecording], width: float = 7.0
) -> Array:
    """Return the (recordings, C) slow change in the `training` recordings' means, about zero.

    It is a Gaussian average over neighbours in the session, with a deviation of `width` recordings.
    Richmond (2002) describes this drift, which comes from the speaker and from the coils.
    """
    means = np.ma.vstack([np.ma.masked_invalid(r.spoken_values).mean(axis=0) for r in training])
    offsets = (means - means.mean(axis=0)).filled(0)
    measured = ~np.ma.getmaskarray(means)
    positions = np.array([recording.position for recording in training])
    weights = (np.exp(-0.5 * ((positions - r.position) / width) ** 2) for r in recordings)
    return np.array([w @ offsets / (w @ measured + 1e-6) for w in weights])


def without_trend(
    recordings: Sequence[EmaRecording], training: Sequence[EmaRecording], width: float = 7.0
) -> list[EmaRecording]:
    """Subtract the `trend` of the `training` recordings from each track."""
    return [
        replace(recording, track=replace(recording.track, values=recording.track.values - offset))
        for recording, offset in zip(recordings, trend(recordings, training, width), strict=True)
    ]


def _centre_and_spread(column: Array) -> tuple[float, float]:
    """Return a centre and a standard deviation that a loose coil does not move."""
    measured = column[np.isfinite(column)]
    if not len(measured) or not np.ptp(measured):
        return (measured[0] if len(measured) else 0.0), 0.0
    low, centre, high = np.percentile(measured, [10, 50, 90])
    return centre, (high - low) / 2.56 or measured.std()


def _speech(recording: EmaRecording) -> tuple[float, float]:
    """Return when speech starts and ends, from the labels or, without them, from the level."""
    if spoken := [phone for phone in recording.phones if phone.name.lower() not in _SILENCES]:
        return spoken[0].start, min(spoken[-1].end, recording.seconds)
    size = recording.rate // 50
    frames = np.pad(recording.samples, (0, -len(recording.samples) % size)).reshape(-1, size)
    levels = np.log(frames.var(axis=1) + 1)
    floor, peak = np.percentile(levels, [5, 95])
    loud = np.convolve(levels >= floor + 0.3 * (peak - floor), np.ones(3), "same") > 1
    first, last = np.flatnonzero(loud)[[0, -1]] if loud.any() else (0, len(loud))
    start = (first - 1) * size / recording.rate
    end = (last + 2) * size / recording.rate
    return max(start, 0), min(end, recording.seconds)


def _piece(recording: EmaRecording, first: int, last: int) -> EmaRecording:
    """Return the part between two samples, with its times counted from the first."""
    start, end = first / recording.rate, last / recording.rate
    whole = recording.track
    rows = slice(*np.searchsorted(whole.times, [start, end]))
    offset = whole.start + rows.start / whole.rate - start
    inside = (phone for phone in recording.phones if phone.end > start and phone.start < end)
    return replace(
        recording,
        samples=recording.samples[first:last],
        track=Track(whole.values[rows], whole.channels, whole.rate, offset),
        phones=tuple(Phone(p.name, p.start - start, p.end - start) for p in inside),
        speech=(recording.speech[0] - start, recording.speech[1] - start),
    )
