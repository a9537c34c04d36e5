"""Features that another program made: an entry of a Kaldi archive, or an HTK file."""

from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.htk import features as htk_features
from sonorant.formats.kaldi import ark as kaldi_ark


def read_matrix(place: str) -> Array:
    """Return float32 (T, D) frames. Minus infinity, which a log score may be, becomes finite."""
    frames = (
        htk_features.read_htk(Path(place))[0] if _is_htk(place) else kaldi_ark.read_entry(place)
    )
    if frames.ndim != 2 or not frames.size or not (frames < np.inf).all():
        raise SonorantError(f"{place} is not a matrix of finite numbers. Compute it again.")
    return np.maximum(frames, -1e9, dtype=np.float32)


def frame_count(place: str) -> int:
    if _is_htk(place):
        return htk_features.htk_frame_count(Path(place))
    return kaldi_ark.entry_rows(place)


def _is_htk(place: str) -> bool:
    return Path(place).suffix.lower() in htk_features.SUFFIXES
