"""The Python function behind each command. `settings` holds what `--set KEY=VALUE` would."""

import os
from collections.abc import Sequence
from pathlib import Path

StrPath = str | os.PathLike[str]


def optional_path(path: StrPath | None) -> Path | None:
    return Path(path) if path else None


def paths(one_or_more: StrPath | Sequence[StrPath]) -> list[Path]:
    return (
        [Path(one_or_more)]
        if isinstance(one_or_more, str | os.PathLike)
        else list(map(Path, one_or_more))
    )
