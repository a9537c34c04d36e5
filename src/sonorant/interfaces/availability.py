"""Plugins that need a package which an installation may lack."""

from dataclasses import fields
from typing import Any, Protocol, runtime_checkable

from sonorant.errors import SetupError


@runtime_checkable
class NeedsPackage(Protocol):
    """A plugin of any kind. A recipe leaves out a default system that lacks its package."""

    def missing_package(self) -> str | None:
        """Return a message that says what to install, or None if nothing is missing."""


def missing_package(plugin: Any) -> str | None:
    """Return the message of the plugin, or of the first of its parts, that lacks a package."""
    if isinstance(plugin, NeedsPackage) and (message := plugin.missing_package()):
        return message
    parts = (getattr(plugin, spec.name) for spec in fields(plugin) if "kind" in spec.metadata)
    return next(filter(None, map(missing_package, parts)), None)


def require_packages(plugin: Any) -> None:
    if message := missing_package(plugin):
        raise SetupError(message)
