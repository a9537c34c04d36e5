"""The front end of a model that is trained on another program's features."""

from dataclasses import dataclass

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.errors import SonorantError
from sonorant.options import option


@dataclass(frozen=True)
class Given:
    """Takes the matrices of a `feats.scp`, an archive or HTK files as they are."""

    shift_ms: float = option(10.0, "time between their frames", above=0, most=1000)
    width: int | None = option(None, "values in a frame; auto is as in the first matrix", least=1)
    start_ms: float = option(
        12.5, "centre of their first frame; 5 for Kaldi's --snip-edges=false", least=0, most=1000
    )

    def extract(self, samples: Array, rate: int) -> Features:
        raise SonorantError(
            "This model was trained on given features, so it cannot take audio. "
            "Give a data directory with a feats.scp that is made in the same way."
        )
