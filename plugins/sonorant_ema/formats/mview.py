"""MVIEW's MATLAB files, which hold the audio and phone labels beside the coils."""

from pathlib import Path
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.track import Phone
from sonorant.errors import SonorantError
from sonorant.formats.audio import FULL_SCALE


def read_coils(path: Path) -> tuple[Array, Array, list[str]]:
    """Return times, (T, C) millimetres and names such as tt_x."""
    coils = [
        s for s in _signals(path) if np.ndim(s["SIGNAL"]) == 2 and s["NAME"].upper() != "AUDIO"
    ]
    if len({(coil["SRATE"], len(coil["SIGNAL"])) for coil in coils}) != 1:
        raise ValueError("it needs coils that share one rate and length")
    positions = [np.asarray(coil["SIGNAL"], float)[:, :3] for coil in coils]
    pairs = zip(coils, positions, strict=True)
    names = [f"{coil['NAME']}_{axis}" for coil, xyz in pairs for axis in "xyz"[: xyz.shape[1]]]
    return np.arange(len(positions[0])) / float(coils[0]["SRATE"]), np.hstack(positions), names


def read_speech(path: Path) -> tuple[Array, int, tuple[Phone, ...]]:
    """Return samples on the 16-bit scale, their rate, and any phones."""
    sound = next((s for s in _signals(path) if s["NAME"].upper() == "AUDIO"), None)
    if sound is None or not np.size(sound["SIGNAL"]) or not np.isfinite(sound["SIGNAL"]).all():
        raise SonorantError(f"{path} holds no usable AUDIO. Put a WAV file of the same name by it.")
    samples = np.reshape(sound["SIGNAL"], (len(sound["SIGNAL"]), -1))[:, 0]
    scale = FULL_SCALE if samples.dtype.kind == "f" and np.abs(samples).max() <= 2 else 1
    labels = np.atleast_1d(sound.get("PHONES", []))
    phones = tuple(Phone(str(label["LABEL"]), *map(float, label["OFFS"])) for label in labels)
    return samples.astype(np.float32) * scale, int(sound["SRATE"]), phones


def _signals(path: Path) -> list[dict[str, Any]]:
    from scipy.io import matlab

    try:
        variables = matlab.loadmat(path, simplify_cells=True).values()
    except Exception as error:  # scipy raises a dozen kinds for a damaged file
        raise SonorantError(f"{path} cannot be read ({error}). Save it with -v7.") from error
    items = (item for value in variables if isinstance(value, list) for item in value)
    return [i for i in items if isinstance(i, dict) and i.keys() >= {"NAME", "SRATE", "SIGNAL"}]
