"""Recordings and tracks that are given as arrays in place of a folder."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sonorant.data.track import EmaRecording, Phone, Track, TrackedRecording
from sonorant.errors import SonorantError
from sonorant.formats import audio
from sonorant_ema.formats.checking import valid_track
from sonorant_ema.formats.folder import require_common_time

_FORM = "Give TrackedRecording(samples, rate, Track(values, channels, rate))."


def recordings_from_arrays(data: Mapping[str, Any], scale: float) -> list[EmaRecording]:
    """Return the recordings in the mapping's order. The caller's arrays are left as they are."""
    if not data:
        raise SonorantError(f"`data` is empty. {_FORM}")
    return [_recording(key, data[key], scale) for key in data]


def _recording(key: str, source: Any, scale: float) -> EmaRecording:
    place = f"`data['{key}']`"
    try:
        samples, rate, track, phones = TrackedRecording(*source)
        names = tuple(map(str, np.atleast_1d(track.channels)))
        values = scale * np.ma.filled(np.ma.asarray(track.values, float), np.nan)
        track = Track(values, names, float(track.rate), float(track.start))
        labels = tuple(Phone(str(name), float(start), float(end)) for name, start, end in phones)
        if not float(rate).is_integer() or int(rate) not in audio.RATES:
            raise SonorantError(f"It has a rate of {rate}. Give it in Hz, such as 16000.")
        samples = audio.scaled(samples, int(rate))
    except SonorantError as error:
        raise SonorantError(f"{place}: {error}") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise SonorantError(f"{place} is not a recording with its track. {_FORM}") from error
    place = f"The track of {place}"
    recording = EmaRecording(key, samples, int(rate), valid_track(track, place), labels)
    require_common_time(recording, place)
    return recording
