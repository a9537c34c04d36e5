"""`sonorant import-ctc`, and `sonorant.CtcDecoder`, whose code is in a plugin."""

from typing import Any

from sonorant import registry
from sonorant.api import StrPath
from sonorant.api.arrays import Data, takes_arrays
from sonorant.asr.model import Model
from sonorant.options import Settings

CtcDecoder: Any = registry.command("ctc-decoder")


@takes_arrays
def import_ctc(
    network: StrPath,
    out: StrPath,
    *,
    lm: StrPath | None = None,
    dev: Data | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Model:
    """Save a Hugging Face CTC model as one of ours in `out`. Weights are tuned on `dev`.

    Examples:
        >>> sonorant.import_ctc("facebook/wav2vec2-base-960h", "model")  # doctest: +SKIP
    """
    return registry.command("import-ctc")(network, out, lm, dev, settings or {}, jobs)
