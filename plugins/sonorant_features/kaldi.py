"""The defaults of Kaldi's `compute-*-feats` programs, without dither."""

from dataclasses import dataclass

import numpy as np

from sonorant.options import option
from sonorant_features.extractors import Filterbank, Mfcc, Plp


@dataclass(frozen=True)
class KaldiFilterbank(Filterbank):
    """Equal to Kaldi's compute-fbank-feats."""

    floor: float = option(float(np.finfo(np.float32).eps), "least band energy", above=0)


@dataclass(frozen=True)
class KaldiMfcc(KaldiFilterbank, Mfcc):
    """Equal to Kaldi's compute-mfcc-feats."""

    energy: bool = option(True, "replace c0 by log frame energy")


@dataclass(frozen=True)
class KaldiPlp(KaldiMfcc, Plp):
    """Equal to Kaldi's compute-plp-feats."""
