"""A front end for the noisy copies of speech that a network trains on. It writes no audio."""

import zlib
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.interfaces.features import FeatureExtractor
from sonorant_features.augmentation import Augmentation

# Conditions are mild, so that models of clean speech can still align the copies.
_MILD = Augmentation(
    reverberation=1.0,
    noise=1.0,
    babble=0.0,
    telephone=0.0,
    rt60=(0.1, 0.6),
    direct_db=(3.0, 20.0),
    snr_db=(12.0, 35.0),
)


@dataclass(frozen=True)
class Degraded:
    """Gives each recording a room and a noise of its own, and then passes it to `extractor`."""

    extractor: FeatureExtractor

    def extract(self, samples: Array, rate: int) -> Features:
        return self.extractor.extract(_degraded(samples, rate), rate)


def _degraded(samples: Array, rate: int) -> Array:
    """The samples seed their own condition, so that no result depends on the order of the work."""
    if not len(samples):
        return samples
    random = np.random.default_rng(zlib.crc32(samples.tobytes()))
    return _MILD.condition(rate, random).apply(samples, rate, random)[0].astype(np.float32)
