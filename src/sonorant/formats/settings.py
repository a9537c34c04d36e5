"""Settings in a TOML file."""

import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sonorant.errors import SonorantError
from sonorant.formats.files import FENCE, read_lines


def read_settings(path: str | os.PathLike[str]) -> dict[str, object]:
    """Return what `--set` would: a table's keys follow its name, and `name` chooses its plugin.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("options.toml").write_text('[features]\\nname = "plp"\\nbands = 20')
        >>> sonorant.read_settings("options.toml")
        {'features': 'plp', 'features.bands': 20}
    """
    lines = {n: line for n, line in read_lines(Path(path)) if not line.startswith(FENCE)}
    text = "\n".join(lines.get(n + 1, "") for n in range(max(lines, default=0)))
    try:
        return dict(_flat(tomllib.loads(re.sub(r"\xa0(?=\s*=)|(?<==)\xa0", " ", text)), ""))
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
