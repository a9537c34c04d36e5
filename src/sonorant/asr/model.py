"""A trained model, and its folder on disk."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from sonorant import registry
from sonorant.asr.front_end import FrontEnd, extract_batch
from sonorant.asr.pieces import LONG_SECONDS as LONG_SECONDS
from sonorant.asr.pieces import Division
from sonorant.asr.rates import upsampling_notes
from sonorant.asr.recordings import noting, open_recordings, require_most
from sonorant.asr.training import TOO_SHORT
from sonorant.asr.training_features import too_short, training_features, training_front_end
from sonorant.data import Array
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.kaldi_ids import KaldiIds
from sonorant.data.training import Recordings, TrainingData
from sonorant.data.transcript import Transcript
from sonorant.errors import SetupError, SonorantError
from sonorant.formats import audio
from sonorant.interfaces.availability import missing_package
from sonorant.interfaces.systems import (
    DecodingRequest,
    LatticeRecogniser,
    Recogniser,
    System,
    TunedRecogniser,
)
from sonorant.options import Settings, plugin_name
from sonorant.runtime.saving import load_model, save_model
from sonorant.runtime.workspace import Workspace

LONGEST_SECONDS = 4 * 3600.0
_NO_PATH = "is too short to hold a word or a pause. Remove it."
Results = Iterator[tuple[Utterance, Transcript]]

log = logging.getLogger("sonorant")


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

    def with_request(self, request: DecodingRequest) -> "Model":
        """With log likelihoods, the model's features are a (T, pdfs) matrix of them."""
        if request == DecodingRequest():
            return self
        front_end = self.front_end
        if request.log_likelihoods:
            layout = {"shift_ms": 1000 * front_end.shift, "width": self.searcher.pdf_count}
            front_end = replace(front_end, extractor=registry.create("features", "given", **layout))
        return replace(self, front_end=front_end, recogniser=self.searcher.with_request(request))

    def transcribe(self, samples: Array, rate: int, nbest: int = 1) -> Transcript:
        """Recognise samples at `rate` Hz: floats within ±1 or integers, of one or more channels."""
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

        With `split`, long audio is decoded between its pauses, and so is each channel that has a
        speaker of its own. Such an utterance gets one hypothesis.
        """
        recordings = self._opened(utterances, faults)
        divisions, divided = _divisions(recordings, workspace, faults) if split else ([], [])
        owners = {piece: division for division in divisions for piece in division.pieces}
        recognise = partial(self.recogniser.recognise, count=nbest)
        parts, lost = defaultdict(list), Faults()
        for piece, transcript in self._each(
            recognise, recordings.replacing(divided, owners), workspace, lost, _NO_PATH
        ):
            if piece in owners:
                parts[owners[piece].utterance.id].append((piece, transcript))
            else:
                yield piece, transcript
        names = {piece.id: division.utterance.id for piece, division in owners.items()}
        faults |= {names.get(key, key): reason for key, reason in lost.items()}
        for division in (d for d in divisions if d.utterance.id not in faults):
            yield division.utterance, division.joined(parts[division.utterance.id])

    def align(
        self, utterances: Sequence[Utterance], workspace: Workspace, faults: Faults
    ) -> Results:
        """Yield each transcribed utterance with the times of its words and phones."""
        recordings = self._opened(utterances, faults)
        return self._each(self.recogniser.align, recordings, workspace, faults, TOO_SHORT)

    def _opened(self, utterances: Sequence[Utterance], faults: Faults) -> Recordings:
        recordings = open_recordings(utterances, faults, LONGEST_SECONDS)
        if not self.takes_matrices:
            for note in upsampling_notes(recordings.rates, self.front_end.rate):
                log.warning("%s", note)
        return recordings

    def _batch(self, samples: Array, rate: int, text: str = "") -> Batch:
        features = self.front_end.extract(audio.scaled(samples, rate), rate, "The audio")
        _note_upsampling_once(rate, self.front_end.rate)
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
            batch, unreadable = extract_batch(self.front_end, group)
            transcripts = function(batch) if batch.utterances else []
            return dict(zip(batch.utterances, transcripts, strict=True)), unreadable

        for results, unreadable in workspace.map(process, recordings.groups()):
            faults.update(unreadable)
            for utterance, transcript in results.items():
                if transcript:
                    yield utterance, transcript
                else:
                    faults[utterance.id] = f"{utterance.place} {reason}"


def train_model(system: System, data: TrainingData, workspace: Workspace) -> tuple[Model, Faults]:
    """Return the trained model, and the reason for each utterance that training had to skip."""
    if message := missing_package(system):
        raise SetupError(message)
    front_end = training_front_end(data, system.features, workspace)
    train, held_out = (
        training_features(data, system.features, workspace, part)
        for part in (data.train, data.held_out)
    )
    model = Model(plugin_name(system), front_end, system.train(data, workspace))
    faults = train.faults | held_out.faults
    if isinstance(model.recogniser, TunedRecogniser):
        faults |= too_short(train.batches, model.recogniser)
        model = replace(model, held_out=model.recogniser.held_out)
    require_most([utterance.id for utterance in data.train.utterances], faults)
    return model, faults


@cache
def _note_upsampling_once(rate: int, model_rate: int) -> None:
    for note in upsampling_notes({"the array": rate}, model_rate):
        log.warning("%s", note)


def _divisions(
    recordings: Recordings, workspace: Workspace, faults: Faults
) -> tuple[list[Division], list[Utterance]]:
    """Return the divisions, and the utterances that were divided or could not be read."""

    def divide(utterance: Utterance) -> tuple[Division | None, Faults]:
        fault, key = Faults(), utterance.id
        with noting(fault, utterance):
            return Division.of(utterance, recordings.seconds[key], key in recordings.mixed), fault
        return None, fault

    candidates = [
        u
        for u in recordings.utterances
        if u.kind != "matrix"
        and (u.id in recordings.mixed or recordings.seconds[u.id] > LONG_SECONDS)
    ]
    divisions, divided = [], []
    for utterance, (division, fault) in zip(
        candidates, workspace.map(divide, candidates), strict=True
    ):
        faults |= fault
        if division:
            divisions.append(division)
        if division or fault:
            divided.append(utterance)
    return divisions, divided
