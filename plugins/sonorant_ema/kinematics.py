"""The measures that phoneticians derive from positions: lip aperture and velocities."""

from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant.data.track import Track
from sonorant.errors import SonorantError, listing
from sonorant_ema.coils import coils_of, lips


def with_lip_aperture(track: Track) -> Track:
    """Add `lip_aperture`, the distance in mm between the lips' coils, in their common axes."""
    coils = coils_of(track.channels)
    upper, lower = (coils.get(name, {}) for name in lips(coils) or ("", ""))
    axes = sorted(upper.keys() & lower.keys())
    if not axes:
        raise SonorantError(
            f"Lip aperture needs both lips, and the channels are {listing(track.channels)}. "
            "Name the lips when you train, as in --set sensors=ul:ch6,ll:ch7."
        )
    gaps = [track.values[:, upper[axis]] - track.values[:, lower[axis]] for axis in axes]
    return _with_columns(track, {"lip_aperture": np.linalg.norm(gaps, axis=0)})


def with_velocities(track: Track) -> Track:
    """Add each channel's velocity and each coil's tangential speed, in mm/s.

    They are central differences, and one-sided ones in the first and last rows.
    """
    values = track.values
    slopes = np.gradient(values, axis=0) if len(values) > 1 else np.zeros_like(values)
    velocities = track.rate * slopes
    added = {f"{name}_vel": velocities[:, n] for n, name in enumerate(track.channels)}
    for coil, columns in coils_of(track.channels).items():
        if len(columns) > 1:
            added[f"{coil}_speed"] = np.linalg.norm(velocities[:, list(columns.values())], axis=1)
    return _with_columns(track, added)


def _with_columns(track: Track, columns: dict[str, Array]) -> Track:
    """A channel that the track already has, since it was measured and learnt, stays as it is."""
    new = {name: column for name, column in columns.items() if name not in track.channels}
    values = np.column_stack([track.values, *new.values()])
    return replace(track, values=values, channels=(*track.channels, *new))
