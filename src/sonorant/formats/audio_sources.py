"""Opens audio wherever it lies: in a file, in a Kaldi archive, or in a command's output."""

import io
import os
import re
import struct
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import soundfile

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.errors import SonorantError
from sonorant.formats.audio_headers import RawLayout, sphere_layout, wav_layout
from sonorant.formats.containers import soundtrack

FULL_SCALE = 32768
_OFFSET = re.compile(r"\d{1,18}")


@dataclass(frozen=True)
class Headerless:
    """How to read 16-bit mono samples from a file that has no header."""

    rate: int
    big_endian: bool = False


@dataclass(frozen=True)
class Sound:
    """Open audio. `read(first, count)` returns (N, channels) float32 on the 16-bit scale."""

    rate: int
    channels: int
    length: int
    read: Callable[[int, int], Array]
    is_length_exact: bool = True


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


def _open(utterance: Utterance, raw: Headerless | None, stack: ExitStack) -> Sound:
    name = utterance.audio
    file, length, path = _bytes_of(utterance, raw, stack)
    magic = file.read(4)
    layout = None
    if raw:
        layout = RawLayout(0, length, raw.rate, 1, "PCM_16", "BIG" if raw.big_endian else "LITTLE")
    elif magic in (b"RIFF", b"RF64", b"BW64"):
        layout = wav_layout(file, length, name)
    elif magic == b"NIST":
        layout = sphere_layout(file, length, name)
    file.seek(0)
    try:
        sound = stack.enter_context(_sound_file(path or file, file, layout, name))
    except soundfile.LibsndfileError:
        if not path or layout or magic == b"NIST":
            raise
        track = soundtrack(Path(path))  # the content decides, since an m4a may be named .wav
        return Sound(track.rate, track.channels, track.length, track.read)
    read = partial(_read, sound, name)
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


def _bytes_of(
    utterance: Utterance, raw: Headerless | None, stack: ExitStack
) -> tuple[BinaryIO, int, str | None]:
    """Return the recording's bytes, their number, and its path if they are just that file's."""
    if utterance.kind == "command":
        return _in_memory(_command_output(utterance.audio))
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
        return cast(BinaryIO, _Window(file, offset, size)), size, None
    if header.startswith(b"NIST") and b"embedded-shorten" in header:
        return _in_memory(_unshortened(Path(path), stat.st_mtime_ns))
    return file, stat.st_size, path


def _in_memory(data: bytes) -> tuple[BinaryIO, int, None]:
    return io.BytesIO(data), len(data), None


def _read(sound: soundfile.SoundFile, name: str, first: int, count: int) -> Array:
    if first and first != sound.tell():
        sound.seek(first)
    if sound.subtype == "PCM_16":  # numpy converts these several times faster than libsndfile
        return sound.read(count, "int16", True).astype(np.float32)
    samples = sound.read(count, "float32", True) * np.float32(FULL_SCALE)
    if not np.isfinite(samples.sum()):
        raise SonorantError(f"{name} has samples that are not numbers. Export it again.")
    return samples


class _Window(io.RawIOBase):
    """`size` bytes of a file from `offset`, as a file of their own."""

    def __init__(self, file: BinaryIO, offset: int, size: int) -> None:
        self.file, self.offset, self.size, self.position = file, offset, size, 0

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
