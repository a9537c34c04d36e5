"""Any file of articulograph tracks, and the phone labels that may go with it."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np

from sonorant.data.track import Phone, Track
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines
from sonorant_ema.formats.carstens import read_positions
from sonorant_ema.formats.est_track import read_est_track
from sonorant_ema.formats.mview import read_coils
from sonorant_ema.formats.track_table import read_track_table

_READERS = {".ema": read_est_track, ".pos": read_positions, ".mat": read_coils}
TRACK_SUFFIXES = (".csv", ".tsv", *_READERS)
_MOST_DROPPED = 100  # rows that may be missing for each that is there
_HTK_SECONDS = 1e-7


def read_track(path: Path, scale: float = 1.0) -> Track:
    """Read millimetres. `scale` multiplies all values but those whose column states a unit."""
    try:
        if reader := _READERS.get(path.suffix.lower()):
            times, values, names = reader(path)
            values = scale * values
        else:
            times, values, names = read_track_table(path, scale)
    except SonorantError:
        raise
    except (ValueError, KeyError, csv.Error) as error:
        raise SonorantError(
            f"{path} cannot be read as a track: {error}. Export it again."
        ) from error
    steps = np.diff(times)
    if not len(steps) or not names:
        raise SonorantError(f"{path} needs a channel and two rows or more. Export it again.")
    if len(wrong := np.flatnonzero(~(steps > 0))):
        raise SonorantError(f"{path}: time does not rise after {times[wrong[0]]:g} s. Correct it.")
    if not steps.mean() < _MOST_DROPPED * np.median(steps):
        raise SonorantError(f"{path}: time jumps by {steps.max():g} s. Correct it.")
    name, count = Counter(map(channel_key, names)).most_common(1)[0]
    if count > 1:
        raise SonorantError(f"{path} has two channels called '{name}'. Rename one.")
    return Track.from_times(times, np.where(np.isfinite(values), values, np.nan), names)


def channel_key(name: str) -> str:
    """Return what is the same for the spellings of a channel, such as `tt_x` and `TT X`."""
    return name.lower().replace(" ", "_")


def read_phones(path: Path) -> tuple[Phone, ...]:
    """Read `start end phone` lines, in seconds or in HTK's whole units of 100 ns.

    A `.lab` file may be a plain transcript, which has no phones.
    """
    try:
        rows = (line.split()[:3] for _, line in read_lines(path))
        phones = [Phone(name, float(start), float(end)) for start, end, name in rows]
    except ValueError:
        return ()
    unit = _HTK_SECONDS if any(phone.end > 1e5 for phone in phones) else 1
    return tuple(Phone(name, start * unit, end * unit) for name, start, end in phones)
