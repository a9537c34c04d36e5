"""What every training step needs: the data, its features, and a place to run and cache work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from sonorant import registry
from sonorant.asr.front_end import extract_batches
from sonorant.asr.training import transcribed
from sonorant.asr.training_features import training_features, training_front_end
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch
from sonorant.data.training import Recordings, TrainingData
from sonorant.interfaces.features import FeatureExtractor
from sonorant.runtime.disk_list import DiskList
from sonorant.runtime.workspace import Workspace
from sonorant_systems.aligner import TranscriptAligner
from sonorant_systems.options import CommonOptions, NetworkOptions

T = TypeVar("T")
_MOST_COPIED_HOURS = 200.0  # Copies of a large corpus would fill the disk, and add little.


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

    def with_copies(self, parts: Sequence[Recordings], options: NetworkOptions) -> DiskList[Batch]:
        """Return the features of parts of the data, and of as many copies as are worth making."""
        copies = [(self._batches, speed) for speed in options.speeds]
        copies += [(self._noisy_batches, speed) for speed in options.noisy_speeds]
        hours = sum(self.data.train.seconds[u.id] for u in self.data.train.utterances) / 3600
        count = int(_MOST_COPIED_HOURS / hours) if self.data.has_audio else 0
        chosen = [(self._batches, 1.0), *copies[:count]]
        return DiskList.joined([make(part, speed) for part in parts for make, speed in chosen])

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

    def _noisy_batches(self, part: Recordings, speed: float) -> DiskList[Batch]:
        """Return the features of a part of the data, with synthetic noise and reverberation."""
        front_end = training_front_end(self.data, self.options.features, self.workspace)
        degraded: Callable[[FeatureExtractor], FeatureExtractor]
        degraded = registry.command("degraded-features")
        noisy = replace(front_end, extractor=degraded(front_end.extractor))
        key = "noisy features", self.options.features, speed, *self.data.train.utterances, None
        extract = partial(extract_batches, self.workspace, noisy, part, Faults(), speed)
        return self.workspace.remembered((*key, *part.utterances), extract)
