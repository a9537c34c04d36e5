"""HTK parameter files, plain or compressed, with or without a checksum."""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError, suggestion
from sonorant.formats.files import replacing
from sonorant.formats.kaldi.stream import opened

TICKS = 10_000_000  # HTK counts time in units of 100 ns
SUFFIXES = {".htk", ".mfc", ".mfcc", ".plp", ".fbk"}
_HEADER = struct.Struct(">iiHH")
_BASES = {"MFCC": 6, "FBANK": 7, "MELSPEC": 8, "USER": 9, "PLP": 11}
_BITS = {letter: 64 << n for n, letter in enumerate("ENDACZK0VT")}
_CHECK_MODULUS = 36897


@dataclass(frozen=True)
class ParameterKind:
    """A name such as MFCC_0_D_A, split into its base and its qualifiers."""

    base: str = "USER"
    qualifiers: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, name: str) -> "ParameterKind":
        base, *qualifiers = name.upper().split("_")
        if base not in _BASES:
            raise SonorantError(f"The kind {base} is not implemented. {suggestion(base, _BASES)}")
        if unknown := set(qualifiers) - set(_BITS):
            raise SonorantError(f"{name}: HTK has no qualifier _{min(unknown)}. Remove it.")
        return cls(base, frozenset(qualifiers))

    @property
    def code(self) -> int:
        return _BASES[self.base] + sum(_BITS[letter] for letter in self.qualifiers)


def read_htk(path: Path) -> tuple[Array, float]:
    """Return float32 (T, D) frames, and the seconds between them."""
    with opened(path, "an HTK parameter file") as stream:
        count, ticks, width, code = stream.unpack(_HEADER.format)
        if not width or not code & 63:
            raise ValueError("it holds no frames of features")
        if code & _BITS["C"]:
            scale, offset = stream.numbers(">f4", 2, width // 2)
            frames = (stream.numbers(">i2", count - 4, width // 2) + offset) / scale
        else:
            frames = stream.numbers(">f4", count, width // 4)
        if len(stream.data) - stream.at != 2 * bool(code & _BITS["K"]):
            raise ValueError("its length is not the one in its header")
        return frames.astype(np.float32), ticks / TICKS


def htk_frame_count(path: Path) -> int:
    """Return the length of what `read_htk` would, from the header alone."""
    with opened(path, "an HTK parameter file") as stream:
        count, _, _, code = stream.unpack(_HEADER.format)
    # A compressed file counts its scales and offsets as four frames.
    return max(int(count) - (4 if code & _BITS["C"] else 0), 0)


def write_htk(path: Path, frames: Array, shift: float, kind: ParameterKind) -> None:
    """Write (T, D) frames that are `shift` seconds apart. _C compresses, and _K adds a checksum."""
    count, width, body = len(frames), 4 * frames.shape[1], frames.astype(">f4").tobytes()
    if "C" in kind.qualifiers:
        count, width, body = count + 4, width // 2, _compressed(frames)
    if "K" in kind.qualifiers:
        body += struct.pack(">H", int.from_bytes(body, "big") % _CHECK_MODULUS)
    with replacing(path) as temporary:
        temporary.write_bytes(_HEADER.pack(count, round(shift * TICKS), width, kind.code) + body)


def _compressed(frames: Array) -> bytes:
    """Return each column's scale and offset, then the frames as 16-bit integers."""
    low, high = frames.min(axis=0).astype(float), frames.max(axis=0).astype(float)
    scale = (2 * 32767 / np.where(high > low, high - low, 2 * 32767)).astype(">f4")
    offset = ((high + low) / 2 * scale).astype(">f4")
    shorts = np.rint(frames * scale.astype(float) - offset).clip(-32767, 32767).astype(">i2")
    return scale.tobytes() + offset.tobytes() + shorts.tobytes()
