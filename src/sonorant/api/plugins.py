"""`sonorant plugins`."""

from dataclasses import dataclass

from sonorant import registry
from sonorant.arguments import brief_repr
from sonorant.errors import SonorantError


@dataclass(frozen=True)
class Plugins:
    """The plugins that load, in the order of their kinds, and a message for each that does not."""

    entries: list[registry.Entry]
    failures: list[str]

    __repr__ = brief_repr


def plugins() -> Plugins:
    """Try to load every installed plugin.

    Examples:
        >>> ("system", "sat") in [(e.kind, e.name) for e in sonorant.plugins().entries]
        True
    """
    installed = registry.installed()
    listed = Plugins([], list(installed.failures))
    for kind in registry.KINDS:
        for name in installed.names(kind):
            try:
                installed.find(kind, name).load()
                listed.entries.append(installed.find(kind, name))
            except SonorantError as error:
                listed.failures.append(str(error))
    return listed
