"""Writes alignments and lattices as HTK reads them, and reads its lattices."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("export", "htk", "sonorant_htk.export:HtkExport")
