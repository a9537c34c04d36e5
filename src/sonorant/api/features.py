"""`sonorant features`."""

from collections.abc import Sequence
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath, optional_path
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.data.corpus import Faults
from sonorant.errors import SonorantError
from sonorant.formats.folder import Reading
from sonorant.interfaces.commands import FeatureRequest, FeatureWriter
from sonorant.options import Settings


@takes_arrays
def features(
    data: Data,
    out: StrPath,
    *,
    preset: str | None = None,
    htk_config: StrPath | None = None,
    format: str = "kaldi",
    rate: int | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Faults:
    """Make `out` a Kaldi data directory or, with `format="htk"`, write `out/<utterance>.htk`.

    All audio is analysed at one rate: `rate` Hz, or else the one that the recordings share, or else
    their usual one, up to 16 kHz. Return the reason for each utterance that has no output.

    Examples:
        >>> sonorant.features("new/43", "mfcc", preset="kaldi-mfcc")
        {}
    """
    if format not in ("kaldi", "htk"):
        raise SonorantError(f"There is no format '{format}'. Choose kaldi or htk.")
    if preset and htk_config:
        raise SonorantError("Give --preset or --htk-config, not both.")
    request = FeatureRequest(
        preset or "mfcc", optional_path(htk_config), format, rate, settings or {}
    )
    write_features: FeatureWriter = registry.command("features")
    reading = Reading(tiers, allow_pipes, whole=not tiers)
    return write_features(data_path(data), reading, Path(out), request, jobs)
