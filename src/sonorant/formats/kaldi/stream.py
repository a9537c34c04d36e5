"""Kaldi's tokens, numbers, vectors and matrices, in binary or text.

Every size is checked against the bytes that remain before anything is allocated.
"""

import gzip
import math
import mmap
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError

_TOKEN = re.compile(rb"\s*(\S{1,1000})[ \t]?")
_BRACKET = re.compile(rb"\s*\[")
_END = re.compile(rb"\s*\Z")
# How much of each of a column's four quartile values goes into each of its 256 codes.
_SHARES = np.array([np.interp(np.arange(256), [0, 64, 192, 255], knots) for knots in np.eye(4)])
_PLAIN = {"FM": "<f4", "DM": "<f8", "FV": "<f4", "DV": "<f8"}
_DAMAGE = (ValueError, LookupError, TypeError, ArithmeticError, RecursionError, struct.error)


class Stream:
    """A position in a file's bytes. `begin` reads whether the next object is binary."""

    def __init__(self, data: Any, at: int = 0) -> None:
        self.data, self.at, self.binary = data, at, False

    @property
    def finished(self) -> bool:
        return bool(_END.match(self.data, self.at))

    def begin(self) -> "Stream":
        self.binary = self.data[self.at : self.at + 2] == b"\0B"
        self.at += 2 * self.binary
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
        if not (found := _TOKEN.match(self.data, self.at)):
            raise ValueError("it ends early")
        self.at = found.end()
        return found[1].decode()

    def expect(self, *tokens: str) -> None:
        for wanted in tokens:
            if (found := self.token()) != wanted:
                raise ValueError(f"expected {wanted}, but found {found[:40]!r}")

    def integer(self) -> int:
        return self.unpack("<xi")[0] if self.binary else int(self.token())

    def real(self) -> float:
        if not self.binary:
            return float(self.token())
        return self.unpack("<d" if self.take(1) == b"\x08" else "<f")[0]

    def integers(self) -> list[int]:
        """Read a list as a model holds it."""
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
            shape = [self.integer() for _ in range(1 + (kind[1] == "M"))]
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
        quartiles = low + span / 65535 * self.numbers("<u2", columns, 4)
        codes, values = self.numbers("u1", columns, rows), (quartiles @ _SHARES).astype(np.float32)
        return values.take(codes.T + 256 * np.arange(columns))


@contextmanager
def opened(path: Path, kind: str, at: int = 0) -> Iterator[Stream]:
    """Yield a stream on a plain or gzipped file. Any fault in reading it names the file."""
    with ExitStack() as stack:
        try:
            stat = path.stat()
            if path.suffix == ".gz":
                data: Any = _unzipped(path, stat.st_mtime_ns)
            else:
                number = stack.enter_context(path.open("rb")).fileno()
                size, access = stat.st_size, mmap.ACCESS_READ
                data = stack.enter_context(mmap.mmap(number, 0, access=access)) if size else b""
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise SonorantError(f"{path} cannot be read: {reason}. Check the path.") from error
        stream = Stream(data, at)
        try:
            with np.errstate(all="ignore"):
                yield stream
        except SonorantError:
            raise
        except _DAMAGE as error:
            raise SonorantError(
                f"{path} is damaged, or is not {kind}: near byte {stream.at}, {str(error)[:120]}. "
                "Copy it again."
            ) from error


@lru_cache(1)
def _unzipped(path: Path, changed: int) -> bytes:
    return gzip.decompress(path.read_bytes())


def as_text(values: Array) -> str:
    """Return a vector or matrix in Kaldi's text form."""
    rows = (" ".join(map("{:.8g}".format, row)) for row in np.atleast_2d(values).tolist())
    return "[ " + "".join(f"\n{row}" if values.ndim == 2 else row for row in rows) + " ]"
