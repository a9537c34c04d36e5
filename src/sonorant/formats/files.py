"""Reading lines, and writing a file so that it is either whole or absent."""

import bz2
import gzip
import lzma
import os
import re
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from sonorant.errors import SonorantError

LONGEST_LINE = 1 << 24  # characters
FENCE = "```"  # starts the lines around text that was pasted from Markdown
UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
UNPACKING_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)
_BAD_BYTE = re.compile("[\udc80-\udcff]")


def read_lines(
    path: Path, strip: str | None = None, errors: str = "strict"
) -> Iterator[tuple[int, str]]:
    """Yield the number and stripped text of each non-blank line of a UTF-8 file, packed or not."""
    opener = UNPACKERS.get(path.suffix, open)
    # Bad bytes are let through as surrogates, so that the message can name their line.
    errors = "surrogateescape" if errors == "strict" else errors
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors=errors) as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
                if "\0" in line:
                    raise SonorantError(
                        f"{path}, line {number} has a zero byte, as UTF-16 and binary files do, so "
                        "it is not UTF-8 text. Save the file again as UTF-8."
                    )
                if not line.isascii() and _BAD_BYTE.search(line):
                    raise SonorantError(
                        f"{path}, line {number} is not UTF-8 text. Save the file again as UTF-8."
                    )
                if len(line) == LONGEST_LINE:
                    raise SonorantError(f"{path}, line {number} is over 16 MB long. Split it.")
                # Files that were joined may have a byte-order mark at the start of any line.
                if text := line.removeprefix("\ufeff").strip(strip):
                    yield number, text
    except UNPACKING_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        raise SonorantError(f"{path} cannot be read: {reason}. Check the path and file.") from error


class FileKept(SonorantError):
    """A file was not written, because the one in its place may be a user's own."""


class Guard(Protocol):
    """Decides whether files may be replaced or removed. See `runtime.outputs`."""

    def replace(self, path: Path, finished: Path) -> None: ...

    def remove(self, path: Path) -> None: ...


_GUARDS: dict[Path, Guard | None] = {}  # shared by all threads, since any of them may write


@contextmanager
def guarded(place: Path, guard: Guard | None) -> Iterator[None]:
    """Put a file, or all that is in a folder, under `guard`. None exempts it from an outer one."""
    _GUARDS[place.absolute()] = guard
    try:
        yield
    finally:
        _GUARDS.pop(place.absolute(), None)


def guard_of(path: Path) -> Guard | None:
    places = (path.absolute(), *path.absolute().parents)
    return next((_GUARDS.get(place) for place in places if place in _GUARDS), None)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield temporary
        if guard := guard_of(path):
            guard.replace(path.absolute(), temporary)
        else:
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Remove a file, unless its guard keeps it."""
    if guard := guard_of(path):
        guard.remove(path.absolute())
    else:
        path.unlink(missing_ok=True)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write UTF-8 text, packed if the name ends in `.gz`, `.bz2` or `.xz`."""
    opener = (UNPACKERS | {".gz": partial(gzip.open, compresslevel=4)}).get(path.suffix, open)
    with (
        replacing(path) as temporary,
        opener(temporary, "wt", encoding="utf-8", newline="") as file,
    ):
        file.writelines(f"{line}\n" for line in lines)


def beside(folder: Path, name: str) -> Path:
    """Kaldi's paths start from where it is run; people also write them from the folder itself."""
    path = Path(name.strip('"'))
    starts = (Path(), folder, *folder.absolute().parents[:2])
    existing = (start / path for start in starts if os.path.exists(start / path))  # noqa: PTH110
    return next(existing, folder / path).absolute()
