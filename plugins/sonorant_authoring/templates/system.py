"""A system."""

from dataclasses import dataclass, replace

from sonorant.data.training import TrainingData
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.systems import Recogniser, System
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Example:
    """Another system, trained on the shorter utterances only."""

    base: System = part("system", "tri", "does the training")
    seconds: float = option(15.0, "longer utterances are left out", above=0)

    @property
    def features(self) -> FeatureExtractor:
        return self.base.features

    def train(self, data: TrainingData, workspace: Workspace) -> Recogniser:
        short = [u for u in data.train.utterances if data.train.seconds[u.id] <= self.seconds]
        return self.base.train(
            replace(data, train=replace(data.train, utterances=short)), workspace
        )
