"""Edinburgh Speech Tools tracks, binary or ASCII, as in MOCHA-TIMIT."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from sonorant.data import Array
from sonorant.data.mocha_layout import MOCHA_COLUMNS
from sonorant.data.track import EmaRecording, Track
from sonorant.formats.files import replacing
from sonorant.interfaces.tracks import TrackHints
from sonorant_ema.formats.checking import reading, timed_track


@dataclass(frozen=True)
class EstTrack:
    """Edinburgh Speech Tools tracks, binary or ASCII, as in MOCHA-TIMIT."""

    suffixes: ClassVar[tuple[str, ...]] = (".ema", ".est")

    def read(self, path: Path, hints: TrackHints) -> Track:
        with reading(path):
            times, values, names = _read(path)
            return timed_track(path, times, hints.scale * values, names)

    def write(self, path: Path, recording: EmaRecording) -> None:
        """Write binary rows of a time, a flag that says that the row is no gap, and the values."""
        track = recording.track
        header = [
            *("EST_File Track", "DataType binary", "ByteOrder 01"),
            *(f"NumFrames {len(track.values)}", f"NumChannels {len(track.channels)}"),
            *("EqualSpace 1", "BreaksPresent true", "Units mm"),
            *(f"Channel_{n} {'_'.join(name.split())}" for n, name in enumerate(track.channels)),
            "EST_Header_End\n",
        ]
        rows = np.column_stack([track.times, ~np.isnan(track.values).all(axis=1), track.values])
        with replacing(path) as temporary:
            temporary.write_bytes("\n".join(header).encode() + rows.astype("<f4").tobytes())


def _read(path: Path) -> tuple[Array, Array, list[str]]:
    """Return times, (T, C) values and names. A file without a header has MOCHA's columns."""
    head, header_end, body = path.read_bytes().partition(b"EST_Header_End")
    if header_end:
        lines = (line.split(maxsplit=1) for line in head.decode().splitlines())
        header = {line[0]: line[1].strip() for line in lines if len(line) == 2}
        names = [header.get(f"Channel_{n}", f"track{n}") for n in range(int(header["NumChannels"]))]
        flagged = header.get("BreaksPresent", "false").lower() == "true"
        rows = _rows(header, body.partition(b"\n")[2], 1 + flagged + len(names))
    elif not head.strip():
        raise ValueError("it is empty")
    else:
        header, names, flagged = {}, list(MOCHA_COLUMNS), True
        rows = np.loadtxt(head.splitlines(), ndmin=2)
        if rows.shape[1] != 2 + len(MOCHA_COLUMNS):
            raise ValueError("it has no header, and not the 22 columns of MOCHA")
    is_mocha = set(names) >= set(MOCHA_COLUMNS) - {"****"} and header.get("Units") != "mm"
    values = rows[:, 1 + flagged :] / (100 if is_mocha else 1)
    if flagged:
        values[rows[:, 1] == 0] = np.nan
    named = [n for n, name in enumerate(names) if name != "****"]
    return rows[:, 0], values[:, named], [names[n] for n in named]


def _rows(header: dict[str, str], body: bytes, width: int) -> Array:
    count = int(header["NumFrames"])
    if header.get("DataType") == "binary":
        order = ">" if header.get("ByteOrder") == "10" else "<"
        numbers = np.frombuffer(body, f"{order}f4", min(count * width, len(body) // 4))
    else:
        numbers = np.array(body.split(), float)
    if len(numbers) != count * width:
        raise ValueError(f"its header promises {count} frames, and it has {len(numbers) // width}")
    return numbers.reshape(count, width).astype(float)
