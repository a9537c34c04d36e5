"""What passes between a system and a plugin that exchanges models with another toolkit."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from sonorant.data.lattice import Weights
from sonorant.data.lexicon import Lexicon
from sonorant.data.training import TrainingData
from sonorant.interfaces.acoustics import AcousticModel, SpeakerAdapter
from sonorant.interfaces.features import FeatureExtractor, FeatureTransform
from sonorant.interfaces.search import Language
from sonorant.interfaces.systems import Recogniser
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class GmmSystem:
    """The parts that GMM-HMM toolkits have in common. `pause` is its probability between words.

    A SAT system also has an `adapter`, and an `unadapted` model for its first pass. `is_whole` is
    false if the recogniser has further parts, such as SVMs, that are left out here.
    """

    transforms: tuple[FeatureTransform, ...]
    model: AcousticModel
    lexicon: Lexicon
    lm: Language
    pause: float
    weights: Weights
    unadapted: AcousticModel | None = None
    adapter: SpeakerAdapter | None = None
    is_whole: bool = True


@runtime_checkable
class ExportableRecogniser(Protocol):
    def gmm_system(self) -> GmmSystem: ...


@runtime_checkable
class ImportingSystem(Protocol):
    """A plugin of the kind `system` that can start from another toolkit's models."""

    def assemble(self, gmms: GmmSystem) -> Recogniser: ...

    def tune(
        self,
        recogniser: Recogniser,
        features: FeatureExtractor,
        data: TrainingData,
        workspace: Workspace,
        svm_weight: float | None,
    ) -> Recogniser:
        """Tune what `assemble` made. With an `svm_weight` to start from, also train SVMs."""
