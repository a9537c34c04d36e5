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
from sonorant.asr.pronouncing import Guessing, for_words, pronounce
from sonorant.asr.rates import at_rate, upsampling_notes
from sonorant.asr.recordings import noting, open_recordings, require_most
from sonorant.asr.refinement import (
    RefinementOptions,
    learning_examples,
    learning_sample,
    refined,
)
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
from sonorant.interfaces.g2p import G2p
from sonorant.interfaces.refinement import Refiner, TrainedRefiner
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
Result = tuple[Utterance, Transcript]
Results = Iterator[Result]

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class Model:
    """All that decoding needs: a front end, and a recogniser with its lexicon, LM and weights.

    `g2p` pronounces the words that the lexicon lacks. `kaldi` has an imported model's
    numbers. `held_out` has the `wer` and `cer`, in per cent, of the speech that tuned it.

    With `refine`, the `refiner` moves the boundaries of alignments. A model that has none learns
    one from the speech that it aligns, by `refiner_plugin` if the settings chose one.
    """

    system: str
    front_end: FrontEnd
    recogniser: Recogniser
    g2p: GraphemeG2p | G2p | None = None
    kaldi: KaldiIds | None = None
    held_out: dict[str, float] | None = None
    refine: bool = True
    refiner: TrainedRefiner | None = None
    refiner_plugin: Refiner | None = None

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Model":
        return load_model(folder, cls)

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
        """Choosing a refiner, or one of its options, discards the refiner that was trained."""
        refinement, rest = RefinementOptions.split(settings)
        model = replace(self, recogniser=self.recogniser.with_settings(rest))
        if not refinement:
            return model
        options = RefinementOptions.of(refinement)
        if set(refinement) != {"refine"}:
            model = replace(model, refiner=None, refiner_plugin=options.refiner)
        return replace(model, refine=options.refine)

    def with_trained_refiner(self, recordings: Recordings, workspace: Workspace) -> "Model":
        """Return the model with a refiner that has learnt from its alignments of `recordings`."""
        sample = learning_sample(recordings)
        if not self.refine or not sample.utterances:
            return self
        with workspace.timed("refiner"):
            alignments = list(self._aligned(sample, workspace, Faults()))
            return replace(self, refiner=self._learnt(alignments, workspace))

    def with_request(self, request: DecodingRequest) -> "Model":
        """With log likelihoods, the model's features are a (T, pdfs) matrix of them."""
        if request == DecodingRequest():
            return self
        front_end = self.front_end
        if request.log_likelihoods:
            layout = {
                "shift_ms": 1000 * front_end.shift,
                "start_ms": 1000 * front_end.start,
                "width": self.searcher.pdf_count,
            }
            front_end = replace(front_end, extractor=registry.create("features", "given", **layout))
        return replace(self, front_end=front_end, recogniser=self.searcher.with_request(request))

    def transcribe(self, samples: Array, rate: int, nbest: int = 1) -> Transcript:
        """Recognise samples at `rate` Hz: floats within ±1 or integers, of one or more channels."""
        samples, rate = self._resampled(samples, rate), self.front_end.rate
        if (transcript := self.recogniser.recognise(self._batch(samples), nbest)[0]) is None:
            raise SonorantError(f"The audio {_NO_PATH}")
        return transcript.timed(self.front_end.start, len(samples) / rate)

    def align_text(self, samples: Array, rate: int, text: str) -> Transcript:
        """Find the times of the words and phones of `text`, in samples as `transcribe` takes."""
        samples, rate = self._resampled(samples, rate), self.front_end.rate
        pronounced = pronounce(self.recogniser.lexicon, self.g2p, [text.split()], Guessing())
        batch = self._batch(samples, " ".join(pronounced.texts[0]))
        if (transcript := for_words(self.recogniser, pronounced).align(batch)[0]) is None:
            raise SonorantError(f"The audio {TOO_SHORT}")
        transcript = transcript.timed(self.front_end.start, len(samples) / rate)
        if not self.refine:
            return transcript
        refiner = self.refiner or self._learnt([], Workspace(jobs=1))
        return refined(refiner, transcript, samples, rate)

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
        if not self.refine or self.refiner:
            refiner = self.refiner if self.refine else None
            return self._aligned(recordings, workspace, faults, refiner)
        if len(learning_sample(recordings).utterances) < len(recordings.utterances):
            refiner = self.with_trained_refiner(recordings, workspace).refiner
            return self._aligned(recordings, workspace, faults, refiner)
        # The refiner learns from all the alignments, so they need not be made again.
        alignments = list(self._aligned(recordings, workspace, faults))
        refine = partial(self._refined, self._learnt(alignments, workspace))
        return workspace.locally(refine, alignments)

    def _aligned(
        self,
        recordings: Recordings,
        workspace: Workspace,
        faults: Faults,
        refiner: TrainedRefiner | None = None,
    ) -> Results:
        return self._each(self.recogniser.align, recordings, workspace, faults, TOO_SHORT, refiner)

    def _learnt(self, alignments: Sequence[Result], workspace: Workspace) -> TrainedRefiner:
        plugin = self.refiner_plugin or RefinementOptions().refiner
        examples = learning_examples(self.front_end, alignments)
        return plugin.fit(examples, len(self.recogniser.lexicon.phones), workspace)

    def _refined(self, refiner: TrainedRefiner | None, alignment: Result) -> Result:
        utterance, transcript = alignment
        if refiner is None or utterance.kind == "matrix":
            return alignment
        samples = self.front_end.samples_of(utterance)
        return utterance, refined(refiner, transcript, samples, self.front_end.rate)

    def _opened(self, utterances: Sequence[Utterance], faults: Faults) -> Recordings:
        recordings = open_recordings(utterances, faults, LONGEST_SECONDS)
        if not self.takes_matrices:
            for note in upsampling_notes(recordings.rates, self.front_end.rate):
                log.warning("%s", note)
        return recordings

    def _resampled(self, samples: Array, rate: int) -> Array:
        samples = at_rate(audio.scaled(samples, rate), rate, self.front_end.rate, "The audio")
        _note_upsampling_once(rate, self.front_end.rate)
        return samples

    def _batch(self, samples: Array, text: str = "") -> Batch:
        features = self.front_end.extract(samples, self.front_end.rate, "The audio")
        utterance = Utterance("", "", "", tuple(text.split()))
        return Batch.join([utterance], [features.frames], features.shift)

    def _each(
        self,
        function: Callable[[Batch], list[Transcript | None]],
        recordings: Recordings,
        workspace: Workspace,
        faults: Faults,
        reason: str,
        refiner: TrainedRefiner | None = None,
    ) -> Results:
        """Yield what `function` makes of each utterance, with its true times."""
        front_end = self.front_end

        def process(group: list[Utterance]) -> tuple[list[Result], Faults]:
            batch, failed = extract_batch(front_end, group)
            transcripts = function(batch) if batch.utterances else []
            results = []
            for utterance, transcript in zip(batch.utterances, transcripts, strict=True):
                if transcript is None:
                    failed[utterance.id] = f"{utterance.place} {reason}"
                    continue
                seconds = None if utterance.kind == "matrix" else recordings.seconds[utterance.id]
                timed = transcript.timed(front_end.start, seconds)
                results.append(self._refined(refiner, (utterance, timed)))
            return results, failed

        for results, failed in workspace.map(process, recordings.groups()):
            faults.update(failed)
            yield from results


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
