"""Grammars: JSGF files, and lists of phrases.

`command.py` is the place to start reading. `jsgf.py` parses a file into the `rules.py` of a
grammar, and `network.py` turns those into a graph of words.
"""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "grammar", "sonorant_grammar.command:with_grammar")
