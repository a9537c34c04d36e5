"""Letter-to-sound tables."""

from pathlib import Path

from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.words import composed
from sonorant.errors import SonorantError
from sonorant.formats.lexicon import uncommented_lines


def read_letters(path: Path) -> GraphemeG2p:
    """Read `letters phone...` lines. Letters without phones are silent."""
    table: dict[str, tuple[str, ...]] = {}
    for number, line in uncommented_lines(path):
        letters, *phones = map(composed, line.split())
        if table.setdefault(letters, tuple(phones)) != tuple(phones):
            raise SonorantError(
                f"{path}, line {number}: '{letters}' is listed twice, with different sounds. "
                "Keep one, and put the exceptions in a lexicon."
            )
    if not any(table.values()):
        raise SonorantError(f"{path} has no sounds. Give `letters phone phone ...` on each line.")
    return GraphemeG2p(table)
