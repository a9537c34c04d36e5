"""The position files of Carstens' AG500 and AG501 articulographs."""

import re
from pathlib import Path

import numpy as np

from sonorant.data import Array

_AG500_COILS, _AG500_RATE = 12, 200.0
_VALUES = 7  # x, y, z, two angles, a residual and a spare
_HEADER = re.compile(
    rb"AG50xDATA_V00[23]\s+(\d+)\s+NumberOfChannels=(\d+)\s+SamplingFrequencyHz=([\d.]+)"
)


def read_positions(path: Path) -> tuple[Array, Array, list[str]]:
    """Return times, (T, C) millimetres and names such as ch1_x. AG500 files have no header."""
    data, size, coils, rate = path.read_bytes(), 0, _AG500_COILS, _AG500_RATE
    if match := _HEADER.match(data):
        size, coils, rate = int(match[1]), int(match[2]), float(match[3])
    elif data.startswith(b"AG50x"):
        raise ValueError("its header is neither V002 nor V003")
    if not (coils and rate) or (len(data) - size) % (4 * _VALUES * coils):
        raise ValueError(f"it does not hold whole frames of {coils} coils")
    positions = np.frombuffer(data, "<f4", offset=size).reshape(-1, coils, _VALUES)[:, :, :3]
    positions = np.where(
        positions.any(axis=2, keepdims=True), positions, np.nan
    )  # unplugged coils read 0
    names = [f"ch{coil + 1}_{axis}" for coil in range(coils) for axis in "xyz"]
    return np.arange(len(positions)) / rate, positions.reshape(-1, len(names)).astype(float), names
