"""Scoring as NIST's sclite and hubscr do it, and paired tests of two systems."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "score", "sonorant_scoring.score:score")
    register("command", "compare", "sonorant_scoring.compare:compare")
