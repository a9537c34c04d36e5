"""Checks that an acoustic model is a GMM-HMM."""

from sonorant.errors import SonorantError
from sonorant.gmm import GmmHmm, Mixtures
from sonorant.interfaces.acoustics import AcousticModel


def mixtures_of(model: AcousticModel) -> Mixtures:
    if not isinstance(model, GmmHmm):
        raise SonorantError(
            f"This step needs a GMM-HMM, not a {type(model).__name__}. "
            "Choose monophones or triphones as the acoustic model before it."
        )
    return model.mixtures
