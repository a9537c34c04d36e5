"""A format of articulograph tracks, which `ema train` reads and `ema predict` writes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from sonorant import SonorantError
from sonorant.data.track import EmaRecording, Track
from sonorant.formats.files import write_lines
from sonorant.interfaces.tracks import TrackHints


@dataclass(frozen=True)
class Example:
    """A JSON object with the `rate` in Hz, and the positions of each of the `channels`."""

    suffixes: ClassVar[tuple[str, ...]] = (".coils",)

    def read(self, path: Path, hints: TrackHints) -> Track:
        try:
            contents = json.loads(path.read_bytes())
            channels, rate = contents["channels"], float(contents["rate"])
            values = np.array(list(channels.values()), float).T
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SonorantError(f"{path} has no rate and channels. Export it again.") from error
        return Track(hints.scale * values, tuple(channels), rate)

    def write(self, path: Path, recording: EmaRecording) -> None:
        """Leave this method out if the format is only read."""
        track = recording.track
        channels = dict(zip(track.channels, track.values.T.tolist(), strict=True))
        write_lines(path, [json.dumps({"rate": track.rate, "channels": channels})])
