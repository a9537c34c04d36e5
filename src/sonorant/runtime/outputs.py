"""The one rule for `--out`, which keeps every command from losing a user's file.

A file is replaced or removed only if it is, byte for byte, what the toolkit last wrote there, and
the present command does not read it. A command opens its folder with `output_folder`, and from then
on every write that goes through `formats.files` is checked against the rule and recorded.
"""

import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from sonorant.errors import SonorantError
from sonorant.formats import files
from sonorant.formats.ledger import LEDGER, file_digest, is_unchanged, ledger_line, parse_ledger

# What Windows forbids in a name, with its device names, and a % that would read as an escape.
_UNSAFE = re.compile(
    r'[:*?"<>|\x01-\x1f]|%(?=[0-9A-F]{2})|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE
)
_LONGEST_NAME = 240  # bytes


class OutputFolder:
    """An open `--out` folder. Names are paths from the folder, with forward slashes."""

    def __init__(self, path: Path, ledger: BinaryIO, inputs: Iterable[Path | None]) -> None:
        self.path, self._ledger, self._inputs = path, ledger, inputs
        ledger.seek(0)
        self._digests = parse_ledger(ledger.read())
        self._recording = threading.Lock()

    @property
    def written(self) -> list[str]:
        """The names of the files that this command or an earlier one wrote."""
        return list(self._digests)

    def reason_to_keep(self, name: str) -> str | None:
        """Return why the file must stay as it is, or None if it is absent or may be replaced."""
        path = self.path / name
        if not os.path.lexists(path):
            return None
        if _identity(path) in self._input_identities:
            return f"{path} is an input of this command, so it is kept. Choose another --out."
        if is_unchanged(path, self._digests.get(name)):
            return None
        cause = "has been edited" if name in self._digests else "may hold your own work"
        return f"{path} {cause}, so it is kept. Move it away, or choose another --out."

    def claim(self, names: Iterable[str]) -> None:
        """Raise if any of these files may not be written, before work is spent on them."""
        for name in names:
            if reason := self.reason_to_keep(name):
                raise SonorantError(reason)

    def discard(self, names: Iterable[str]) -> None:
        """Remove those of an earlier run's files that the rule allows, so none is taken for new."""
        for name in names:
            if name in self._digests and not self.reason_to_keep(name):
                (self.path / name).unlink(missing_ok=True)
                del self._digests[name]

    def replace(self, path: Path, finished: Path) -> None:
        """Rename the `finished` file to `path`. The rule is checked again, as users edit early."""
        name, digest = path.relative_to(self.path).as_posix(), file_digest(finished)
        if (reason := self.reason_to_keep(name)) and not is_unchanged(path, digest):
            raise files.FileKept(reason)
        finished.replace(path)
        with self._recording:
            self._digests[name] = digest
            self._ledger.write(ledger_line(name, digest))

    def remove(self, path: Path) -> None:
        self.discard([path.relative_to(self.path).as_posix()])

    def compact(self) -> None:
        """Leave one line in the ledger for each file."""
        self._ledger.truncate(0)
        self._ledger.write(b"".join(ledger_line(*pair) for pair in self._digests.items()))

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | None]:
        return {_identity(path) for path in self._inputs if path} - {None}


@contextmanager
def output_folder(
    path: Path, names: Iterable[str] = (), inputs: Iterable[Path | None] = ()
) -> Iterator[OutputFolder]:
    """Open `path` for this command alone, and claim `names`. `inputs` are the files it reads."""
    with _opened(path, inputs, exclusive=True) as folder, files.guarded(folder.path, folder):
        folder.claim(names)
        yield folder
        folder.compact()


@contextmanager
def output_file(path: Path, inputs: Iterable[Path | None] = ()) -> Iterator[None]:
    """Claim one file. Other commands may write other files in its folder at the same time."""
    if path.is_dir():
        raise SonorantError(f"{path} is a folder. Give the name of a file as --out.")
    with _opened(path.parent, inputs, exclusive=False) as folder, files.guarded(path, folder):
        folder.claim([path.name])
        yield


def claim(folder: Path, names: Iterable[str]) -> None:
    """Let a plugin check, before it works, that it may write these files in the `--out` folder."""
    if isinstance(guard := files.guard_of(folder), OutputFolder):
        guard.claim((folder.absolute() / name).relative_to(guard.path).as_posix() for name in names)


def discard(folder: Path, pattern: str) -> None:
    """Let a plugin remove an earlier run's files that match a glob, where the rule allows."""
    if guard := files.guard_of(folder):
        for path in folder.absolute().glob(pattern):
            guard.remove(path)


def file_name(utterance: str, suffix: str) -> str:
    """Return a name for an utterance's own file that is legal on every system.

    A character that Windows forbids becomes % and its hexadecimal code, as in a URL.
    """
    name = _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", utterance) + suffix
    if set(utterance) & set("/\\\0") or len(name.encode()) > _LONGEST_NAME:
        raise SonorantError(
            f"The utterance id '{utterance}' cannot name a file. Use a short id without / or \\."
        )
    return name


@contextmanager
def _opened(path: Path, inputs: Iterable[Path | None], exclusive: bool) -> Iterator[OutputFolder]:
    if path.exists() and not path.is_dir():
        raise SonorantError(f"{path} is a file. Give a folder as --out.")
    if (path / LEDGER).is_symlink():
        raise SonorantError(f"{path / LEDGER} is a link. Remove it, or choose another --out.")
    path.mkdir(parents=True, exist_ok=True)
    with (path / LEDGER).open("a+b", buffering=0) as ledger:
        if exclusive and not _lock(ledger):
            raise SonorantError(
                f"Another sonorant command is writing to {path}. "
                "Wait until it ends, or choose another --out."
            )
        yield OutputFolder(path.absolute(), ledger, inputs)


def _lock(file: BinaryIO) -> bool:
    """Return False if another run has the lock. It ends with its process, so it is never stale."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(1 << 30)  # Windows bars others from locked bytes, so lock unused ones.
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # Some clusters' file systems have no locks.
        pass
    return True


def _identity(path: Path) -> tuple[int, int] | None:
    """Return what is the same for every path and link that leads to one file."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
