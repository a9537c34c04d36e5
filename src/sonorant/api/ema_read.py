"""Articulograph files as arrays."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.data.track import Track, TrackedRecording
from sonorant.interfaces.commands import SessionReader, TrackReader
from sonorant.interfaces.inversion import EmaSource
from sonorant.options import Settings

EmaData = StrPath | Mapping[str, TrackedRecording]


def ema_source(data: EmaData) -> EmaSource:
    return data if isinstance(data, Mapping) else Path(data)


def read_track(
    path: StrPath,
    *,
    sensors: Sequence[str] = (),
    axes: Sequence[str] = (),
    scale: float = 1.0,
    rate: float | None = None,
) -> Track:
    """Return the millimetres in a file of any track format, as measured, with NaN in gaps.

    The keywords are the options of `ema train` that have the same names.
    """
    read: TrackReader = registry.command("read-track")
    return read(Path(path), {"sensors": sensors, "axes": axes, "scale": scale, "rate": rate})


def ema_read(data: StrPath, *, settings: Settings | None = None) -> dict[str, TrackedRecording]:
    """Return a folder's recordings with their tracks, by id, as `ema_train` would read them."""
    read: SessionReader = registry.command("ema-read")
    return read(Path(data), settings or {})
