"""Plugins that read and write the files of articulograph tracks."""

from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

from sonorant.data.track import EmaRecording, Track


class TrackHints(NamedTuple):
    """What a file may leave unsaid.

    The user gives `scale`, the millimetres in one unit, and the `rate` of rows in Hz. `seconds` is
    the length of the audio, if the track is read with it.
    """

    scale: float = 1.0
    rate: float | None = None
    seconds: float | None = None


class TrackFormat(Protocol):
    """Kind `track-format`. It reads the files whose names end in its lower-case `suffixes`."""

    suffixes: ClassVar[tuple[str, ...]]

    def read(self, path: Path, hints: TrackHints) -> Track:
        """Return millimetres, with NaN in gaps, at times that count from the audio's start."""


@runtime_checkable
class RecognisingFormat(Protocol):
    """A track format whose suffix other files have too, as transcripts have `.txt`."""

    suffixes: ClassVar[tuple[str, ...]]

    def recognises(self, path: Path) -> bool:
        """Tell from its first lines whether a file is of this format. This never raises."""


@runtime_checkable
class WritableFormat(Protocol):
    """A track format that `ema predict --format` can write, in files with its first suffix."""

    suffixes: ClassVar[tuple[str, ...]]

    def write(self, path: Path, recording: EmaRecording) -> None:
        """Write the recording's track, and its audio if the format holds that."""
