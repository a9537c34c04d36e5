"""The position files of Carstens' AG500 and AG501 articulographs, and their exports as text."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import ClassVar

import numpy as np

from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.errors import SonorantError
from sonorant.interfaces.tracks import TrackHints
from sonorant_ema.formats.checking import reading
from sonorant_ema.formats.number_rows import filled_width, number_table, titles_and_rows
from sonorant_ema.formats.track_table import is_time_column

_AG500_COILS, _AG500_RATE = 12, 200.0
_AG501_COILS, _AG501_RATES = (8, 16, 24), (250.0, 1250.0)
_EXPORTED_RATES = (100.0, _AG500_RATE, 500.0, *_AG501_RATES)
_AXES = ("x", "y", "z")
_VALUES = (*_AXES, "phi", "theta", "rms", "extra")  # of each coil
_HEADER = re.compile(
    rb"AG50xDATA_V00[23]\s+(\d+)\s+NumberOfChannels=(\d+)\s+SamplingFrequencyHz=([\d.]+)"
)
_COLUMN = re.compile(rf"#? ?(.+?)[_ .-]*({'|'.join(_VALUES)})(?: ?[(\[](?:mm|deg|°)[)\]])?")

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class Carstens:
    """Carstens' binary positions: the AG500's, which have no header, and the AG501's."""

    suffixes: ClassVar[tuple[str, ...]] = (".pos",)

    def read(self, path: Path, hints: TrackHints) -> Track:
        with reading(path):
            data, size, coils, rate = path.read_bytes(), 0, _AG500_COILS, hints.rate or _AG500_RATE
            if match := _HEADER.match(data):
                size, coils, rate = int(match[1]), int(match[2]), float(match[3])
            elif data.startswith(b"AG50x"):
                raise ValueError("its header is neither V002 nor V003")
            frames, rest = divmod(len(data) - size, 4 * len(_VALUES) * max(coils, 1))
            if not (coils and rate) or frames < 1 or rest:
                raise ValueError(f"it does not hold whole frames of {coils} coils")
            table = np.frombuffer(data, "<f4", offset=size).reshape(-1, len(_VALUES))[:, :3]
        names = [column for column in _numbered_columns(coils) if column[1] in _AXES]
        return _positions(hints.scale * table.reshape(frames, -1).astype(float), names, rate)


@dataclass(frozen=True)
class CarstensText:
    """Carstens' positions as text: seven columns for each coil, and no column of times."""

    suffixes: ClassVar[tuple[str, ...]] = (".txt", ".asc", ".csv", ".tsv")

    def recognises(self, path: Path) -> bool:
        with suppress(SonorantError), reading(path):
            titles, rows = titles_and_rows(path)
            return bool(_columns(titles, next(rows, (0, []))[1]))
        return False

    def read(self, path: Path, hints: TrackHints) -> Track:
        with reading(path):
            titles, rows = titles_and_rows(path)
            first = next(rows, (0, []))
            if not (columns := _columns(titles, first[1])):
                raise ValueError("it has neither names such as Ch1_X, nor seven columns a coil")
            wanted = [n for n, (_, value) in enumerate(columns) if value in _AXES]
            table = number_table(path, chain([first], rows), len(columns), wanted)
        coils = len({columns[n][0] for n in wanted})
        if not titles and coils not in (_AG500_COILS, *_AG501_COILS) and _is_clock(table[:, 0]):
            raise SonorantError(f"{path} has no header with `time` and channel names. Add one.")
        rate = hints.rate or _rate_of_original(path) or _likely_rate(path, len(table), coils, hints)
        return _positions(hints.scale * table, [columns[n] for n in wanted], rate)


def _numbered_columns(coils: int) -> list[tuple[str, str]]:
    return [(f"ch{coil + 1}", value) for coil in range(coils) for value in _VALUES]


def _columns(titles: list[list[str]], first_row: list[str]) -> list[tuple[str, str]]:
    """Return each column's coil and value, or nothing if the text is not Carstens'."""
    width = filled_width(first_row)
    headers = [cells for cells in titles if filled_width(cells) >= width]
    if not width or any(is_time_column(name) for cells in headers for name in cells):
        return []
    if not headers:
        coils, rest = divmod(width, len(_VALUES))
        return [] if rest else _numbered_columns(coils)
    matches = [_COLUMN.fullmatch(name.lower()) for name in headers[0][: filled_width(headers[0])]]
    columns = [(match[1], match[2]) if match else ("", "") for match in matches]
    is_carstens = any(re.fullmatch(r"ch\d+", coil) or value == "phi" for coil, value in columns)
    return columns if is_carstens and any(value in _AXES for _, value in columns) else []


def _is_clock(column: Array) -> bool:
    return bool((np.diff(column) > 0).all())


def _positions(values: Array, columns: list[tuple[str, str]], rate: float) -> Track:
    """A coil that is unplugged reads 0 on all of its axes, which becomes a gap."""
    coils = np.array([coil for coil, _ in columns])
    for coil in set(coils):
        own = coils == coil
        values[np.ix_(~values[:, own].any(axis=1), own)] = np.nan
    return Track(values, tuple(map("_".join, columns)), rate)


def _rate_of_original(path: Path) -> float | None:
    """Return the rate in the header of the `.pos` file that lies beside an export, if one does."""
    with suppress(OSError, ValueError), path.with_suffix(".pos").open("rb") as file:
        if match := _HEADER.match(file.read(200)):
            return float(match[3])
    return None


def _likely_rate(path: Path, rows: int, coils: int, hints: TrackHints) -> float:
    """The machines record a sweep's sound and positions together, so both last equally long."""
    own_rates = (_AG500_RATE,) if coils == _AG500_COILS else _AG501_RATES
    if not hints.seconds:
        log.warning("%s states no rate, so %g Hz is assumed. Give `rate`.", path, own_rates[0])
        return own_rates[0]
    mismatches = {rate: abs(np.log(rows / rate / hints.seconds)) for rate in _EXPORTED_RATES}
    # Only the AG501 has 8, 16 or 24 coils, so a rate that it lacks must fit more closely.
    tolerance = 0.02 if coils in _AG501_COILS else 0.08
    fitting = [rate for rate in _EXPORTED_RATES if mismatches[rate] < tolerance]
    return min(fitting or own_rates, key=lambda rate: mismatches[rate])
