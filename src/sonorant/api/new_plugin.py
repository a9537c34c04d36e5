"""`sonorant new-plugin`."""

from pathlib import Path
from typing import TYPE_CHECKING

from sonorant import registry
from sonorant.api import StrPath

if TYPE_CHECKING:  # The interfaces import numpy, which this command has no use for.
    from sonorant.interfaces.commands import PackageWriter


def new_plugin(kind: str, name: str, out: StrPath | None = None) -> Path:
    """Write a package with a working plugin and its test in `out`, by default `sonorant-<name>`.

    Examples:
        >>> sonorant.new_plugin("features", "ear").name
        'sonorant-ear'
    """
    write_package: PackageWriter = registry.command("new-plugin")
    folder = Path(out or f"sonorant-{name}")
    write_package(kind, name, folder)
    return folder
