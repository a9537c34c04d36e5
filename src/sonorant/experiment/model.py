"""A trained model, and its folder on disk."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.experiment.extraction import Faults, FrontEnd, Recordings, extract_batch
from sonorant.experiment.saving import load_model, save_model
from sonorant.experiment.training import TOO_SHORT, TrainingData
from sonorant.experiment.workspace import Workspace
from sonorant.formats import audio
from sonorant.interfaces.systems import Recogniser, System
from sonorant.options import plugin_name

_NO_PATH = "is too short to hold a word or a pause. Remove it."


@dataclass(frozen=True)
class Model:
    """All that decoding needs: a front end, and a recogniser with its lexicon, LM and weights."""

    system: str
    front_end: FrontEnd
    recogniser: Recogniser

    @classmethod
    def train(cls, system: System, data: TrainingData, workspace: Workspace) -> "Model":
        front_end = FrontEnd(system.features, data.rate)
        return cls(plugin_name(system), front_end, system.train(data, workspace))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Model":
        return load_model(Path(folder), cls)

    def save(self, folder: str | os.PathLike[str]) -> None:
        save_model(Path(folder), self)

    def transcribe(self, samples: Array, rate: int, nbest: int = 1) -> Transcript:
        """Recognise (N,) samples at `rate` Hz: floats between -1 and 1, or 16-bit integers."""
        features = self.front_end.extract(audio.scaled(samples), rate, "The audio")
        batch = Batch.join([Utterance("", "", "")], [features.frames], features.shift)
        if (transcript := self.recogniser.recognise(batch, nbest)[0]) is None:
            raise SonorantError(f"The audio {_NO_PATH}")
        return transcript

    def decode(
        self, utterances: Sequence[Utterance], workspace: Workspace, faults: Faults, nbest: int = 1
    ) -> Iterator[tuple[Utterance, Transcript]]:
        """Yield each utterance with its transcript, or else add the reason to `faults`."""
        recognise = partial(self.recogniser.recognise, count=nbest)
        return self._each(recognise, utterances, workspace, faults, _NO_PATH)

    def align(
        self, utterances: Sequence[Utterance], workspace: Workspace, faults: Faults
    ) -> Iterator[tuple[Utterance, Transcript]]:
        """Yield each transcribed utterance with the times of its words and phones."""
        return self._each(self.recogniser.align, utterances, workspace, faults, TOO_SHORT)

    def _each(
        self,
        function: Callable[[Batch], list[Transcript | None]],
        utterances: Sequence[Utterance],
        workspace: Workspace,
        faults: Faults,
        reason: str,
    ) -> Iterator[tuple[Utterance, Transcript]]:
        def process(group: list[Utterance]) -> tuple[dict[Utterance, Transcript | None], Faults]:
            batch, found = extract_batch(self.front_end, group)
            transcripts = function(batch) if batch.utterances else []
            return dict(zip(batch.utterances, transcripts, strict=True)), found

        for results, found in workspace.map(process, Recordings.probe(utterances, faults).groups()):
            faults.update(found)
            for utterance, transcript in results.items():
                if transcript:
                    yield utterance, transcript
                else:
                    faults[utterance.id] = f"{utterance.audio} {reason}"
