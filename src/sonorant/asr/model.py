"""A trained model, and its folder on disk."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from sonorant import registry
from sonorant.arguments import checked
from sonorant.asr.front_end import FrontEnd
from sonorant.asr.pronouncing import Guessing, for_words, pronounce
from sonorant.asr.rates import at_rate, upsampling_notes
from sonorant.asr.refinement import RefinementOptions, learning_sample, refined_result
from sonorant.asr.results import NO_PATH, PieceRecogniser, Result, Results, each_result, opened
from sonorant.asr.training import TOO_SHORT
from sonorant.data import Array
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.kaldi_ids import KaldiIds
from sonorant.data.training import Recordings
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.formats import audio
from sonorant.formats.audio_sources import audible_gain
from sonorant.interfaces.g2p import G2p
from sonorant.interfaces.refinement import ExampleCutter, Refiner, RefinerApplier, TrainedRefiner
from sonorant.interfaces.streaming import Speaker, SpeakerBinder, Stream
from sonorant.interfaces.systems import DecodingRequest, LatticeRecogniser, Recogniser
from sonorant.options import Settings
from sonorant.runtime.saving import load_model, save_model
from sonorant.runtime.workspace import Workspace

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

    def __repr__(self) -> str:
        lexicon = self.recogniser.lexicon
        sizes = f"words={len(lexicon.words) - 1}, phones={len(lexicon.phones)}"
        return f"Model(system={self.system!r}, rate={self.front_end.rate}, {sizes})"

    @classmethod
    @checked
    def load(cls, folder: str | os.PathLike[str]) -> "Model":
        return load_model(folder, cls)

    @classmethod
    def given(cls, model: "Model | str | os.PathLike[str]") -> "Model":
        return model if isinstance(model, Model) else cls.load(model)

    @checked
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

    @checked
    def with_grammar(
        self, grammar: str | os.PathLike[str] | Sequence[str], add_words: str | Path | None = None
    ) -> "Model":
        """Recognise only a list of phrases, or a file of them or of JSGF, and reject the rest."""
        return registry.command("grammar")(self, grammar, [Path(add_words)] if add_words else [])

    @checked
    def transcribe(
        self, samples: Array, rate: int, nbest: int = 1, speaker: Speaker | None = None
    ) -> Transcript:
        """Recognise samples at `rate` Hz: floats within ±1 or integers, of one or more channels.

        A `speaker` keeps the adaptation to a voice from one call to the next.
        """
        samples = self._resampled(samples, rate)
        if (transcript := self._for(speaker).recognise(self._batch(samples), nbest)[0]) is None:
            raise SonorantError(f"The audio {NO_PATH}")
        return self._timed(transcript, samples)

    @checked
    def align_text(
        self, samples: Array, rate: int, text: str, speaker: Speaker | None = None
    ) -> Transcript:
        """Find the times of the words and phones of `text`, in samples as `transcribe` takes."""
        samples, rate = self._resampled(samples, rate), self.front_end.rate
        pronounced = pronounce(self.recogniser.lexicon, self.g2p, [text.split()], Guessing())
        breaks = tuple(accumulate(len(line.split()) for line in text.splitlines()))
        typed = Utterance("", "", "", tuple(text.split()), breaks=breaks)
        batch = self._batch(samples, pronounced.utterance(0, typed))
        if (transcript := for_words(self._for(speaker), pronounced).align(batch)[0]) is None:
            raise SonorantError(f"The audio {TOO_SHORT}")
        transcript = self._timed(transcript, samples)
        if not self.refine:
            return transcript
        refiner = self.refiner or self._learnt([], Workspace(jobs=1))
        refined: RefinerApplier = registry.command("refine")
        return refined(refiner, transcript, samples, rate)

    @checked
    def stream(
        self, rate: int, speaker: Speaker | None = None, pause: float | None = None
    ) -> Stream:
        """Start to recognise live audio at `rate` Hz. `pause` seconds end an utterance."""
        stream = registry.command("stream")(self.front_end, self.recogniser, rate, speaker, pause)
        _note_upsampling_once("the stream", rate, self.front_end.rate)
        return stream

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
        recognise = partial(self.recogniser.recognise, count=nbest)
        recordings = opened(self.front_end, utterances, faults)
        if not split:
            return each_result(self.front_end, recognise, recordings, workspace, faults, NO_PATH)
        recognise_pieces: PieceRecogniser = registry.command("recognise-pieces")
        return recognise_pieces(self.front_end, recognise, recordings, workspace, faults)

    def align(
        self, utterances: Sequence[Utterance], workspace: Workspace, faults: Faults
    ) -> Results:
        """Yield each transcribed utterance with the times of its words and phones."""
        recordings = opened(self.front_end, utterances, faults)
        if not self.refine or self.refiner:
            refiner = self.refiner if self.refine else None
            return self._aligned(recordings, workspace, faults, refiner)
        if len(learning_sample(recordings).utterances) < len(recordings.utterances):
            refiner = self.with_trained_refiner(recordings, workspace).refiner
            return self._aligned(recordings, workspace, faults, refiner)
        # The refiner learns from all the alignments, so they need not be made again.
        alignments = list(self._aligned(recordings, workspace, faults))
        refine = partial(refined_result, self.front_end, self._learnt(alignments, workspace))
        return workspace.locally(refine, alignments)

    def _aligned(
        self,
        recordings: Recordings,
        workspace: Workspace,
        faults: Faults,
        refiner: TrainedRefiner | None = None,
    ) -> Results:
        front_end, align = self.front_end, self.recogniser.align
        return each_result(front_end, align, recordings, workspace, faults, TOO_SHORT, refiner)

    def _learnt(self, alignments: Sequence[Result], workspace: Workspace) -> TrainedRefiner:
        plugin = self.refiner_plugin or RefinementOptions().refiner
        learning_examples: ExampleCutter[FrontEnd] = registry.command("refiner-examples")
        examples = learning_examples(self.front_end, alignments)
        return plugin.fit(examples, len(self.recogniser.lexicon.phones), workspace)

    def _for(self, speaker: Speaker | None) -> Recogniser:
        if speaker is None:
            return self.recogniser
        for_speaker: SpeakerBinder = registry.command("for-speaker")
        return for_speaker(self.recogniser, speaker)

    def _timed(self, transcript: Transcript, samples: Array) -> Transcript:
        timed = transcript.timed(self.front_end.start, len(samples) / self.front_end.rate)
        return replace(timed, phone_names=self.recogniser.lexicon.phones)

    def _resampled(self, samples: Array, rate: int) -> Array:
        samples = audio.scaled(samples, rate)
        samples = samples * audible_gain(np.abs(samples).max(initial=0))
        samples = at_rate(samples, rate, self.front_end.rate, "The audio")
        _note_upsampling_once("the array", rate, self.front_end.rate)
        return samples

    def _batch(self, samples: Array, utterance: Utterance | None = None) -> Batch:
        features = self.front_end.extract(samples, self.front_end.rate, "The audio")
        utterance = utterance or Utterance("", "", "", ())
        return Batch.join([utterance], [features.frames], features.shift)


@cache
def _note_upsampling_once(name: str, rate: int, model_rate: int) -> None:
    for note in upsampling_notes({name: rate}, model_rate):
        log.warning("%s", note)
