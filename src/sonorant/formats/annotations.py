"""Reads a file of annotations, whether it is Praat's or ELAN's."""

from pathlib import Path

from sonorant.data.tiers import Tier
from sonorant.errors import SonorantError
from sonorant.formats.elan import read_eaf
from sonorant.formats.praat import read_textgrid, write_textgrid

__all__ = ["SUFFIXES", "read_tiers", "write_textgrid"]

SUFFIXES = (".eaf", ".textgrid")
MOST_BYTES = 200 << 20


def read_tiers(path: Path, audio: Path | None = None) -> list[Tier]:
    """Return the tiers in the file's order, with times in seconds from the start of `audio`.

    `audio` matters only to an ELAN file, which may link several media with an offset for each.
    """
    try:
        if path.stat().st_size > MOST_BYTES:
            raise SonorantError(f"{path} is over the limit of {MOST_BYTES >> 20} MB. Split it.")
        return read_eaf(path, audio) if path.suffix.lower() == ".eaf" else read_textgrid(path)
    except OSError as error:
        raise SonorantError(
            f"{path} cannot be read: {error.strerror}. Check the path and file."
        ) from error
