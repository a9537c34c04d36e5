"""What every track passes through, whether it comes from a file or from arrays."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.errors import SonorantError

_MOST_DROPPED = 100  # rows that may be missing for each that is there


def timed_track(path: Path, times: Array, values: Array, names: Sequence[str]) -> Track:
    """Return the track of a file that gives a time in seconds for each of its (T, C) rows."""
    steps = np.diff(times)
    if not len(steps):
        raise _too_small(str(path))
    if len(wrong := np.flatnonzero(~(steps > 0))):
        raise SonorantError(f"{path}: time does not rise after {times[wrong[0]]:g} s. Correct it.")
    if not steps.mean() < _MOST_DROPPED * np.quantile(steps, 0.5, method="lower"):
        raise SonorantError(f"{path}: time jumps by {steps.max():g} s. Correct it.")
    return Track.from_times(times, values, names)


def valid_track(track: Track, place: str) -> Track:
    """Return the track with a gap for each infinity. `place` names it in messages."""
    values, names = track.values, tuple(track.channels)
    if values.ndim != 2 or values.shape[1] != len(names):
        raise SonorantError(
            f"{place} names {len(names)} channels, and its values have the shape {values.shape}. "
            "Give a row for each time, and a column for each channel."
        )
    if len(values) < 2 or not names:
        raise _too_small(place)
    if not (0 < track.rate < np.inf and np.isfinite(track.start)):
        raise SonorantError(
            f"{place} has a rate of {track.rate} and starts at {track.start}. "
            "Give them in Hz and in seconds."
        )
    name, count = Counter(map(channel_key, names)).most_common(1)[0]
    if count > 1:
        raise SonorantError(f"{place} has two channels called '{name}'. Rename one.")
    return replace(track, values=np.where(np.isfinite(values), values, np.nan), channels=names)


def channel_key(name: str) -> str:
    """Return what is the same for the spellings of a channel, such as `tt_x` and `TT X`."""
    return name.lower().replace(" ", "_")


def _too_small(place: str) -> SonorantError:
    return SonorantError(f"{place} needs a channel and two rows or more. Export it again.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the errors that parsing a damaged file raises into one that names the file."""
    try:
        yield
    except SonorantError:
        raise
    except OSError as error:
        reason = error.strerror or error
        raise SonorantError(f"{path} cannot be read: {reason}. Check the path and file.") from error
    except (ValueError, KeyError, csv.Error) as error:
        raise SonorantError(
            f"{path} cannot be read as a track: {error}. Export it again."
        ) from error
