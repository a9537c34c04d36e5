"""Makes takes fit to learn from: finds their speech, mends their tracks, and divides them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Phone, Track
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Table
from sonorant.formats.audio import resample

SILENCES = {"sil", "breath", "sp", "pau", "h#", "#", "_"}
HIGHEST_RATE = 16_000
NOISE_HZ = 20.0  # articulators move more slowly, so what is above this is the coils' noise
_BRIDGED_SECONDS = 0.1
_STRAY = 10.0  # robust standard deviations from the median, past which a coil must be loose
_PIECE_SECONDS = 8.0
_FEWEST = 5  # takes that a session is cut into, so that some can be held out


def prepared(
    takes: Sequence[EmaRecording], known: Sequence[EmaRecording]
) -> tuple[list[EmaRecording], Table]:
    """Return the takes at one rate and mended, and a report on each channel.

    Every statistic is that of the `known` takes. A channel that never moves in them is left out.
    """
    rate = min(HIGHEST_RATE, *(take.rate for take in known))
    values, names = np.vstack([take.track.values for take in known]), known[0].track.channels
    centres, spreads = np.array([_robust(column) for column in values.T]).T
    kept = [name for name, spread in zip(names, spreads, strict=True) if spread > 0]
    if not kept:
        raise SonorantError("No channel ever moves. Check the tracks and the choice of sensors.")

    def mended(take: EmaRecording) -> EmaRecording:
        stray = np.abs(take.track.values - centres) > _STRAY * spreads
        track = replace(take.track, values=np.where(stray, np.nan, take.track.values))
        track = track.bridged(_BRIDGED_SECONDS).with_channels(kept)
        samples = resample(take.samples, take.rate, rate, take.id)
        take = replace(take, samples=samples, rate=rate, track=track)
        return replace(take, speech=_speech(take))

    good = [mended(take) for take in takes]
    shares = np.isnan(values), np.abs(values - centres) > _STRAY * spreads
    drift = dict(zip(kept, np.ptp(trend(good, good), axis=0).tolist(), strict=True))
    rows = [
        [name, *(100 * float(share[:, n].mean()) for share in shares), drift.get(name, "left out")]
        for n, name in enumerate(names)
    ]
    return good, Table(["channel", "% missing", "% stray", "drift, mm"], rows)


def in_pieces(takes: Sequence[EmaRecording]) -> list[EmaRecording]:
    """Cut long takes into pieces of a few seconds. Leave out any without a measured value."""
    size = min(_PIECE_SECONDS, max(sum(take.seconds for take in takes) / (2 * _FEWEST), 0.4))
    pieces = []
    for take in takes:
        count = round(take.seconds / size) if take.seconds > 2 * size else 1
        edges = np.linspace(0, len(take.samples), count + 1).astype(int)
        pieces += [_piece(take, *pair) for pair in pairwise(edges.tolist())]
    usable = [p for p in pieces if p.seconds > 0.1 and np.isfinite(p.spoken_values).any()]
    if len(usable) < _FEWEST:
        raise SonorantError(
            "Training needs at least a few seconds of speech with tracks. Add more."
        )
    return [replace(piece, position=n) for n, piece in enumerate(usable)]


def trend(
    known: Sequence[EmaRecording], takes: Sequence[EmaRecording], width: float = 7.0
) -> Array:
    """Return the (takes, C) slow change in the means of the `known` takes, about their own mean.

    It is a Gaussian average over neighbours in the session, with a deviation of `width` takes.
    """
    means = np.ma.vstack([np.ma.masked_invalid(take.spoken_values).mean(axis=0) for take in known])
    offsets, measured = (means - means.mean(axis=0)).filled(0), ~np.ma.getmaskarray(means)
    places = np.array([take.position for take in known])
    weights = (np.exp(-0.5 * ((places - take.position) / width) ** 2) for take in takes)
    return np.array([w @ offsets / (w @ measured + 1e-6) for w in weights])


def without_trend(
    known: Sequence[EmaRecording], takes: Sequence[EmaRecording]
) -> list[EmaRecording]:
    return [
        replace(take, track=replace(take.track, values=take.track.values - offset))
        for take, offset in zip(takes, trend(known, takes), strict=True)
    ]


def _robust(column: Array) -> tuple[float, float]:
    """Return a centre and a deviation that a loose coil does not move."""
    known = column[np.isfinite(column)]
    low, centre, high = np.percentile(known, [10, 50, 90]) if len(known) else (0, 0, 0)
    return centre, (high - low) / 2.56 or (known.std() if len(known) and np.ptp(known) else 0)


def _speech(take: EmaRecording) -> tuple[float, float]:
    """Find the silences at the ends from the labels or, without them, from the level."""
    if spoken := [phone for phone in take.phones if phone.name.lower() not in SILENCES]:
        return spoken[0].start, min(spoken[-1].end, take.seconds)
    size = take.rate // 50
    frames = np.pad(take.samples, (0, -len(take.samples) % size)).reshape(-1, size)
    levels = np.log(frames.var(axis=1) + 1)
    floor, peak = np.percentile(levels, [5, 95])
    loud = np.convolve(levels >= floor + 0.3 * (peak - floor), np.ones(3), "same") > 1
    first, last = np.flatnonzero(loud)[[0, -1]] if loud.any() else (0, len(loud))
    return max((first - 1) * size / take.rate, 0), min((last + 2) * size / take.rate, take.seconds)


def _piece(take: EmaRecording, first: int, last: int) -> EmaRecording:
    start, end, whole = first / take.rate, last / take.rate, take.track
    rows = slice(*np.searchsorted(whole.times, [start, end]))
    offset = whole.start + rows.start / whole.rate - start
    track = Track(whole.values[rows], whole.channels, whole.rate, offset)
    heard = (phone for phone in take.phones if phone.end > start and phone.start < end)
    phones = tuple(Phone(name, a - start, b - start) for name, a, b in heard)
    speech = take.speech[0] - start, take.speech[1] - start
    return replace(
        take, samples=take.samples[first:last], track=track, phones=phones, speech=speech
    )
