"""The GMM-HMM acoustic model."""

from dataclasses import dataclass
from typing import ClassVar

from sonorant.data import Array
from sonorant.data.hmm import ContextTree, Topology
from sonorant.errors import SonorantError
from sonorant.gaussians import Gaussians
from sonorant.interfaces.acoustics import AcousticModel
from sonorant_hmm.mixtures import Mixtures


@dataclass(frozen=True)
class GmmHmm:
    """Phone HMMs whose tied states emit from Gaussian mixtures."""

    topology: Topology
    tree: ContextTree
    mixtures: Mixtures
    context: ClassVar[int] = 0

    @property
    def gaussians(self) -> Gaussians:
        return self.mixtures.gaussians

    def log_scores(self, frames: Array, states: Array) -> Array:
        return self.gaussians.log_likelihoods(frames, states)


def mixtures_of(model: AcousticModel) -> Mixtures:
    if not isinstance(model, GmmHmm):
        raise SonorantError(
            f"This step needs a GMM-HMM, not a {type(model).__name__}. "
            "Choose monophones or triphones as the acoustic model before it."
        )
    return model.mixtures
