"""A trained model, and its folder on disk."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sonorant import registry
from sonorant.asr.front_end import FrontEnd, extract_batch
from sonorant.asr.pauses import split_at_pauses
from sonorant.asr.recordings import Recordings, noting
from sonorant.asr.training import TOO_SHORT, TrainingData
from sonorant.data import Array
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.kaldi_ids import KaldiIds
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.formats import audio
from sonorant.interfaces.systems import LatticeRecogniser, Recogniser, System
from sonorant.options import Settings, plugin_name
from sonorant.runtime.saving import load_model, save_model
from sonorant.runtime.workspace import Workspace

LONG_SECONDS = 60.0  # a longer utterance is decoded in pieces
LONGEST_SECONDS = 4 * 3600.0
_NO_PATH = "is too short to hold a word or a pause. Remove it."
Results = Iterator[tuple[Utterance, Transcript]]


@dataclass(frozen=True)
class Model:
    """All that decoding needs: a front end, and a recogniser with its lexicon, LM and weights.

    `g2p` pronounces new words, if the lexicon was spelled out. `kaldi` has an imported model's
    numbers. `held_out` has the `wer` and `cer`, in per cent, of the speech that tuned it.
    """

    system: str
    front_end: FrontEnd
    recogniser: Recogniser
    g2p: GraphemeG2p | None = None
    kaldi: KaldiIds | None = None
    held_out: dict[str, float] | None = None

    @classmethod
    def train(cls, system: System, data: TrainingData, workspace: Workspace) -> "Model":
        front_end = data.front_end(system.features, workspace)
        return cls(plugin_name(system), front_end, system.train(data, workspace))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Model":
        return load_model(Path(folder), cls)

    @classmethod
    def given(cls, model: "Model | str | os.PathLike[str]") -> "Model":
        return model if isinstance(model, Model) else cls.load(model)

    def save(self, folder: str | os.PathLike[str]) -> None:
        save_model(Path(folder), self)

    @property
    def takes_matrices(self) -> bool:
        return self.front_end.takes_matrices

    @property
    def searcher(self) -> LatticeRecogniser:
        if not isinstance(self.recogniser, LatticeRecogniser):
            raise SonorantError(f"The system {self.system} has no lattices. Use one such as sat.")
        return self.recogniser

    def with_settings(self, settings: Settings | None) -> "Model":
        return replace(self, recogniser=self.recogniser.with_settings(settings or {}))

    def for_log_likelihoods(self) -> "Model":
        """Return the model that takes a (T, tied states) matrix of log scores as its features."""
        recogniser, states = self.searcher.for_log_likelihoods()
        given = registry.create(
            "features", "given", shift_ms=1000 * self.front_end.shift, width=states
        )
        return replace(
            self, front_end=replace(self.front_end, extractor=given), recogniser=recogniser
        )

    def transcribe(self, samples: Array, rate: int, nbest: int = 1) -> Transcript:
        """Recognise (N,) samples at `rate` Hz: floats between -1 and 1, or 16-bit integers."""
        if (transcript := self.recogniser.recognise(self._batch(samples, rate), nbest)[0]) is None:
            raise SonorantError(f"The audio {_NO_PATH}")
        return transcript

    def align_text(self, samples: Array, rate: int, text: str) -> Transcript:
        """Find the times of the words and phones of `text`, in samples as `transcribe` takes."""
        if (transcript := self.recogniser.align(self._batch(samples, rate, text))[0]) is None:
            raise SonorantError(f"The audio {TOO_SHORT}")
        return transcript

    def decode(
        self,
        utterances: Sequence[Utterance],
        workspace: Workspace,
        faults: Faults,
        nbest: int = 1,
        split: bool = True,
    ) -> Results:
        """Yield each utterance with its transcript, or else add the reason to `faults`.

        With `split`, long audio is decoded between its pauses, and gets one hypothesis.
        """
        recordings = Recordings.open(utterances, faults, LONGEST_SECONDS)
        long = [u for u in recordings.utterances if recordings.seconds[u.id] > LONG_SECONDS]
        long = [utterance for utterance in long if split and utterance.kind != "matrix"]
        owners: dict[Utterance, Utterance] = {}
        for utterance, (pieces, found) in zip(long, workspace.map(_pieces, long), strict=True):
            owners |= dict.fromkeys(pieces, utterance)
            faults |= found
        recognise, parts, lost = (
            partial(self.recogniser.recognise, count=nbest),
            defaultdict(list),
            Faults(),
        )
        for piece, said in self._each(
            recognise, recordings.replacing(long, owners), workspace, lost, _NO_PATH
        ):
            if piece in owners:
                parts[owners[piece]].append((piece.start - owners[piece].start, said))
            else:
                yield piece, said
        names = {piece.id: utterance.id for piece, utterance in owners.items()}
        faults |= {names.get(key, key): reason for key, reason in lost.items()}
        for utterance in (u for u in parts if u.id not in faults):
            yield utterance, Transcript.joined(parts[utterance], recordings.seconds[utterance.id])

    def align(
        self, utterances: Sequence[Utterance], workspace: Workspace, faults: Faults
    ) -> Results:
        """Yield each transcribed utterance with the times of its words and phones."""
        recordings = Recordings.open(utterances, faults, LONGEST_SECONDS)
        return self._each(self.recogniser.align, recordings, workspace, faults, TOO_SHORT)

    def _batch(self, samples: Array, rate: int, text: str = "") -> Batch:
        features = self.front_end.extract(audio.scaled(samples), rate, "The audio")
        utterance = Utterance("", "", "", tuple(text.split()))
        return Batch.join([utterance], [features.frames], features.shift)

    def _each(
        self,
        function: Callable[[Batch], list[Transcript | None]],
        recordings: Recordings,
        workspace: Workspace,
        faults: Faults,
        reason: str,
    ) -> Results:
        def process(group: list[Utterance]) -> tuple[dict[Utterance, Transcript | None], Faults]:
            batch, found = extract_batch(self.front_end, group)
            transcripts = function(batch) if batch.utterances else []
            return dict(zip(batch.utterances, transcripts, strict=True)), found

        for results, found in workspace.map(process, recordings.groups()):
            faults.update(found)
            for utterance, transcript in results.items():
                if transcript:
                    yield utterance, transcript
                else:
                    faults[utterance.id] = f"{utterance.audio} {reason}"


def _pieces(utterance: Utterance) -> tuple[list[Utterance], Faults]:
    faults = Faults()
    with noting(faults, utterance):
        return split_at_pauses(utterance), faults
    return [], faults
