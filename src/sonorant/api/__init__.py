"""The Python function behind each command. `settings` holds what `--set KEY=VALUE` would."""

import os

StrPath = str | os.PathLike[str]
