"""The system with the fewest errors: `sat+svm`, with neural networks in its second pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sonorant.data.features import Batch
from sonorant.experiment.shelf import Shelf
from sonorant.experiment.training import TrainingData
from sonorant.experiment.workspace import Workspace
from sonorant.interfaces.acoustics import AcousticTrainer
from sonorant.options import option, part
from sonorant_systems import stages
from sonorant_systems.acoustics import Acoustics
from sonorant_systems.hybrids import SatSvm
from sonorant_systems.recogniser import HmmRecogniser


@dataclass(frozen=True)
class Best(SatSvm):
    """Adapted GMMs and networks search together, and segmental SVMs rescore what they find."""

    network: AcousticTrainer = part("acoustic-model", "network", "joins the adapted model")
    speeds: tuple[float, ...] = option(
        (0.9, 1.1), "the network also hears the speech at these speeds", least=0.5, most=2
    )
    adaptations: int = option(2, "times that decoding adapts and searches again", least=1, most=9)

    def first_pass(
        self, gmm: HmmRecogniser, data: TrainingData, workspace: Workspace
    ) -> HmmRecogniser:
        speech = self._perturbed(data, workspace, [False])
        inputs = data, workspace, self.network, gmm.acoustics
        acoustics = self.stage("network", stages.retrain, *inputs, batches=speech)
        joined = replace(gmm, acoustics=acoustics, adaptations=self.adaptations)
        return self.with_tuned_search(joined, data, workspace)

    def completed(
        self, acoustics: Acoustics, data: TrainingData, workspace: Workspace
    ) -> Acoustics:
        gmm = super().completed(replace(acoustics, model=acoustics.generative), data, workspace)
        speech = self._perturbed(data, workspace, [False, True])
        inputs = data, workspace, self.network, gmm, acoustics.model
        return self.stage("on held-out part", stages.refit_beside, *inputs, batches=speech)

    def _perturbed(
        self, data: TrainingData, workspace: Workspace, held_out: Sequence[bool]
    ) -> Sequence[Batch]:
        parts = [
            data.batches(workspace, self.features, side, speed)
            for side in held_out
            for speed in (1.0, *self.speeds * data.has_audio)
        ]
        return Shelf.joined(parts)
