"""Combines the scores of N-best lists, and tunes their weights."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("combiner", "linear", "sonorant_combine.linear:Linear")
