"""MVIEW's MATLAB files, which hold the audio and phone labels beside the coils.

A file has an array of structures with a NAME, an SRATE in Hz and a (samples, axes) SIGNAL.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Phone, Track
from sonorant.errors import SonorantError
from sonorant.formats.audio import FULL_SCALE, RATES
from sonorant.formats.files import replacing
from sonorant.interfaces.tracks import TrackHints
from sonorant_ema.coils import coils_of
from sonorant_ema.formats.checking import reading
from sonorant_ema.formats.matlab import read_structures

_FIELDS = ("NAME", "SRATE", "SIGNAL")
_LONGEST_NAME = 63  # of a MATLAB variable


@dataclass(frozen=True)
class Mview:
    """MVIEW's MATLAB files, of any version up to 7.3, with their audio and phones."""

    suffixes: ClassVar[tuple[str, ...]] = (".mat",)

    def read(self, path: Path, hints: TrackHints) -> Track:
        coils = [s for s in _signals(path) if np.ndim(s["SIGNAL"]) == 2 and not _is_audio(s)]
        with reading(path):
            if len({(float(coil["SRATE"]), len(coil["SIGNAL"])) for coil in coils}) != 1:
                raise ValueError("it needs coils that share one rate and length")
            positions = [np.asarray(coil["SIGNAL"], float)[:, :3] for coil in coils]
        pairs = zip(coils, positions, strict=True)
        names = [f"{coil['NAME']}_{axis}" for coil, xyz in pairs for axis in "xyz"[: xyz.shape[1]]]
        return Track(hints.scale * np.hstack(positions), tuple(names), float(coils[0]["SRATE"]))

    def write(self, path: Path, recording: EmaRecording) -> None:
        """MVIEW wants the audio first, and a variable that has the file's name."""
        from scipy.io import savemat

        track = recording.track
        sound = (recording.samples / FULL_SCALE).astype(np.float32)[:, None]
        signals = [("AUDIO", float(recording.rate), sound)]
        signals += [
            (name.upper(), float(track.rate), v) for name, v in _trajectories(track).items()
        ]
        structures = np.array([signals], [(field, object) for field in _FIELDS])
        variable = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W", "_", path.stem, flags=re.ASCII))
        with replacing(path) as temporary, temporary.open("wb") as file:
            savemat(file, {variable[:_LONGEST_NAME]: structures})


def read_speech(path: Path) -> tuple[Array, int, tuple[Phone, ...]]:
    """Return samples on the 16-bit scale, their rate, and any phones."""
    sound = next(filter(_is_audio, _signals(path)), None)
    if sound is None or np.size(sound["SIGNAL"]) < 2 or not np.isfinite(sound["SIGNAL"]).all():
        raise SonorantError(f"{path} holds no usable AUDIO. Put a WAV file of the same name by it.")
    if round(sound["SRATE"]) not in RATES:
        raise SonorantError(f"{path} gives its AUDIO a rate of {sound['SRATE']} Hz. Correct it.")
    samples = np.reshape(sound["SIGNAL"], (len(sound["SIGNAL"]), -1))[:, 0]
    scale = FULL_SCALE if samples.dtype.kind == "f" and np.abs(samples).max() <= 2 else 1
    labels = np.atleast_1d(sound.get("PHONES", []))
    phones = tuple(Phone(str(label["LABEL"]), *map(float, label["OFFS"])) for label in labels)
    return samples.astype(np.float32) * scale, round(sound["SRATE"]), phones


def _signals(path: Path) -> list[dict[str, Any]]:
    return [
        structure
        for structure in read_structures(path)
        if structure.keys() >= set(_FIELDS)
        and isinstance(structure["SRATE"], int | float)
        and 0 < structure["SRATE"] < np.inf
    ]


def _is_audio(signal: dict[str, Any]) -> bool:
    return str(signal["NAME"]).upper() == "AUDIO"


def _trajectories(track: Track) -> dict[str, Array]:
    """Return a (T, axes) signal for each coil, and then a (T, 1) signal for each other channel.

    MVIEW knows an axis by its column, so one that the track lacks is a column of zeros.
    """
    coils = coils_of(track.channels)
    axes = "xyz" if any("z" in columns for columns in coils.values()) else "xy"
    padded = np.pad(track.values.astype(float), ((0, 0), (0, 1)))
    signals = {coil: padded[:, [own.get(axis, -1) for axis in axes]] for coil, own in coils.items()}
    used = {column for columns in coils.values() for column in columns.values()}
    others = {name: padded[:, [n]] for n, name in enumerate(track.channels) if n not in used}
    return signals | others
