"""The headers of audio files, for what libsndfile overlooks or refuses.

It reads a file that was cut off without a word, believes a size that a recorder never updated, and
stops after the first of several files that were joined.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from mmap import mmap
from typing import BinaryIO, Literal

from sonorant.errors import SonorantError

_UNKNOWN_SIZE = 0x7F000000  # a program that writes to a pipe gives this size, or a larger one
_CHUNK_ID = re.compile(rb"[\w ]{4}")
_MOST_CHUNKS = 1000
# libsndfile's names, by WAV's format tag and the bytes in a sample
_WAV_SUBTYPES = {
    (1, 1): "PCM_U8",
    (1, 2): "PCM_16",
    (1, 3): "PCM_24",
    (1, 4): "PCM_32",
    (3, 4): "FLOAT",
    (3, 8): "DOUBLE",
    (6, 1): "ALAW",
    (7, 1): "ULAW",
}
_EXTENSIBLE = 0xFFFE
_SPHERE_SUBTYPES = {b"ulaw": "ULAW", b"mu-law": "ULAW", b"alaw": "ALAW", b"a-law": "ALAW"}
_SPHERE_FIELD = re.compile(rb"^(\w+) -\w+ +(\S+)", re.MULTILINE)
_ID3, _MPEG_FRAME = re.compile(rb"ID3[\2-\4]\0\0[\0-\x7f]{4}"), re.compile(rb"\xff[\xe0-\xff]")
_XING = re.compile(rb"(?s)\xff.{12,37}(?:Xing|Info)\0\0\0[\3\7\13\17].{4}(.{4})")
_FILE_STARTS = [re.compile(rb"OggS\0\x02"), re.compile(rb"fLaC[\0\x80]\0\0\x22")]
_FILE_STARTS += map(re.compile, [rb"(?s)RIFF....WAVE", rb"(?s)FORM....AIF", rb"\.snd\0\0"])
_FILE_STARTS += map(re.compile, [rb"riff\x2e\x91\xcf\x11", rb"caff\0\x01\0\0"])
_SHORTEST_FILE = 512  # bytes; the first pages of one Ogg file's streams lie closer than this
_LONGEST_PAGE = 65_307  # bytes, in Ogg


@dataclass(frozen=True)
class RawLayout:
    """Plain samples in `size` bytes from `offset`. `subtype` and `endian` are libsndfile's."""

    offset: int
    size: int
    rate: int
    channels: int
    subtype: str
    endian: str = "LITTLE"


def cut_off(name: str) -> SonorantError:
    return SonorantError(f"{name} is cut off: it is shorter than its header says. Copy it again.")


def is_mpeg(header: bytes) -> bool:
    return bool(header.startswith(b"ID3") or _MPEG_FRAME.match(header))


def stated_size(data: bytes | mmap, start: int = 0) -> int:
    """Return the bytes that the file at `start` says it has, or 0 if it does not say."""
    magic, size = data[start : start + 4], 0

    def number(offset: int, width: int, order: Literal["big", "little"] = "big") -> int:
        return int.from_bytes(data[start + offset : start + offset + width], order)

    if magic in (b"RIFF", b"FORM"):
        size = 8 + number(4, 4, "little" if magic == b"RIFF" else "big")
    elif magic == b".snd":
        size = number(4, 4) + number(8, 4)
    elif magic == b"riff":  # Wave64
        size = number(16, 8, "little")
    elif magic == b"caff":
        size = 8
        while start + size < len(data) and data[start + size : start + size + 4] != b"data":
            size += 12 + number(size + 4, 8) if number(size, 4) else _UNKNOWN_SIZE
        size += 12 + number(size + 4, 8)
    elif is_mpeg(magic):
        tag = 10 + sum(number(9 - n, 1) << 7 * n for n in range(4)) if magic[:3] == b"ID3" else 0
        if xing := _XING.match(data, start + tag):
            size = int.from_bytes(xing[1], "big")
            size += 0 if size == len(data) else tag  # Old encoders count the tag themselves.
    return size if size < _UNKNOWN_SIZE else 0


def part_sizes(data: bytes | mmap, name: str) -> list[int]:
    """Return the bytes in each of the files that were joined to make one, as `cat` or Ogg does."""
    if data[:4] == b"OggS":
        page = data.rfind(b"OggS\0", max(0, len(data) - _LONGEST_PAGE))
        body = page + 27 + sum(data[page + 26 : page + 27])
        if page >= 0 and body + sum(data[page + 27 : body]) > len(data):
            raise cut_off(name)
    marker = _ID3 if is_mpeg(data[:4]) else next((m for m in _FILE_STARTS if m.match(data)), None)
    magic = b"ID3" if marker is _ID3 else data[:4]  # `find` is faster than a regular expression.
    starts, position = [0], max(stated_size(data), _SHORTEST_FILE)
    while marker and 0 < (position := data.find(magic, position)) < len(data) - _SHORTEST_FILE:
        if marker.match(data, position):
            starts.append(position)
            position += max(stated_size(data, position), _SHORTEST_FILE)
        else:
            position += 1
    return [end - start for start, end in pairwise([*starts, len(data)])]


def wav_layout(file: BinaryIO, length: int, name: str) -> RawLayout | None:
    """Return where the samples are, if libsndfile would not find them all in these `length` bytes.

    Raise if more than a moment of them is missing.
    """
    bodies, is_regular = {}, True
    for chunk_id, offset, size in _chunks(file):
        is_regular &= offset % 2 == 0
        if chunk_id == b"data":
            break
        bodies[chunk_id] = file.read(min(size, 40)).ljust(40, b"\0")
    else:
        return None
    if b"fmt " not in bodies:
        return None
    tag, channels, rate, byte_rate, frame_bytes = struct.unpack_from("<HHIIH", bodies[b"fmt "])
    if tag == _EXTENSIBLE:
        (tag,) = struct.unpack_from("<H", bodies[b"fmt "], 24)
    available = length - offset
    if b"ds64" in bodies:  # RF64 keeps its sizes here, in 64 bits
        (size,) = struct.unpack_from("<Q", bodies[b"ds64"], 8)
    if size < _UNKNOWN_SIZE or b"ds64" in bodies:
        require_nearly_all(available, size, byte_rate, name)
    is_understated = size < available and _samples_follow(file, offset, size, length, byte_rate)
    subtype = _WAV_SUBTYPES.get((tag, frame_bytes // max(channels, 1)))
    if not subtype or (is_regular and not is_understated):
        return None
    size = available if is_understated else min(size, available)
    return RawLayout(offset, size, rate, channels, subtype)


def sphere_layout(file: BinaryIO, length: int, name: str) -> RawLayout | None:
    """Return where µ-law or A-law samples are, since libsndfile knows only some of their names.

    Raise if more than a moment of the samples is missing.
    """
    file.seek(8)
    try:
        offset = int(file.read(8))
        fields = dict(_SPHERE_FIELD.findall(file.read(min(max(offset - 16, 0), 1 << 16))))
        rate = round(float(fields[b"sample_rate"]))
        channels = int(fields.get(b"channel_count", 1))
        frame_bytes = channels * int(fields[b"sample_n_bytes"])
        size = frame_bytes * int(fields.get(b"sample_count", 0))
    except (ValueError, KeyError, OverflowError):
        return None  # libsndfile says what is wrong
    available = length - offset
    # Some of the LDC's telephone corpora count the samples of both channels together.
    if size != channels * available:
        require_nearly_all(available, size, rate * frame_bytes, name)
    coding = fields.get(b"sample_coding", fields.get(b"sample_byte_format", b""))
    subtype = _SPHERE_SUBTYPES.get(coding.lower())
    if not subtype or not (0 < rate < 1 << 31 and 0 < channels < 1 << 16 and 0 < offset < length):
        return None
    return RawLayout(offset, available, rate, channels, subtype)


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Yield the id, offset and size of each chunk's body, with the file at that offset."""
    position = 12
    for _ in range(_MOST_CHUNKS):
        file.seek(position)
        if len(header := file.read(8)) < 8:
            return
        chunk_id, size = struct.unpack("<4sI", header)
        yield chunk_id, position + 8, size
        position += 8 + size
        if size % 2:  # a byte of padding should follow, but some programs leave it out
            file.seek(position)
            following = file.read(5)
            is_unpadded = _CHUNK_ID.fullmatch(following[:4]) and (
                following[:4] in (b"data", b"fmt ") or not _CHUNK_ID.fullmatch(following[1:])
            )
            position += 0 if is_unpadded else 1


def _samples_follow(file: BinaryIO, offset: int, size: int, length: int, byte_rate: int) -> bool:
    """Whether the bytes after the data chunk are more audio, and not tags or padding."""
    end = offset + size
    file.seek(end)
    following = file.read(4096)
    for skipped in range(1 + size % 2):
        header = following[skipped : skipped + 8]
        fits = int.from_bytes(header[4:], "little") <= length - end
        if header.startswith((b"ID3", b"TAG")) or (_CHUNK_ID.fullmatch(header[:4]) and fits):
            return False
    return size == 0 or length - end > byte_rate / 4


def require_nearly_all(available: int, promised: int, byte_rate: float, name: str) -> None:
    """Recorders often drop their last buffer, which holds no speech worth refusing a file for."""
    tolerated = max(0.05 * byte_rate, min(0.25 * byte_rate, 0.05 * promised))
    if promised - available > tolerated:
        raise cut_off(name)
