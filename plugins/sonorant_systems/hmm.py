"""The GMM-HMM systems. Each trains the one before it, and starts from its alignments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from sonorant.asr.recordings import require_most
from sonorant.asr.training import TOO_SHORT, TrainingData
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.graph import SearchGraph
from sonorant.data.lattice import Weights
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import WORD_POSITIONS
from sonorant.interfaces.acoustics import AcousticModel, AcousticTrainer, Projection, SpeakerAdapter
from sonorant.interfaces.features import FeatureExtractor, FeatureTransform
from sonorant.interfaces.rescoring import Combiner
from sonorant.interfaces.search import Decoder, Language, LanguageModelTrainer
from sonorant.options import option, part
from sonorant.runtime.disk_list import DiskList
from sonorant.runtime.workspace import Workspace
from sonorant_systems import stages
from sonorant_systems.acoustics import Acoustics
from sonorant_systems.aligner import TranscriptAligner
from sonorant_systems.pronunciations import learnt_lexicon
from sonorant_systems.recogniser import RESCORING_BEAM, HmmRecogniser
from sonorant_systems.tuning import tuned_weights

T = TypeVar("T")
_LONG, _BEAM = 10, 6.0  # above this mean number of words, a list misses most rivals


@dataclass(frozen=True)
class Mono:
    """Monophone GMM-HMMs from a flat start."""

    features: FeatureExtractor = part("features", "mfcc", "the front end")
    normalise: FeatureTransform = part("transform", "cmvn", "applied to the front end's output")
    deltas: FeatureTransform = part("transform", "deltas", "adds dynamics for mono and tri")
    mono: AcousticTrainer = part("acoustic-model", "monophones", "the first model")
    lm: LanguageModelTrainer = part("language-model", "kneser-ney", "used when no LM is given")
    decoder: Decoder = part("decoder", "beam", "aligns and searches")
    combiner: Combiner = part("combiner", "linear", "tunes the weights and ranks hypotheses")
    first_lm_weight: float = option(12.0, "where tuning starts; sharper models need more", above=0)
    nbest: int = option(50, "hypotheses kept for tuning, rescoring and confidences", least=1)
    rescoring_beam: float | None = option(
        None, f"{RESCORING_BEAM}; auto is {_BEAM:g} if utterances are long", least=0
    )
    learn_lexicon: bool = option(True, "weigh pronunciations by their use in the training data")

    def train(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        """Train and tune, and then let the acoustic and language models learn the held-out part."""
        recogniser = self.tuned(data, workspace)
        _note_unalignable(data, self.batches(data, workspace), recogniser)
        if not data.reusable:
            return recogniser
        acoustics = self.completed(recogniser.acoustics, data, workspace)
        lm = self._language_model(data, [*data.train.utterances, *data.held_out.utterances])
        graph = (
            recogniser.graph
            if data.lm
            else self._graph(workspace, lm, recogniser.lexicon, acoustics)
        )
        return replace(recogniser, acoustics=acoustics, lm=lm, graph=graph)

    def tuned(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        """Return a recogniser that has seen the held-out part only to tune its weights."""
        return self.recogniser(self.acoustics(data, workspace), data, workspace)

    def recogniser(
        self, acoustics: Acoustics, data: TrainingData, workspace: Workspace
    ) -> HmmRecogniser:
        lexicon = data.lexicon
        if self.learn_lexicon:
            lexicon = self.stage("lexicon", learnt_lexicon, data, workspace, acoustics)
        lm = self._language_model(data, data.train.utterances)
        graph = self._graph(workspace, lm, lexicon, acoustics)
        untuned = HmmRecogniser(
            acoustics,
            self.decoder,
            self.combiner,
            lexicon,
            lm,
            graph,
            self.nbest,
            Weights(self.first_lm_weight),
            Weights(self.first_lm_weight),
            rescoring_beam=self.beam_for(data),
            rough=self.rough_decoder,
        )
        return self.with_tuned_search(untuned, data, workspace)

    def with_tuned_search(
        self, recogniser: HmmRecogniser, data: TrainingData, workspace: Workspace
    ) -> HmmRecogniser:
        tuned = self.with_tuned_weights(recogniser, data, workspace)
        return replace(tuned, search_weights=tuned.weights)

    def with_tuned_weights(
        self, recogniser: HmmRecogniser, data: TrainingData, workspace: Workspace
    ) -> HmmRecogniser:
        held_out = self.held_out(data, workspace)
        weights, heard = workspace.stage("tune weights", tuned_weights, recogniser, held_out)
        data.heard.update(heard)
        return replace(recogniser, weights=weights)

    def acoustics(self, data: TrainingData, workspace: Workspace) -> Acoustics:
        transforms = self.normalise, self.deltas
        return self.stage("mono", stages.flat_start, data, workspace, self.mono, transforms)

    def completed(
        self, acoustics: Acoustics, data: TrainingData, workspace: Workspace
    ) -> Acoustics:
        everything = DiskList.joined(
            [self.batches(data, workspace), self.held_out(data, workspace)]
        )
        inputs = data, workspace, self.last_trainer, acoustics
        return self.stage("on held-out part", stages.refit, *inputs, batches=everything)

    @property
    def last_trainer(self) -> AcousticTrainer:
        return self.mono

    @property
    def rough_decoder(self) -> Decoder | None:
        return None

    def batches(self, data: TrainingData, workspace: Workspace) -> DiskList[Batch]:
        return data.batches(workspace, self.features)

    def held_out(self, data: TrainingData, workspace: Workspace) -> DiskList[Batch]:
        return data.batches(workspace, self.features, held_out=True)

    def stage(
        self,
        name: str,
        function: Callable[..., T],
        data: TrainingData,
        workspace: Workspace,
        *inputs: Any,
        batches: Sequence[Batch] | None = None,
    ) -> T:
        """Cache `function(aligner, batches, *inputs)`; by default on the training part."""
        speech = self.batches(data, workspace) if batches is None else batches
        aligner = TranscriptAligner(self.decoder, data.lexicon, workspace)
        with workspace.timed(f"train {name}"):
            key = function.__qualname__, speech, data.lexicon, self.decoder, *inputs
            return workspace.cached(key, lambda: function(aligner, speech, *inputs))

    def beam_for(self, data: TrainingData) -> float:
        long = np.mean([len(utterance.words or ()) for utterance in data.train.utterances]) > _LONG
        return _BEAM * bool(long) if self.rescoring_beam is None else self.rescoring_beam

    def _language_model(self, data: TrainingData, utterances: Sequence[Utterance]) -> Language:
        sentences = [*(utterance.words or () for utterance in utterances), *data.text]
        return data.lm or self.lm.train(sentences, data.lexicon.words)

    def _graph(
        self, workspace: Workspace, lm: Language, lexicon: Lexicon, acoustics: Acoustics
    ) -> SearchGraph:
        return workspace.stage(
            "compile graph", _compile, self.decoder, lm, lexicon, acoustics.model
        )


@dataclass(frozen=True)
class Hmmlearn(Mono):
    """The baseline: hmmlearn trains each phone's HMM, on the segments that mono finds."""

    baseline: AcousticTrainer = part("acoustic-model", "hmmlearn", "the model after mono")

    def acoustics(self, data: TrainingData, workspace: Workspace) -> Acoustics:
        previous = super().acoustics(data, workspace)
        return self.stage("hmmlearn", stages.retrain, data, workspace, self.baseline, previous)

    @property
    def last_trainer(self) -> AcousticTrainer:
        return self.baseline


@dataclass(frozen=True)
class Tri(Mono):
    """Cross-word triphones, tied by decision trees."""

    tri: AcousticTrainer = part("acoustic-model", "triphones", "the model after mono")

    def acoustics(self, data: TrainingData, workspace: Workspace) -> Acoustics:
        previous = super().acoustics(data, workspace)
        return self.stage("tri", stages.retrain, data, workspace, self.tri, previous)

    @property
    def last_trainer(self) -> AcousticTrainer:
        return self.tri


@dataclass(frozen=True)
class Sat(Tri):
    """Triphones on LDA and MLLT features, with speaker-adaptive training and two-pass decoding."""

    splice: FeatureTransform = part("transform", "splice", "widens frames for the projection")
    projection: Projection = part("projection", "lda-mllt", "narrows them again")
    lda: AcousticTrainer = part("acoustic-model", "triphones", "the model on projected frames")
    adapter: SpeakerAdapter = part("adapter", "fmllr", "fits each speaker to the model")
    sat: AcousticTrainer = part("acoustic-model", "triphones", "the model on adapted frames")
    rough: Decoder = part(
        "decoder",
        "beam",
        "finds the words to adapt to",
        beam=12.0,
        lattice_beam=0.0,
        max_active=800,
    )

    def acoustics(self, data: TrainingData, workspace: Workspace) -> Acoustics:
        tri, widening = super().acoustics(data, workspace), (self.normalise, self.splice)
        lda = self.stage(
            "lda", stages.project, data, workspace, self.lda, tri, widening, self.projection
        )
        return self.stage("sat", stages.adapt, data, workspace, self.sat, lda, self.adapter)

    @property
    def last_trainer(self) -> AcousticTrainer:
        return self.sat

    @property
    def rough_decoder(self) -> Decoder | None:
        return self.rough


def _compile(
    _: Workspace, decoder: Decoder, lm: Language, lexicon: Lexicon, model: AcousticModel
) -> SearchGraph:
    return decoder.language_graph(lm, lexicon, model)


def _note_unalignable(data: TrainingData, batches: Sequence[Batch], trained: HmmRecogniser) -> None:
    """Record the utterances that training had to skip: those with fewer frames than HMM steps."""
    lexicon, sizes = trained.lexicon, trained.acoustics.model.topology.sizes
    steps = np.add.reduceat(sizes[lexicon.labels // WORD_POSITIONS], lexicon.first_label[:-1])
    least = np.minimum.reduceat(steps, lexicon.first_variant[:-1])
    for utterance, frames in chain.from_iterable(batches):
        if len(frames) < least[lexicon.encode(utterance.words or ())].sum():
            data.faults[utterance.id] = f"{utterance.audio} {TOO_SHORT}"
    require_most([u.id for u in data.train.utterances], data.faults)
