"""The sound of videos, and of other files that only FFmpeg reads whole, through PyAV.

Seeking in these is not exact, so a file is decoded once, to 16-bit samples in a temporary file, and
its segments are cut from that. Times are those that a player shows, as in ELAN.
"""

import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from io import RawIOBase
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.audio_headers import cut_off
from sonorant.formats.audio_sources import Sound, Version

_KEPT_BYTES, _KEPT_FILES = 4 << 30, 32  # of decoded files; the latest is kept whatever its size
_JITTER, _LONGEST_GAP = 0.1, 3600.0  # seconds; a jump in time stamps between these is a silence
_TOLERATED_LOSS = 1.0  # seconds
_EXACT_DURATIONS = ("mov", "matroska", "wv")  # other containers' durations may be estimates
# These have no time stamps of their own, and a tag between their frames fails to decode.
_BARE_STREAMS, _MOST_FAILURES = ("mp3", "aac", "ac3", "eac3"), 0.05


@dataclass(frozen=True)
class Soundtrack:
    """An int16 (N, channels) array for each audio stream of a file, all at one `rate`."""

    streams: list[Array]
    rate: int

    @property
    def length(self) -> int:
        return max(map(len, self.streams))

    @property
    def channels(self) -> int:
        return sum(stream.shape[1] for stream in self.streams)

    def read(self, first: int, count: int) -> Array:
        """Return the channels of all the streams side by side, as float32."""
        parts = (stream[first : first + count] for stream in self.streams)
        padded = [np.pad(part, ((0, count - len(part)), (0, 0))) for part in parts]
        return np.hstack(padded, dtype=np.float32)


_recent: dict[Version, Soundtrack] = {}  # the latest used is last
_recent_lock = threading.Lock()
_decoding_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def soundtrack(key: Version, parts: Sequence[RawIOBase]) -> Sound:
    """Return the sound of a file's parts in turn. Threads that want one version decode it once."""
    name = key[0]
    with _recent_lock:
        decoding = _decoding_locks[name]
    with decoding:
        track = _recent.get(key) or _decoded(name, parts)
        with _recent_lock:
            _recent.pop(key, None)
            while _recent and (len(_recent) >= _KEPT_FILES or _recent_bytes() > _KEPT_BYTES):
                del _recent[next(iter(_recent))]
            _recent[key] = track
    return Sound(track.rate, track.channels, track.length, track.read)


def _recent_bytes() -> int:
    return sum(stream.nbytes for track in _recent.values() for stream in track.streams)


def _decoded(name: str, parts: Sequence[RawIOBase]) -> Soundtrack:
    import av

    # A playlist may name addresses on the network, which must never be opened.
    open_part: Any = partial(av.open, mode="r", options={"protocol_whitelist": "file"})
    if int(av.__version__.partition(".")[0]) < 19:  # These versions refuse tags that are not UTF-8.
        open_part = partial(open_part, metadata_errors="ignore")
    try:
        with ExitStack() as stack:
            containers = [stack.enter_context(open_part(part)) for part in parts]
            streams = [_audio_streams(container, name) for container in containers]
            rate = max(stream.codec_context.rate for part in streams for stream in part)
            origin = _origin(containers[0])
            writers = [
                _Writer(stack.enter_context(TemporaryFile()), widest, rate, origin)
                for widest in (
                    max(s, key=lambda s: s.codec_context.channels)
                    for s in zip(*streams, strict=False)
                )
            ]
            for container, part in zip(containers, streams, strict=True):
                indices = (stream.index for stream in part)
                _demultiplex(container, dict(zip(indices, writers, strict=False)), name)
            return Soundtrack([writer.finish() for writer in writers], rate)
    except (av.FFmpegError, OSError) as error:
        raise SonorantError(
            f"{name} cannot be read as audio: {error.strerror}. "
            "Copy it again, or convert it to WAV or FLAC."
        ) from error


def _audio_streams(container: Any, name: str) -> list[Any]:
    streams = [
        s for s in container.streams.audio if (c := s.codec_context) and c.rate and c.channels
    ]
    if not streams:
        raise SonorantError(f"{name} cannot be read as audio: it has no sound track. Replace it.")
    return streams


def _demultiplex(container: Any, writers: dict[int, "_Writer"], name: str) -> None:
    import av

    is_bare, reached, failures = container.format.name in _BARE_STREAMS, 0.0, 0
    for count, packet in enumerate(container.demux()):
        if packet.pts is not None:
            end = (packet.pts + (packet.duration or 0)) * packet.time_base
            reached = max(reached, float(end))
        if writer := writers.get(packet.stream.index):
            try:
                for frame in packet.decode():
                    writer.write(frame, is_timed=not is_bare)
            except av.InvalidDataError:
                failures += 1
                if not is_bare or failures > 3 + _MOST_FAILURES * count:
                    raise
    missing = (container.duration or 0) / 1e6 - reached
    if container.format.name.startswith(_EXACT_DURATIONS) and missing > _TOLERATED_LOSS:
        raise cut_off(name)


def _origin(container: Any) -> float | None:
    """Return the time stamp in seconds that a player shows as 0, or None for the first sample's."""
    picture = next((s for s in container.streams.video if s.start_time is not None), None)
    if not picture:
        return None
    start = max(container.start_time or 0, 0) / 1e6
    picture_start = float(picture.start_time * picture.time_base)
    # Writers delay the picture a little, to make room for the audio codec's lead-in.
    return picture_start if abs(picture_start - start) < _JITTER else start


class _Writer:
    """Puts one stream's frames at their times in a file of interleaved 16-bit samples."""

    def __init__(self, file: IO[bytes], stream: Any, rate: int, origin: float | None) -> None:
        self.file, self.rate, self.origin = file, rate, origin
        self.layout, self.channels = stream.codec_context.layout, stream.codec_context.channels
        self.resampler: Any = None
        self.source_format: tuple[str, str, int] | None = None

    def write(self, frame: Any, is_timed: bool) -> None:
        import av

        source_format = (frame.format.name, frame.layout.name, frame.sample_rate)
        if source_format != self.source_format:  # it may change midway, as in a broadcast
            self._append(None)
            self.resampler = av.AudioResampler("s16", self.layout, self.rate)
            self.source_format = source_format
        if self.origin is None:
            self.origin = frame.time or 0
        written = self.file.tell() // (2 * self.channels)
        gap = (frame.time or 0) - self.origin - written / self.rate
        if is_timed and (_JITTER if written else 0.002) < gap < _LONGEST_GAP:
            self.file.seek(2 * self.channels * (written + round(gap * self.rate)))
        self._append(frame)

    def finish(self) -> Array:
        self._append(None)
        self.file.flush()
        if not self.file.tell():
            return np.zeros((0, self.channels), np.int16)
        return np.memmap(self.file, np.int16, "r").reshape(-1, self.channels)

    def _append(self, frame: Any) -> None:
        """Convert and write a frame. None empties the resampler."""
        for converted in self.resampler.resample(frame) if self.resampler else ():
            self.file.write(converted.to_ndarray().tobytes())
