"""Checks recordings, transcripts, a lexicon and a language model before training."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "validate", "sonorant_validation.command:validate")
    register("command", "suspects", "sonorant_validation.suspects:find_suspects")
