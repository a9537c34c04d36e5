"""From a batch of features to transcripts.

Sounds without speech are set apart. The rest is searched, rescored and ranked, and its confidences
are calibrated. With a grammar, speech that matches none of its sentences gives no words.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import END, START
from sonorant.data.features import Batch
from sonorant.data.graph import Grammar, SearchGraph
from sonorant.data.lattice import Lattice
from sonorant.data.phones import PAUSE
from sonorant.data.transcript import Transcript
from sonorant.errors import SetupError
from sonorant.interfaces.search import CompilesLattices
from sonorant.interfaces.systems import DecodingRequest
from sonorant.lattices.hmm_states import link_hmm_states
from sonorant.options import option
from sonorant_systems.confidence import calibrated
from sonorant_systems.lm_rescoring import LanguageSwap
from sonorant_systems.ranking import Ranking
from sonorant_systems.search import Searcher
from sonorant_systems.speech_detection import spoken_span
from sonorant_systems.verification import word_matches

_LM_RESCORING_BEAM = 8.0  # of the paths that a larger language model sees


@dataclass(frozen=True)
class Rejection:
    """When to give no words."""

    reject: bool = option(True, "give no words for noise, music and speech outside a grammar")
    least_match: float = option(
        0.1, "a grammar's sentence must be this probable; higher rejects more", least=0, most=1
    )
    reject_music: bool = option(True, "off in a model whose training data sounds like music")


@dataclass(frozen=True)
class Decoding:
    """The parts of a recogniser that decoding uses, and what the present call asks for."""

    searcher: Searcher
    ranking: Ranking
    rejection: Rejection
    request: DecodingRequest

    def recognise(self, batch: Batch, count: int) -> list[Transcript | None]:
        """Sounds without speech are set apart, so that they spoil no speaker's CMVN."""
        request = self.request
        if not self.rejection.reject or request.log_likelihoods or request.candidates is not None:
            return self._recognised(batch, count)
        rejects_music = self.rejection.reject_music
        spans = [spoken_span(frames, batch.shift, rejects_music) for _, frames in batch]
        if spans == [slice(0, len(frames)) for _, frames in batch]:
            return self._recognised(batch, count)
        is_speech = np.array([span is not None for span in spans])
        spoken = iter(self._within(batch.select(is_speech), [s for s in spans if s], count))
        if is_speech.all():
            return list(spoken)
        others = batch.select(~is_speech)
        pauses = [self.searcher.transcript_graph(())] * len(others.utterances)
        empty = iter(self._transcripts(self.searcher.acoustics.transform(others), pauses, count))
        return [next(spoken if has_words else empty) for has_words in is_speech]

    def _within(self, batch: Batch, spans: list[slice], count: int) -> list[Transcript | None]:
        """Recognise only a span of each utterance, unless lattices of all its frames are wanted."""
        if self.request.keep_lattices or not spans:
            return self._recognised(batch, count) if spans else []
        kept = [frames[span] for (_, frames), span in zip(batch, spans, strict=True)]
        transcripts = self._recognised(Batch.join(batch.utterances, kept, batch.shift), count)
        triples = zip(transcripts, spans, np.diff(batch.offsets), strict=True)
        return [t and _between_pauses(t, span, frame_count) for t, span, frame_count in triples]

    def _recognised(self, batch: Batch, count: int) -> list[Transcript | None]:
        features = self.searcher.acoustics.transform(batch)
        if self.searcher.language.rejects_others and self.rejection.reject:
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
        fits = word_matches(self.searcher.acoustics.unadapted, frames, transcript.phone_segments)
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
        decoder = self.searcher.options.decoder
        if not isinstance(decoder, CompilesLattices):
            raise SetupError("Given lattices need the decoder beam.")
        grammars = (self.request.candidates[utterance.id] for utterance in batch.utterances)
        lexicon, model = self.searcher.language.lexicon, self.searcher.acoustics.model
        return [decoder.lattice_graph(grammar, lexicon, model) for grammar in grammars]

    @cached_property
    def _larger_lm(self) -> LanguageSwap | None:
        language = self.searcher.language
        if not self.request.larger_lm or isinstance(language.lm, Grammar):
            return None
        return LanguageSwap(language.lexicon.words, language.lm, self.request.larger_lm)

    def _transcript(self, frames: Array, lattice: Lattice, count: int, shift: float) -> Transcript:
        searcher, ranking = self.searcher, self.ranking
        if self._larger_lm:
            lattice = self._larger_lm.apply(lattice, searcher.options.weights, _LM_RESCORING_BEAM)
        lattice = ranking.rescored_lattice(searcher, frames, lattice)
        nbest = ranking.scored_list(searcher, frames, lattice, max(count, ranking.nbest))
        nbest = ranking.combiner.rank(nbest, ranking.weights)
        posteriors = ranking.word_posteriors(lattice, nbest, searcher.language.lexicon)
        if not self.request.keep_lattices:
            return Transcript(nbest, ranking.weights, shift, posteriors)
        states = link_hmm_states(lattice, searcher.acoustics.generative, frames)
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
