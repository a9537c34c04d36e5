"""Kaldi's tokens, numbers, vectors and matrices, in binary or text.

Every size is checked against the bytes that remain before anything is allocated.
"""

import math
import mmap
import os
import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.gzipped import plain_copy, unpacked_blocks

_TOKEN = re.compile(rb"\s*(\S{1,1000})[ \t]?")
_BRACKET = re.compile(rb"\s*\[")
_END = re.compile(rb"\s*\Z")
# Kaldi's CompressedMatrix stores percentiles 0, 25, 75 and 100 of a column, and a byte for each
# value. These are the (4, 256) weights that interpolate between the percentiles for each byte.
_WEIGHTS = np.array([np.interp(np.arange(256), [0, 64, 192, 255], knots) for knots in np.eye(4)])
_PLAIN = {"FM": "<f4", "DM": "<f8", "FV": "<f4", "DV": "<f8"}
_DAMAGE = (ValueError, LookupError, TypeError, ArithmeticError, RecursionError, struct.error)


class Stream:
    """A position in a file's bytes. `begin` reads whether the next object is binary."""

    def __init__(self, data: Any, at: int = 0) -> None:
        self.data = data
        self.at = at
        self.binary = False

    @property
    def finished(self) -> bool:
        return bool(_END.match(self.data, self.at))

    def begin(self) -> "Stream":
        self.binary = self.data[self.at : self.at + 2] == b"\0B"
        if self.binary:
            self.at += 2
        return self

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.data) - self.at:
            raise ValueError("it ends early, or a size in it is wrong")
        self.at += size
        return self.data[self.at - size : self.at]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def numbers(self, dtype: Any, *shape: int) -> Array:
        if min(shape) < 0:
            raise ValueError("a size in it is negative")
        size = np.dtype(dtype).itemsize * math.prod(map(int, shape))
        return np.frombuffer(self.take(size), dtype).reshape(shape)

    def until(self, end: bytes) -> bytes:
        """Return the bytes before the next `end`, and pass it."""
        stop = self.data.find(end, self.at)
        text = self.take((len(self.data) if stop < 0 and end == b"\n" else stop) - self.at)
        self.at = min(self.at + len(end), len(self.data))
        return text

    def token(self) -> str:
        if not (match := _TOKEN.match(self.data, self.at)):
            raise ValueError("it ends early")
        self.at = match.end()
        return match[1].decode()

    def expect(self, *tokens: str) -> None:
        for wanted in tokens:
            if (token := self.token()) != wanted:
                raise ValueError(f"expected {wanted}, but found {token[:40]!r}")

    def integer(self) -> int:
        return self.unpack("<xi")[0] if self.binary else int(self.token())

    def real(self) -> float:
        if not self.binary:
            return float(self.token())
        return self.unpack("<d" if self.take(1) == b"\x08" else "<f")[0]

    def integers(self) -> list[int]:
        """Read a list of integers in the form that models use, which differs from archives'."""
        if self.binary:
            return self.numbers("<i4", self.integer()).tolist()
        self.expect("[")
        return list(map(int, self.until(b"]").split()))

    def array(self) -> Array:
        """Read a matrix or vector as float32, or an archive's list of integers as int32."""
        if not self.binary:
            return self._text_array()
        if self.data[self.at : self.at + 1] == b"\x04":
            return self.numbers([("size", "i1"), ("n", "<i4")], self.integer())["n"].astype("i4")
        kind = self.token()
        if kind in _PLAIN:
            shape = [self.integer() for _ in range(2 if kind.endswith("M") else 1)]
            return self.numbers(_PLAIN[kind], *shape).astype(np.float32)
        if kind not in ("CM", "CM2", "CM3"):
            raise ValueError(f"{kind[:20]!r} is not a kind of matrix or vector")
        return self._compressed(kind)

    def rows(self) -> int:
        """Return the length of the next array, which a binary matrix has in its header."""
        if self.binary and self.data[self.at : self.at + 2] in (b"CM", b"FM", b"DM"):
            return self.unpack("<8xi")[0] if self.token()[0] == "C" else self.integer()
        return len(self.array())

    def _text_array(self) -> Array:
        if not (bracket := _BRACKET.match(self.data, self.at)):
            return np.array(list(map(int, self.until(b"\n").split())), np.int32)
        self.at = bracket.end()
        text = self.until(b"]")
        rows = [fields for line in text.splitlines() if (fields := line.split())]
        return np.array(rows if b"\n" in text else text.split(), np.float32)

    def _compressed(self, kind: str) -> Array:
        low, span, rows, columns = self.unpack("<ffii")
        if kind != "CM":
            dtype, levels = ("<u2", 65535) if kind == "CM2" else ("u1", 255)
            return (low + span / levels * self.numbers(dtype, rows, columns)).astype(np.float32)
        percentiles = low + span / 65535 * self.numbers("<u2", columns, 4)
        codes = self.numbers("u1", columns, rows)
        values = (percentiles @ _WEIGHTS).astype(np.float32)
        return values.take(codes.T + 256 * np.arange(columns))


@contextmanager
def opened(path: Path, kind: str, at: int = 0, again: bool = False) -> Iterator[Stream]:
    """Yield a stream on a plain or gzipped file. Any fault in reading it names the file.

    `again` says that the file will be opened many times, so that it is unpacked only once.
    """
    with ExitStack() as stack:
        try:
            data = _mapped(path, again, stack)
        except OSError as error:
            raise SonorantError(
                f"{path} cannot be read: {error.strerror or error}. Check the path."
            ) from error
        stream = Stream(data, at)
        try:
            with np.errstate(all="ignore"):
                yield stream
        except SonorantError:
            raise
        except MemoryError as error:
            raise SonorantError(
                f"{path} does not fit in memory, near byte {stream.at}. Split it into parts."
            ) from error
        except _DAMAGE as error:
            raise SonorantError(
                f"{path} is damaged, or is not {kind}: near byte {stream.at}, {str(error)[:120]}. "
                "Copy it again."
            ) from error


def _mapped(path: Path, again: bool, stack: ExitStack) -> mmap.mmap | bytes:
    """Map a file's contents into memory until `stack` closes. A gzipped one is unpacked to disk."""
    file: IO[bytes]
    if path.suffix != ".gz":
        file = stack.enter_context(path.open("rb"))
    elif again:
        file = stack.enter_context(plain_copy(path).open("rb"))
    else:
        file = stack.enter_context(TemporaryFile())  # noqa: SIM115
        file.writelines(unpacked_blocks(path))
        file.flush()
    if not os.fstat(file.fileno()).st_size:
        return b""  # An empty file cannot be mapped.
    return stack.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def as_text(values: Array) -> str:
    """Return a vector or matrix in Kaldi's text form."""
    rows = (" ".join(map("{:.8g}".format, row)) for row in np.atleast_2d(values).tolist())
    return "[ " + "".join(f"\n{row}" if values.ndim == 2 else row for row in rows) + " ]"
