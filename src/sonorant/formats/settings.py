"""Settings in a TOML file."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sonorant.errors import SonorantError


def read_settings(path: str | os.PathLike[str]) -> dict[str, object]:
    """Return what `--set` would: a table's keys follow its name, and `name` chooses its plugin."""
    try:
        return dict(_flat(tomllib.loads(Path(path).read_text("utf-8-sig")), ""))
    except UnicodeError as error:
        raise SonorantError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SonorantError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes, and choose a plugin "
            'that has options of its own as [classifier] and then name = "svc".'
        ) from error


def _flat(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix[:-1] if prefix and key == "name" else prefix + key, value
