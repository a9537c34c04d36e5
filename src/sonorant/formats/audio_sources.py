"""Opens audio wherever it lies: in a file, in a Kaldi archive, or in a command's output."""

import io
import os
import re
import struct
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import soundfile

from sonorant import registry
from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.errors import SonorantError
from sonorant.formats.audio_headers import (
    RawLayout,
    is_mpeg,
    part_sizes,
    require_nearly_all,
    sphere_layout,
    stated_size,
    wav_layout,
)

FULL_SCALE = 32768
_WAV_MAGICS = (b"RIFF", b"RF64", b"BW64")
_ID3V1_BYTES = 128
_MAPPED_BYTES = 1 << 20  # A smaller file is quicker to read than to map.
_MOST_FRAMES = 1 << 48  # libsndfile gives more than this for a stream of unknown length
_FINE_SUBTYPES = ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_LEAST_PEAK = 256.0  # Below this, the floors of features and levels cut into speech.
_MOST_LOST = 0.01  # of a block's samples may be NaN or infinite
_OFFSET = re.compile(r"\d{1,18}")
Version = tuple[str, int, int]  # a recording's name, size and time of change
_known_sizes: dict[Version, tuple[int, list[int]]] = {}
_layouts: dict[object, "Layout"] = {}
_gains: dict[Version, np.float32] = {}


@dataclass(frozen=True)
class Headerless:
    """How to read 16-bit mono samples from a file that has no header."""

    rate: int
    big_endian: bool = False


@dataclass(frozen=True)
class Layout:
    """A recording's sample rate in Hz, its channels, and its length in samples."""

    rate: int
    channels: int
    length: int


@dataclass(frozen=True)
class Sound(Layout):
    """Open audio. `read(first, count)` returns (N, channels) float32 on the 16-bit scale."""

    read: Callable[[int, int], Array]
    is_length_exact: bool = True


@dataclass(frozen=True)
class _Source:
    """A recording's bytes. It has a `path` if they are just that file's. `changed` is its time."""

    name: str
    file: BinaryIO
    length: int
    changed: int = 0
    path: str | None = None

    @property
    def version(self) -> Version:
        return self.name, self.length, self.changed


def audible_gain(peak: float) -> np.float32:
    """Return the gain that audio with this peak needs, which is 1 unless it is very quiet."""
    return np.float32(_LEAST_PEAK / peak if 1e-20 < peak < _LEAST_PEAK else 1)


def split_offset(place: str) -> tuple[str, int | None]:
    """Split `wav.ark:12` into the file and the offset of an entry in it."""
    file, colon, offset = place.rpartition(":")
    is_entry = colon and _OFFSET.fullmatch(offset) and not Path(place).is_file()
    return (file, int(offset)) if is_entry else (place, None)


@contextmanager
def opened(utterance: Utterance, raw: Headerless | None = None) -> Iterator[Sound]:
    """Open the whole recording of an utterance."""
    with ExitStack() as stack:
        try:
            yield _open(utterance, raw, stack)
        except soundfile.LibsndfileError as error:
            raise SonorantError(
                f"{utterance.audio} cannot be read as audio: {error.error_string.rstrip('.')}. "
                "Copy it again, or convert it to WAV or FLAC."
            ) from error


def layout_of(utterance: Utterance, raw: Headerless | None = None) -> Layout:
    """Return the layout of a whole recording. A file is opened again only if it has changed."""
    key = None
    with suppress(OSError, ValueError):  # It may be a command, or a place in an archive.
        status = os.stat(utterance.audio)  # noqa: PTH116
        key = utterance.audio, status.st_size, status.st_mtime_ns, status.st_ctime_ns, raw
    if key in _layouts:
        return _layouts[key]
    with opened(utterance, raw) as sound:
        layout = Layout(sound.rate, sound.channels, sound.length)
    return _layouts.setdefault(key, layout) if key else layout


def _open(utterance: Utterance, raw: Headerless | None, stack: ExitStack) -> Sound:
    """Open audio with libsndfile if its header can be trusted, or else with FFmpeg."""
    source = _bytes_of(utterance, raw, stack)
    magic = source.file.read(4)
    is_wav = magic in _WAV_MAGICS
    fills_riff = is_wav and int.from_bytes(source.file.read(4), "little") + 8 == source.length
    if raw or fills_riff or magic == b"NIST" or not source.length:
        size, parts = 0, [source.length]
    else:
        size, parts = _sizes(source)
    # Without a true Xing header, libsndfile guesses an MP3's length, and stops there.
    is_guessed = not raw and is_mpeg(magic) and not 0 <= source.length - size <= _ID3V1_BYTES
    sound = None if is_guessed or len(parts) > 1 else _by_libsndfile(source, magic, raw, stack)
    if not sound:  # The content decides, since an m4a may be named .wav.
        starts = accumulate(parts, initial=0)
        files = [_Window(source.file, start, n) for start, n in zip(starts, parts, strict=False)]
        sound = cast(Sound, registry.command("soundtrack")(source.version, files))
    if not is_wav and sound.length:
        byte_rate = source.length * sound.rate / sound.length
        require_nearly_all(source.length, size, byte_rate, source.name)
    return sound


def _sizes(source: _Source) -> tuple[int, list[int]]:
    """Return the size that a header states, and the sizes of the files that were joined."""
    if source.version not in _known_sizes:  # A file is opened again for each of its segments.
        (file := source.file).seek(0)
        is_large = source.path and source.length > _MAPPED_BYTES
        data = mmap(file.fileno(), 0, access=ACCESS_READ) if is_large else file.read()
        _known_sizes[source.version] = stated_size(data), part_sizes(data, source.name)
    return _known_sizes[source.version]


def _by_libsndfile(
    source: _Source, magic: bytes, raw: Headerless | None, stack: ExitStack
) -> Sound | None:
    """Return None if libsndfile cannot read the audio, or does not know its length."""
    file, length, name, layout = source.file, source.length, source.name, None
    if raw:
        layout = RawLayout(0, length, raw.rate, 1, "PCM_16", "BIG" if raw.big_endian else "LITTLE")
    elif magic in _WAV_MAGICS:
        layout = wav_layout(file, length, name)
    elif magic == b"NIST":
        layout = sphere_layout(file, length, name)
    file.seek(0)
    try:
        sound = stack.enter_context(_sound_file(source.path or file, file, layout, name))
    except soundfile.LibsndfileError:
        if layout or magic == b"NIST":
            raise
        return None
    is_guessed = sound.subtype.startswith("MPEG") and not is_mpeg(magic)
    if is_guessed or sound.frames > _MOST_FRAMES or sound.subtype == "GSM610":  # GSM cannot seek.
        return None
    read = partial(_read, sound, source)
    return Sound(sound.samplerate, sound.channels, sound.frames, read, sound.format != "MP3")


def _sound_file(
    source: str | BinaryIO, file: BinaryIO, layout: RawLayout | None, name: str
) -> soundfile.SoundFile:
    if not layout:
        return soundfile.SoundFile(source)
    if not 0 < layout.rate < 1 << 31:
        raise SonorantError(f"{name} claims a rate of {layout.rate} Hz. Export it again.")
    samples = _Window(file, layout.offset, layout.size)
    return soundfile.SoundFile(
        samples, "r", layout.rate, layout.channels, layout.subtype, layout.endian, "RAW"
    )


def _bytes_of(utterance: Utterance, raw: Headerless | None, stack: ExitStack) -> _Source:
    name = utterance.audio
    if utterance.kind == "command":
        return _in_memory(name, _command_output(name))
    path, offset = split_offset(utterance.audio)
    # Making a Path would add a tenth to the time that a short file takes.
    if not os.path.isfile(path):  # noqa: PTH113
        raise SonorantError(f"{path} does not exist. Correct the path, or remove the utterance.")
    if path.lower().endswith((".raw", ".pcm")) and not raw:
        raise SonorantError(f"{path} has no header to give its sample rate. Convert it to WAV.")
    try:
        file = stack.enter_context(open(path, "rb"))  # noqa: PTH123, SIM115
        stat = os.fstat(file.fileno())
        if offset:
            file.seek(offset)
        header = file.read(1024)
        file.seek(0)
    except OSError as error:
        raise SonorantError(f"{path} cannot be read: {error.strerror}. Check the file.") from error
    if offset is not None:
        if not header.startswith(b"RIFF"):
            raise SonorantError(f"{path} has no WAV at byte {offset}. Correct the offset.")
        size = min(8 + int.from_bytes(header[4:8], "little"), stat.st_size - offset)
        return _Source(name, cast(BinaryIO, _Window(file, offset, size)), size, stat.st_mtime_ns)
    if header.startswith(b"NIST") and b"embedded-shorten" in header:
        return _in_memory(name, _unshortened(Path(path), stat.st_mtime_ns))
    return _Source(name, file, stat.st_size, stat.st_mtime_ns, path)


def _in_memory(name: str, data: bytes) -> _Source:
    return _Source(name, io.BytesIO(data), len(data), hash(data))


def _read(sound: soundfile.SoundFile, source: _Source, first: int, count: int) -> Array:
    if first and first != sound.tell():
        sound.seek(first)
    if sound.subtype == "PCM_16":  # numpy converts these several times faster than libsndfile
        return sound.read(count, "int16", True).astype(np.float32)
    samples = sound.read(count, "float32", True) * np.float32(FULL_SCALE)
    if not np.isfinite(samples.sum()):
        if (lost := ~np.isfinite(samples)).mean() > _MOST_LOST:
            raise SonorantError(f"{source.name} has samples that are not numbers. Export it again.")
        samples[lost] = 0
    if sound.subtype in _FINE_SUBTYPES and np.abs(samples).max(initial=0) < _LEAST_PEAK:
        samples *= _recording_gain(sound, source)
    return samples


def _recording_gain(sound: soundfile.SoundFile, source: _Source) -> np.float32:
    """All the segments of a recording get one gain, so that its pauses stay quiet."""
    if source.version not in _gains:
        sound.seek(0)
        blocks = (np.nan_to_num(block, posinf=0, neginf=0) for block in sound.blocks(1 << 16))
        _gains[source.version] = audible_gain(
            FULL_SCALE * max(np.abs(block).max() for block in blocks)
        )
    return _gains[source.version]


class _Window(io.RawIOBase):
    """`size` bytes of a file from `offset`, as a file of their own."""

    def __init__(self, file: BinaryIO, offset: int, size: int) -> None:
        self.file, self.offset, self.size, self.position = file, offset, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(0, offset + (0, self.position, self.size)[whence])
        return self.position

    def readinto(self, buffer: Any) -> int:
        self.file.seek(self.offset + min(self.position, self.size))
        data = self.file.read(max(0, min(len(buffer), self.size - self.position)))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


@lru_cache(4)
def _unshortened(path: Path, changed: int) -> bytes:
    """`changed` is the file's time stamp, so that a new file is not taken from the cache."""
    import desphere

    try:
        return desphere.transcode_bytes(path.read_bytes())
    except (desphere.DesphereError, ArithmeticError, struct.error) as error:
        raise SonorantError(f"{path} cannot be unpacked: {error}. Copy it again.") from error


@lru_cache(4)  # a recording's segments are read one after another
def _command_output(command: str) -> bytes:
    process = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
    if process.returncode or not process.stdout:
        message = " ".join(process.stderr.decode(errors="replace").split())[-300:]
        raise SonorantError(f"`{command}` gave no audio (status {process.returncode}): {message}")
    return process.stdout
