"""The `.txy` files of the University of Wisconsin's X-ray microbeam database."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from sonorant.data.track import Track
from sonorant.interfaces.tracks import TrackHints
from sonorant_ema.formats.checking import reading, timed_track
from sonorant_ema.formats.number_rows import number_table, titles_and_rows

# The pellets are on the lips, the tongue from its tip, and the mandible's incisor and molar.
_PELLETS = ("ul", "ll", "t1", "t2", "t3", "t4", "mi", "mm")
_CHANNELS = [f"{pellet}_{axis}" for pellet in _PELLETS for axis in "xy"]
_MISTRACKED = 1_000_000


@dataclass(frozen=True)
class Microbeam:
    """X-ray microbeam: rows of microseconds, and then x and y of eight pellets in microns."""

    suffixes: ClassVar[tuple[str, ...]] = (".txy",)

    def read(self, path: Path, hints: TrackHints) -> Track:
        width = 1 + len(_CHANNELS)
        with reading(path):
            table = number_table(path, titles_and_rows(path)[1], width, range(width))
        microns = np.where(np.abs(table[:, 1:]) >= _MISTRACKED, np.nan, table[:, 1:])
        return timed_track(path, table[:, 0] / 1e6, microns / 1000, _CHANNELS)
