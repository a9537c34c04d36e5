"""An output folder that never loses a file which the toolkit did not make."""

import json
from collections.abc import Iterable
from pathlib import Path

from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines, write_lines

_LEDGER = ".sonorant"


def claim(folder: Path, names: Iterable[str]) -> None:
    """Reserve files or sub-folders of `folder` for writing, before any work is spent on them."""
    if folder.exists() and not folder.is_dir():
        raise SonorantError(f"{folder} is a file. Give a folder as --out.")
    wanted, made = set(names), claimed(folder)
    for name in sorted(wanted - made):
        if (folder / name).exists() or (folder / name).is_symlink():
            raise SonorantError(
                f"{folder / name} exists, and sonorant did not make it. "
                "Move it away, or choose another --out."
            )
    write_lines(folder / _LEDGER, map(json.dumps, sorted(made | wanted)))


def claim_file(path: Path) -> None:
    if path.is_dir():
        raise SonorantError(f"{path} is a folder. Give the name of a file as --out.")
    claim(path.parent, [path.name])


def claimed(folder: Path) -> set[str]:
    ledger = folder / _LEDGER
    try:
        names = {str(json.loads(line)) for _, line in read_lines(ledger)} if ledger.exists() else ()
    except ValueError as error:
        raise SonorantError(f"{ledger} is damaged. Choose another --out.") from error
    return {name for name in names if ".." not in Path(name).parts and not Path(name).anchor}


def file_name(utterance: str, suffix: str) -> str:
    """Return the name of an utterance's own output file, which must stay inside its folder."""
    if set(utterance) & set("/\\:\0") or len(utterance.encode()) > 200:
        raise SonorantError(
            f"The utterance id '{utterance}' cannot name a file. Use a short id without / \\ or :."
        )
    return utterance + suffix


def discard(folder: Path, names: Iterable[str]) -> None:
    """Remove those of an earlier run's files that this run does not replace."""
    for name in claimed(folder).intersection(names):
        (folder / name).unlink(missing_ok=True)
