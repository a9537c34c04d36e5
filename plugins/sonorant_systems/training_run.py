"""What every training step needs: the data, its features, and a place to run and cache work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from sonorant.asr.training import transcribed
from sonorant.asr.training_features import training_features
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch
from sonorant.data.training import Recordings, TrainingData
from sonorant.runtime.disk_list import DiskList
from sonorant.runtime.workspace import Workspace
from sonorant_systems.aligner import TranscriptAligner
from sonorant_systems.options import CommonOptions

T = TypeVar("T")


@dataclass(frozen=True)
class TrainingRun:
    """One system's training. Features are extracted when they are first asked for."""

    data: TrainingData
    workspace: Workspace
    options: CommonOptions

    def on(self, utterances: Sequence[Utterance]) -> "TrainingRun":
        """Return the same run with other utterances to train on."""
        train = transcribed(utterances, self.data.lexicon, Faults())
        return replace(self, data=replace(self.data, train=train))

    def train_batches(self, speed: float = 1.0) -> DiskList[Batch]:
        return self._batches(self.data.train, speed)

    def held_out_batches(self, speed: float = 1.0) -> DiskList[Batch]:
        return self._batches(self.data.held_out, speed)

    def stage(
        self, name: str, function: Callable[..., T], batches: Sequence[Batch], *inputs: Any
    ) -> T:
        """Return `function(aligner, batches, *inputs)`, from the cache if it has run before."""
        decoder, lexicon = self.options.decoder, self.data.lexicon
        aligner = TranscriptAligner(decoder, lexicon, self.workspace)
        key = function.__qualname__, batches, lexicon, decoder, *inputs
        with self.workspace.timed(f"train {name}"):
            return self.workspace.cached(key, lambda: function(aligner, batches, *inputs))

    def _batches(self, part: Recordings, speed: float) -> DiskList[Batch]:
        extractor = self.options.features
        return training_features(self.data, extractor, self.workspace, part, speed).batches
