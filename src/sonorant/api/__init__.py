"""The Python function behind each command. `settings` holds what `--set KEY=VALUE` would."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

StrPath = str | os.PathLike[str]


def optional_path(path: StrPath | None) -> Path | None:
    return Path(path) if path else None


@contextmanager
def folder_or_temporary(out: StrPath | None) -> Iterator[Path]:
    with TemporaryDirectory(prefix="sonorant-") if out is None else nullcontext(out) as folder:
        yield Path(folder)


def paths(one_or_more: StrPath | Sequence[StrPath]) -> list[Path]:
    return (
        [Path(one_or_more)]
        if isinstance(one_or_more, str | os.PathLike)
        else list(map(Path, one_or_more))
    )
