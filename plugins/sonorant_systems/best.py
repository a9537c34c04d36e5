"""The system with the fewest errors: `sat+svm`, with neural networks in its second pass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sonorant.asr.fitting import learns
from sonorant.asr.training import TrainingData
from sonorant.data.features import Batch
from sonorant.evaluation.wer import count_errors
from sonorant.interfaces.acoustics import AcousticTrainer
from sonorant.options import option, part
from sonorant.runtime.disk_list import DiskList
from sonorant.runtime.workspace import Workspace
from sonorant_systems import stages
from sonorant_systems.acoustics import Acoustics
from sonorant_systems.hmm import Mono, Sat, Tri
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

    def acoustics(self, data: TrainingData, workspace: Workspace) -> Acoustics:
        """Features that learn leave little to adapt or to tie, so held-out speech chooses."""
        if not learns(self.features):
            return super().acoustics(data, workspace)

        def errors(candidate: Acoustics) -> int:
            self.recogniser(candidate, data, workspace)
            return data.held_out_errors(count_errors).errors

        usual, *rivals = (kind.acoustics(self, data, workspace) for kind in (Tri, Mono, Sat))
        least, rival = min((errors(own), n) for n, own in enumerate(rivals))
        known = errors(usual)  # which varies by about its square root
        return rivals[rival] if least < known - math.sqrt(known) else usual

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
        return DiskList.joined(parts)
