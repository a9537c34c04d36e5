"""`sonorant suspects`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.arguments import brief_repr
from sonorant.asr.model import Model
from sonorant.data.corpus import Faults
from sonorant.formats.folder import Reading
from sonorant.interfaces.systems import Suspect
from sonorant.options import Settings


@dataclass(frozen=True)
class Suspects:
    """Suspect segments and each utterance's total mismatch score, worst first, and any faults."""

    segments: list[Suspect]
    utterances: dict[str, float]
    faults: Faults

    __repr__ = brief_repr


@takes_arrays
def suspects(
    model: StrPath | Model,
    data: Data,
    out: StrPath,
    *,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Suspects:
    """Write `out/segments.csv` and `out/utterances.csv`: where transcripts are probably wrong.

    Examples:
        >>> found = sonorant.suspects("trained", "recordings", "suspects")  # doctest: +SKIP
        >>> worst_ten = list(found.utterances)[:10]  # doctest: +SKIP
    """
    model, find = Model.given(model), registry.command("suspects")
    reading = Reading(tiers, allow_pipes, model.takes_matrices)
    return Suspects(*find(model, data_path(data), reading, Path(out), settings or {}, jobs))
