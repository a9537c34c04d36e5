"""The options of `sonorant ema train` that choose files, coils and axes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sonorant.data.track import EmaRecording
from sonorant.errors import SonorantError, suggestion
from sonorant.options import option
from sonorant_ema.formats.folder import moving_channels, read_recordings
from sonorant_ema.formats.tracks import channel_key


@dataclass(frozen=True)
class EmaReader:
    """Which files and channels to read. A channel's name is its coil and its axis, as in tt_x."""

    speaker: str = option("", "read only files whose names start with this, such as fsew0")
    sensors: tuple[str, ...] = option((), "coils to keep, each NAME or NAME:COIL, as in tt:ch3")
    axes: tuple[str, ...] = option((), "axes to keep, such as x,z")
    scale: float = option(1.0, "millimetres in one unit, where a file states no unit", above=0)

    def read(self, folder: Path, faults: dict[str, str]) -> list[EmaRecording]:
        """Return the recordings in the natural order of their names. Add the rest to `faults`."""
        recordings = read_recordings(folder, faults, self.speaker, self.scale)
        sources = self._sources(recordings[0].track.channels)

        def selected(recording: EmaRecording) -> EmaRecording:
            track = recording.track.with_channels(list(sources.values()))
            return replace(recording, track=replace(track, channels=tuple(sources)))

        return list(map(selected, recordings))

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


def _coil(channel: str) -> str:
    return channel_key(channel).rpartition("_")[0]


def _axis(channel: str) -> str:
    return channel_key(channel).rpartition("_")[2]


def _require_known(name: str, known: Collection[str], kind: str) -> str:
    if name not in known:
        raise SonorantError(f"The tracks have no {kind} '{name}'. {suggestion(name, known)}")
    return name
