"""Registers the plugin by its path, so that only the commands which use it import it."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("features", "gammatone", "sonorant_gammatone.plugin:Gammatone")
