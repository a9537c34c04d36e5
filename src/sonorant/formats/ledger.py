"""The file `.sonorant`, which records what the toolkit has written in a folder.

Each line is a JSON list of a file's name and the SHA-256 of its bytes, and a later line overrides
an earlier one. A line with only a name, as release 0.3.0 wrote, says nothing about the contents.
"""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

LEDGER = ".sonorant"


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def ledger_line(name: str, digest: str) -> bytes:
    return f"{json.dumps([name, digest])}\n".encode()


def parse_ledger(contents: bytes) -> dict[str, str]:
    """Return the digests by file name. A damaged line is skipped, so its file is left alone."""
    digests = {}
    for line in contents.splitlines():
        with suppress(ValueError):
            match json.loads(line):
                case [str(name), str(digest)] if _stays_inside(Path(name)):
                    digests[name] = digest
    return digests


def is_unchanged(path: Path, digest: str | None) -> bool:
    """Whether `path` is a plain file whose bytes have that digest."""
    return bool(digest) and path.is_file() and not path.is_symlink() and file_digest(path) == digest


def unchanged_files(folder: Path, suffix: str) -> set[Path]:
    """Return the resolved paths of the files with `suffix` that are still as they were written."""
    ledger = folder / LEDGER
    digests = parse_ledger(ledger.read_bytes()) if ledger.is_file() else {}
    return {
        (folder / name).resolve()
        for name, digest in digests.items()
        if name.endswith(suffix) and is_unchanged(folder / name, digest)
    }


def users_files(files: list[Path], suffixes: Collection[str]) -> list[Path]:
    """Return the files with these suffixes, except our own results that nobody has edited."""
    matching = [file for file in files if file.suffix.lower() in suffixes]
    kinds = {(file.parent, file.suffix) for file in matching}
    results = {path for folder, suffix in kinds for path in unchanged_files(folder, suffix)}
    return [file for file in matching if not results or file.resolve() not in results]


def _stays_inside(name: Path) -> bool:
    return ".." not in name.parts and not name.anchor
