"""The work that `sonorant.api` leaves to bundled plugins.

Each is a function that a plugin registers as a `command`, under the name that its docstring gives.
"""

from pathlib import Path
from typing import Any, Protocol

from sonorant.options import Settings


class PackageWriter(Protocol):
    """`new-plugin`: writes a package with a working plugin of `kind`, and its test."""

    def __call__(self, kind: str, name: str, folder: Path) -> None: ...


class ConformanceCheck(Protocol):
    """`check`: raises `ConformanceError` unless a plugin keeps the contract of its kind."""

    def __call__(
        self, kind: str, plugin: Any, settings: Settings | None, corpus: Path | None
    ) -> None: ...
