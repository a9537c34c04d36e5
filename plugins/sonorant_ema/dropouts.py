"""Finds the samples that an exporter filled with a code, such as 0 or -999, for a lost coil.

No list of codes is needed. A coil moves continuously, so it reaches a true value by steps like its
other steps, whereas a track jumps to a code and back. A track that passes smoothly through zero,
or rests there, therefore keeps its zeros. Other exporters repeat a lost coil's last value. Such a
frozen track ends with a jump, or stays still for longer than the noise of a measurement allows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording

# A step is a jump if it is this many times both the step beside it and the channel's usual step.
_JUMP = 4.0
# Noise can make one sample jump, but it does not hold a value for this many.
_LONG_RUN = 3
# A coil is frozen if it holds a value this long, in a channel where few other samples repeat.
_FROZEN_SECONDS, _FEW_REPEATS = 0.2, 0.25


def without_dropouts(recordings: Sequence[EmaRecording]) -> list[EmaRecording]:
    """Return the recordings, which have the same channels, with a gap for each dropout."""
    # Two rows of NaN lie around each recording, so that no step leads from one to the next.
    padded = [np.pad(r.track.values, ((2, 2), (0, 0)), constant_values=np.nan) for r in recordings]
    values = np.vstack(padded)
    for column in values.T:
        for code in _possible_codes(column):
            rows = _dropouts(column, code)
            # Other channels that hold the code at the same moment have dropped out too.
            values[rows] = np.where(values[rows] == code, np.nan, values[rows])
    rates = np.repeat([r.track.rate for r in recordings], [len(part) for part in padded])
    for column in values.T:
        column[_frozen(column, rates)] = np.nan
    parts = np.split(values, np.cumsum([len(part) for part in padded])[:-1])
    return [
        replace(recording, track=replace(recording.track, values=part[2:-2]))
        for recording, part in zip(recordings, parts, strict=True)
    ]


def _frozen(column: Array, rates: Array) -> Array:
    """Mark the rows of a (T,) column that only repeat a lost coil's last value."""
    starts = np.flatnonzero(np.append(True, column[1:] != column[:-1]))
    held, lengths = column[starts], np.diff(starts, append=len(column))
    exits = np.abs(np.diff(held, append=np.nan))
    if np.isnan(exits).all():
        return np.zeros(len(column), bool)
    expected = np.fmax(np.fmax(np.roll(exits, 1), np.roll(exits, -1)), np.nanmedian(exits))
    is_frozen = (lengths >= _LONG_RUN) & (exits > _JUMP * expected)
    is_lasting = lengths >= np.maximum(_FROZEN_SECONDS * rates[starts], _LONG_RUN)
    others = lengths[np.isfinite(held) & ~is_lasting & ~is_frozen]
    if (others - 1).sum() < _FEW_REPEATS * others.sum():
        is_frozen |= is_lasting & (held != 0)  # A track may be clipped at zero.
    return np.repeat(is_frozen, lengths)


def _possible_codes(column: Array) -> list[float]:
    """Return zero, and those of the extreme and the commonest values that are repeated."""
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    if len(values) < 2:
        return []
    candidates = [0, -1, *np.argsort(-counts)[:3]]
    codes = [float(values[n]) for n in candidates if counts[n] >= _LONG_RUN]
    return list(dict.fromkeys([*codes, 0.0]))


def _dropouts(column: Array, code: float) -> Array:
    """Return the rows of those runs of `code` in a (T,) column that the coil did not move to."""
    edges = np.flatnonzero(np.diff(column == code)) + 1
    starts, ends = edges[::2], edges[1::2]
    others = np.where(column == code, np.nan, column)
    steps = np.abs(np.diff(others))
    if not len(starts) or not (steps > 0).any():
        return np.zeros(0, int)
    # These have a row for the way into each run, and one for the way out. NaN marks no neighbour.
    jumps = np.abs(others[[starts - 1, ends]] - code)
    expected = np.fmax(steps[[starts - 2, ends]], np.median(steps[steps > 0]))
    abrupt = jumps > _JUMP * expected
    smooth = jumps <= _JUMP * expected

    long = ends - starts >= _LONG_RUN
    dropped = abrupt.any(axis=0) & (long | ~smooth.any(axis=0))
    if code == 0 or not np.nanmin(others) <= code <= np.nanmax(others):
        dropped |= np.isnan(jumps).all(axis=0)  # The code fills a whole recording.
    if 2 * dropped[long].sum() > long.sum():
        dropped |= long  # The rest began and ended near the code by chance.
    return np.flatnonzero(column == code)[np.repeat(dropped, ends - starts)]
