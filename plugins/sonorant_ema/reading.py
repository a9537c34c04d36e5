"""The options that choose files, coils and axes, and the public readers of tracks."""

import logging
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sonorant.data.track import EmaRecording, Track, TrackedRecording
from sonorant.errors import SonorantError, suggestion
from sonorant.formats.audio import FULL_SCALE
from sonorant.interfaces.inversion import EmaSource
from sonorant.interfaces.tracks import TrackHints
from sonorant.options import Settings, apply_settings, describe, option, refuse_unknown, shown
from sonorant_ema.arrays import recordings_from_arrays
from sonorant_ema.formats.checking import channel_key
from sonorant_ema.formats.folder import moving_channels, read_recordings, with_the_same_channels
from sonorant_ema.formats.tracks import read_track

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class EmaReader:
    """Which files and channels to read. A channel's name is its coil and its axis, as in tt_x."""

    speaker: str = option("", "read only files whose names start with this, such as fsew0")
    sensors: tuple[str, ...] = option((), "coils to keep, each NAME or NAME:COIL, as in tt:ch3")
    axes: tuple[str, ...] = option((), "axes to keep, such as x,z")
    scale: float = option(1.0, "millimetres in one unit, where a file states no unit", above=0)
    rate: float | None = option(None, "rows a second, where a file has no times", above=0)

    def read(self, data: EmaSource, faults: dict[str, str]) -> list[EmaRecording]:
        """Return the recordings in the order of their session. Add the rest to `faults`."""
        return [replace(r, track=self.selected(r.track)) for r in self.read_whole(data, faults)]

    def read_whole(self, data: EmaSource, faults: dict[str, str]) -> list[EmaRecording]:
        """Return the recordings with all of their channels, under the names that the data give."""
        if isinstance(data, Path):
            return read_recordings(data, faults, self.speaker, TrackHints(self.scale, self.rate))
        return with_the_same_channels(recordings_from_arrays(data, self.scale))

    @property
    def lasting_settings(self) -> dict[str, str]:
        """The options that also hold for other recordings of the same session."""
        return {key: shown(value) for key, value, _ in describe(self) if key != "speaker"}

    def selected(self, track: Track) -> Track:
        """Return the chosen coils and axes, under their chosen names."""
        sources = self._sources(track.channels)
        return replace(track.with_channels(list(sources.values())), channels=tuple(sources))

    def _sources(self, channels: Sequence[str]) -> dict[str, str]:
        """Return the name in the files of each channel that is kept."""
        axes = set(map(_axis, channels))
        kept = [_require_known(axis.lower(), axes, "axis") for axis in self.axes] or axes
        channels = channels if self.sensors else moving_channels(channels)
        channels = [channel for channel in channels if _axis(channel) in kept]
        if not self.sensors:
            return {channel: channel for channel in channels}
        sources: dict[str, str] = {}
        for sensor in self.sensors:
            name = sensor.partition(":")[0]
            coil = sensor.rpartition(":")[2].lower()
            coil = f"ch{coil}" if coil.isdigit() else coil
            _require_known(coil, set(map(_coil, channels)), "coil")
            sources |= {f"{name}_{_axis(c)}": c for c in channels if _coil(c) == coil}
        return sources


def audio_checksums(recordings: Sequence[EmaRecording]) -> tuple[int, ...]:
    return tuple(zlib.crc32(recording.samples.tobytes()) for recording in recordings)


def read_one_track(path: Path, settings: Settings) -> Track:
    reader: EmaReader = apply_settings(EmaReader(), settings)
    track = read_track(path, TrackHints(reader.scale, reader.rate))
    return reader.selected(track) if reader.sensors or reader.axes else track


def read_session(folder: Path, settings: Settings) -> dict[str, TrackedRecording]:
    reader: EmaReader = apply_settings(EmaReader(), settings)
    refuse_unknown(settings, [reader])
    faults: dict[str, str] = {}
    recordings = reader.read(folder, faults)
    for name, fault in faults.items():
        log.warning("Skipped %s: %s", name, fault)
    return {
        r.id: TrackedRecording(r.samples / FULL_SCALE, r.rate, r.track, r.phones)
        for r in recordings
    }


def _coil(channel: str) -> str:
    return channel_key(channel).rpartition("_")[0]


def _axis(channel: str) -> str:
    return channel_key(channel).rpartition("_")[2]


def _require_known(name: str, known: Collection[str], kind: str) -> str:
    if name not in known:
        raise SonorantError(f"The tracks have no {kind} '{name}'. {suggestion(name, known)}")
    return name
