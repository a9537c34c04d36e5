"""What every bundled system trains: acoustic models, a language, a search, and a ranking."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import END, START
from sonorant.data.features import Batch
from sonorant.data.graph import Grammar, SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.lattice import Lattice
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.phones import PAUSE
from sonorant.data.transcript import Transcript
from sonorant.errors import SetupError, SonorantError
from sonorant.interfaces.exchange import GmmSystem
from sonorant.interfaces.rescoring import Combiner
from sonorant.interfaces.search import (
    CompilesLattices,
    Decoder,
    HasWordGraphs,
    Language,
    graph_options_of,
)
from sonorant.interfaces.systems import DecodingRequest
from sonorant.lattices.hmm_states import link_hmm_states
from sonorant.options import Settings, apply_settings, group, option, part, refuse_unknown
from sonorant_systems.acoustics import Acoustics, GivenScores
from sonorant_systems.confidence import calibrated
from sonorant_systems.forced_alignment import align_references
from sonorant_systems.lm_rescoring import LanguageSwap
from sonorant_systems.ranking import RESCORING_BEAM_HELP, Ranking
from sonorant_systems.search import CompiledLanguage, Searcher, SearchOptions
from sonorant_systems.speech_detection import speech_span
from sonorant_systems.verification import word_matches

_LM_RESCORING_BEAM = 8.0  # of the paths that a larger language model sees
_USUAL_PAUSE = 0.5  # the probability that Kaldi gives a pause between two words


@dataclass(frozen=True)
class Rejection:
    """When to give no words."""

    reject: bool = option(True, "give no words for noise, music and speech outside a grammar")
    least_match: float = option(
        0.2, "a grammar's sentence must be this probable; higher rejects more", least=0, most=1
    )


@dataclass(frozen=True)
class _DecodingOptions:
    """What `--set` may change in a trained model."""

    decoder: Decoder = part("decoder", "beam", "searches")
    combiner: Combiner = part("combiner", "linear", "ranks hypotheses")
    nbest: int = option(50, "hypotheses kept for rescoring and confidences", least=1)
    rescoring_beam: float = option(0.0, RESCORING_BEAM_HELP, least=0)
    rejection: Rejection = group(Rejection)
    lm_weight: float | None = option(None, "in place of the tuned one", above=0)
    word_penalty: float | None = option(None, "in place of the tuned one")


@dataclass(frozen=True)
class HmmRecogniser:
    """`search` turns `acoustics` and `language` into lattices, and `ranking` picks from them.

    `held_out` has the errors on the speech that tuned the weights. `request` is what the present
    call of `decode` asks for beyond the best words.
    """

    acoustics: Acoustics
    language: CompiledLanguage
    search: SearchOptions
    ranking: Ranking
    held_out: dict[str, float] | None = None
    request: DecodingRequest = field(default_factory=DecodingRequest)
    rejection: Rejection = field(default_factory=Rejection)

    @property
    def lexicon(self) -> Lexicon:
        return self.language.lexicon

    @property
    def lm(self) -> Language:
        return self.language.lm

    @property
    def topology(self) -> Topology:
        return self.acoustics.model.topology

    @property
    def pdf_count(self) -> int:
        return self.acoustics.model.tree.state_count

    @property
    def searcher(self) -> Searcher:
        return Searcher(self.acoustics, self.language, self.search)

    def recognise(self, batch: Batch, count: int) -> list[Transcript | None]:
        """Sounds without speech are set apart, so that they spoil no speaker's CMVN."""
        request = self.request
        if not self.rejection.reject or request.log_likelihoods or request.candidates is not None:
            return self._recognised(batch, count)
        spans = [speech_span(frames, batch.shift) for _, frames in batch]
        if spans == [slice(0, len(frames)) for _, frames in batch]:
            return self._recognised(batch, count)
        is_speech = np.array([span is not None for span in spans])
        spoken = iter(self._within(batch.select(is_speech), [s for s in spans if s], count))
        if is_speech.all():
            return list(spoken)
        others = batch.select(~is_speech)
        pauses = [self.searcher.transcript_graph(())] * len(others.utterances)
        empty = iter(self._transcripts(self.acoustics.transform(others), pauses, count))
        return [next(spoken if has_words else empty) for has_words in is_speech]

    def align(self, batch: Batch) -> list[Transcript | None]:
        if self.language.rejects_others:
            raise SonorantError(
                "A model with a grammar knows only its words. Align with the original model."
            )
        return align_references(self.searcher, batch)

    def with_settings(self, settings: Settings) -> "HmmRecogniser":
        search, ranking = self.search, self.ranking
        saved = _DecodingOptions(
            search.decoder, ranking.combiner, ranking.nbest, ranking.rescoring_beam, self.rejection
        )
        chosen = apply_settings(saved, settings)
        refuse_unknown(settings, [chosen])
        weights = {"lm_weight": chosen.lm_weight, "word_penalty": chosen.word_penalty}
        weights = {name: value for name, value in weights.items() if value is not None}
        search = replace(search, decoder=chosen.decoder, weights=replace(search.weights, **weights))
        ranking = replace(
            ranking,
            combiner=chosen.combiner,
            weights=replace(ranking.weights, **weights),
            nbest=chosen.nbest,
            rescoring_beam=chosen.rescoring_beam,
        )
        changed = replace(self, search=search, ranking=ranking, rejection=chosen.rejection)
        if graph_options_of(chosen.decoder) == graph_options_of(saved.decoder):
            return changed
        return changed.with_language(None, None)

    def with_language(self, lexicon: Lexicon | None, lm: Language | None) -> "HmmRecogniser":
        return replace(self, language=CompiledLanguage(lexicon or self.lexicon, lm or self.lm))

    def with_graph(self) -> "HmmRecogniser":
        hclg = self.search.decoder.language_graph(self.lm, self.lexicon, self.acoustics.model)
        return replace(self, language=replace(self.language, graph=hclg))

    def with_request(self, request: DecodingRequest) -> "HmmRecogniser":
        if request.larger_lm and not isinstance(self.lm, NGramModel):
            raise SonorantError(
                "Rescoring takes the first LM's scores out. Give that too, as --lm."
            )
        if request.larger_lm and request.candidates is not None:
            raise SonorantError("Give --lattices or --rescore-lm, not both.")
        if not request.log_likelihoods:
            return replace(self, request=request)
        # The frames are scores already, so nothing can transform, adapt or rescore them.
        acoustics = Acoustics((), GivenScores(self.topology, self.acoustics.model.tree))
        ranking = replace(self.ranking, rescorers=(), weights=self.search.weights)
        return replace(self, acoustics=acoustics, ranking=ranking, request=request)

    def keeping_lattices(self) -> "HmmRecogniser":
        return replace(self, request=replace(self.request, keep_lattices=True))

    def gmm_system(self) -> GmmSystem:
        adaptation, decoder = self.acoustics.adaptation, self.search.decoder
        return GmmSystem(
            self.acoustics.transforms,
            self.acoustics.generative,
            self.lexicon,
            self.lm,
            decoder.pause if isinstance(decoder, HasWordGraphs) else _USUAL_PAUSE,
            self.search.weights,
            adaptation.unadapted if adaptation else None,
            adaptation.adapter if adaptation else None,
            is_whole=not self.ranking.rescorers,
        )

    def _within(self, batch: Batch, spans: list[slice], count: int) -> list[Transcript | None]:
        """Recognise only a span of each utterance, unless lattices of all its frames are wanted."""
        if self.request.keep_lattices or not spans:
            return self._recognised(batch, count) if spans else []
        kept = [frames[span] for (_, frames), span in zip(batch, spans, strict=True)]
        transcripts = self._recognised(Batch.join(batch.utterances, kept, batch.shift), count)
        triples = zip(transcripts, spans, np.diff(batch.offsets), strict=True)
        return [t and _between_pauses(t, span, frame_count) for t, span, frame_count in triples]

    def _recognised(self, batch: Batch, count: int) -> list[Transcript | None]:
        features = self.acoustics.transform(batch)
        if self.language.rejects_others and self.rejection.reject:
            return self._verified(features, count)
        calibration = self.ranking.calibration or self.ranking.default_calibration
        transcripts = self._transcripts(features, self._candidate_graphs(batch), count)
        return [transcript and calibrated(transcript, calibration) for transcript in transcripts]

    def _verified(self, features: Batch, count: int) -> list[Transcript | None]:
        """Speech outside the grammar is searched as one pause, from which fMLLR learns nothing."""
        searcher, least_match = self.searcher, self.rejection.least_match
        matches = [searcher.match_probability(frames) for _, frames in features]
        pause = searcher.transcript_graph(())
        graphs = [searcher.hclg if match >= least_match else pause for match in matches]
        transcripts = self._transcripts(features, graphs, count)
        triples = zip(transcripts, matches, features, strict=True)
        return [t and self._with_match(t, match, frames) for t, match, (_, frames) in triples]

    def _with_match(self, transcript: Transcript, match: float, frames: Array) -> Transcript:
        """A sentence may match as a whole although one word is wrong, so each is judged too."""
        if not transcript.words:
            return transcript
        fits = word_matches(self.searcher.unadapted, frames, transcript.phone_segments)
        return replace(transcript, posteriors=np.minimum(match, fits) * transcript.confidences)

    def _transcripts(
        self, features: Batch, graphs: list[SearchGraph], count: int
    ) -> list[Transcript | None]:
        adapted, lattices = self.searcher.lattices_of(features, graphs)
        return [
            self._transcript(frames, lattice, count, features.shift) if lattice else None
            for (_, frames), lattice in zip(adapted, lattices, strict=True)
        ]

    def _candidate_graphs(self, batch: Batch) -> list[SearchGraph]:
        if self.request.candidates is None:
            return []
        decoder = self.search.decoder
        if not isinstance(decoder, CompilesLattices):
            raise SetupError("Given lattices need the decoder beam.")
        grammars = (self.request.candidates[utterance.id] for utterance in batch.utterances)
        return [
            decoder.lattice_graph(each, self.lexicon, self.acoustics.model) for each in grammars
        ]

    @cached_property
    def _larger_lm(self) -> LanguageSwap | None:
        if not self.request.larger_lm or isinstance(self.lm, Grammar):
            return None
        return LanguageSwap(self.lexicon.words, self.lm, self.request.larger_lm)

    def _transcript(self, frames: Array, lattice: Lattice, count: int, shift: float) -> Transcript:
        searcher, ranking = self.searcher, self.ranking
        if self._larger_lm:
            lattice = self._larger_lm.apply(lattice, self.search.weights, _LM_RESCORING_BEAM)
        lattice = ranking.rescored_lattice(searcher, frames, lattice)
        nbest = ranking.scored_list(searcher, frames, lattice, max(count, ranking.nbest))
        nbest = ranking.combiner.rank(nbest, ranking.weights)
        posteriors = ranking.word_posteriors(lattice, nbest, self.lexicon)
        if not self.request.keep_lattices:
            return Transcript(nbest, ranking.weights, shift, posteriors)
        states = link_hmm_states(lattice, self.acoustics.generative, frames)
        return Transcript(nbest, ranking.weights, shift, posteriors, lattice, states)


def _between_pauses(transcript: Transcript, span: slice, frame_count: int) -> Transcript:
    """Turn the transcript of a span into that of all the frames, of which the rest are pauses."""
    nbest, edges = transcript.nbest, [[PAUSE, 0, span.start], [PAUSE, span.stop, frame_count]]
    if span == slice(0, frame_count):
        return transcript
    paths = []
    for n in range(len(nbest)):
        moved = nbest.segments_of(n) + np.array([0, span.start, span.start])
        path = np.vstack([edges[0], moved, edges[1]]).astype(np.int32)
        paths.append(path[path[:, START] < path[:, END]])
    nbest = replace(nbest, segments=np.vstack(paths), first_segment=offsets_of(map(len, paths)))
    return replace(transcript, nbest=nbest)


def bundled(recogniser: object) -> HmmRecogniser:
    if not isinstance(recogniser, HmmRecogniser):
        raise SonorantError("This needs the model of a bundled system, such as sat.")
    return recogniser
