"""Unpacks gzipped input in blocks, so that its size does not decide how much memory is used."""

import gzip
import threading
import uuid
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sonorant.errors import SonorantError
from sonorant.formats.files import UNPACKERS, UNPACKING_ERRORS

_BLOCK_BYTES = 1 << 20
# Real archives and language models shrink far less than this. One repeated byte shrinks 1,000-fold.
_MOST_RATIO = 200
_FREE_BYTES = 32 << 20  # Up to this size, a file may shrink by any ratio.

_lock = threading.Lock()
_copies: dict[tuple[Path, int, int], Path | str] = {}  # Each is a plain copy, or why there is none.


def unpacked_blocks(path: Path) -> Iterator[bytes]:
    """Yield the contents of a gzipped file, and refuse it as soon as it grows out of proportion."""
    size = 0
    try:
        with path.open("rb") as packed, UNPACKERS.get(path.suffix, gzip.open)(packed) as file:
            while block := file.read(_BLOCK_BYTES):
                size += len(block)
                if size > _FREE_BYTES + _MOST_RATIO * packed.tell():
                    raise SonorantError(
                        f"{path} unpacks to over {_MOST_RATIO} times its size, which real data "
                        "seldom does. If you trust it, unpack it with gunzip and give the result."
                    )
                yield block
    except UNPACKING_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        raise SonorantError(f"{path} cannot be read: {reason}. Check the path and file.") from error


def check_unpacked_size(path: Path) -> None:
    """Refuse a file as `unpacked_blocks` does, before a slower reader spends time on it."""
    for _ in unpacked_blocks(path):
        pass


def plain_copy(path: Path) -> Path:
    """Return an unpacked copy of a file, which is made once and lasts until the program ends.

    gzip cannot seek, so without the copy, each entry of an archive would cost a pass over it.
    """
    stat = path.stat()
    version = path.absolute(), stat.st_mtime_ns, stat.st_size
    with _lock:
        if version not in _copies:
            _copies[version] = _copy_or_fault(path)
    copy = _copies[version]
    if isinstance(copy, str):
        raise SonorantError(copy)
    return copy


def _copy_or_fault(path: Path) -> Path | str:
    copy = Path(_scratch_folder().name, uuid.uuid4().hex)
    try:
        with copy.open("wb") as file:
            file.writelines(unpacked_blocks(path))
    except SonorantError as error:
        fault = str(error)
    except OSError as error:
        fault = f"{path} cannot be unpacked in {copy.parent}: {error.strerror}. Set TMPDIR."
    else:
        return copy
    copy.unlink(missing_ok=True)
    return fault


@cache
def _scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="sonorant-")
