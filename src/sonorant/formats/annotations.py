"""Reads a file of annotations with the plugin of the kind `annotation` that has its suffix."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sonorant import registry
from sonorant.data.tiers import Tier
from sonorant.errors import SonorantError

MOST_BYTES = 200 << 20


def formats_by_suffix() -> dict[str, Any]:
    """Return the formats, bundled ones first. One that is broken shows in `sonorant plugins`."""
    formats: dict[str, Any] = {}
    for name in registry.installed().names("annotation"):
        with suppress(SonorantError):
            plugin = registry.create("annotation", name)
            formats |= {suffix: formats.get(suffix, plugin) for suffix in plugin.suffixes}
    return formats


def read_tiers(path: Path, audio: Path | None = None) -> list[Tier]:
    """Return the tiers, with times in seconds from the start of `audio`. The default is Praat's."""
    plugin = formats_by_suffix().get(path.suffix.lower()) or registry.create("annotation", "praat")
    try:
        if path.stat().st_size > MOST_BYTES:
            raise SonorantError(f"{path} is over the limit of {MOST_BYTES >> 20} MB. Split it.")
        return plugin.read(path, audio)
    except OSError as error:
        raise SonorantError(
            f"{path} cannot be read: {error.strerror}. Check the path and file."
        ) from error


def write_textgrid(path: Path, tiers: Sequence[Tier], seconds: float) -> None:
    """Write Praat's long text form, covering at least the time from 0 to `seconds`."""
    registry.create("annotation", "praat").write(path, tiers, seconds)
