"""Searches one utterance while it is being spoken.

Each new block of frames is normalised by the mean of all that has been heard, and adapted by the
transform of the speaker's earlier utterances. The search gives partial results, and says how long
the speaker has paused, as Kaldi's online endpointing does.

Its lattice is also the final one, once the speaker's statistics have settled. Until then, the
finished utterance is adapted to its own words, and searched again. A large graph would take too
long for that, so there the lattice is only scored again, as by Kaldi's `gmm-rescore-lattice`.
"""

from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, Alignment
from sonorant.data.graph import SearchGraph
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.levels import windows
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import is_speech
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.interfaces.acoustics import (
    AcousticModel,
    HasContext,
    context_of,
    gaussians_of,
    scores_between,
)
from sonorant.interfaces.search import Decoder, Language, Search, StartsSearches
from sonorant.interfaces.streaming import Partial, Speaker
from sonorant.interfaces.systems import Recogniser
from sonorant.lattices.hmm_states import with_acoustic_scores
from sonorant_systems.acoustics import transformed
from sonorant_systems.recogniser import HmmRecogniser
from sonorant_systems.speakers import (
    SETTLED_SECONDS,
    Memory,
    SpeakerRecogniser,
    one_speaker,
    pause_pdfs,
)

_MOST_PAUSE_GAP = 8.0  # of a pause's log likelihood below the likeliest pdf's, for each frame
_MOST_ARCS = 100_000  # A larger graph is too slow to search again while the speaker waits.
_SMOOTHING = 7  # frames on each side over which that is averaged, so that a click does not count


@dataclass(frozen=True)
class _Scores:
    """A `Decodable` of the (T, D) `frames` that start at frame `first` of the utterance."""

    model: AcousticModel
    frames: Array
    first: int
    frames_ready: int

    def log_scores(self, start: int, end: int, pdfs: Array) -> Array:
        return scores_between(self.model, self.frames, start - self.first, end - self.first, pdfs)


@dataclass(frozen=True)
class _AlreadySearched:
    """A decoder for one utterance, whose `lattice` in `hclg` the live search has found.

    If it `rescores`, the lattice gets the acoustic scores of the model and frames that it is given.
    """

    decoder: Decoder
    hclg: SearchGraph
    lattice: Lattice
    rescores: bool = False

    def search(
        self, graph: SearchGraph, model: AcousticModel, frames: Array, weights: Weights
    ) -> Lattice | None:
        if graph is not self.hclg or len(frames) != self.lattice.times[-1]:
            return self.decoder.search(graph, model, frames, weights)
        return with_acoustic_scores(self.lattice, model, frames) if self.rescores else self.lattice

    def language_graph(self, lm: Language, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        return self.decoder.language_graph(lm, lexicon, model)

    def transcript_graph(self, words: Array, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        return self.decoder.transcript_graph(words, lexicon, model)

    def align(self, graph: SearchGraph, model: AcousticModel, frames: Array) -> Alignment | None:
        return self.decoder.align(graph, model, frames)

    def nbest(self, lattice: Lattice, lexicon: Lexicon, weights: Weights, count: int) -> NBest:
        return self.decoder.nbest(lattice, lexicon, weights, count)


class HmmLiveSearch:
    """A `sonorant.interfaces.streaming.LiveSearch` with the recogniser of any bundled system."""

    def __init__(self, recogniser: Recogniser, speaker: Speaker, shift: float) -> None:
        if not isinstance(recogniser, HmmRecogniser):
            raise SonorantError(
                "This model cannot stream, since it takes whole utterances. Use decode or "
                "transcribe, or the model of a bundled system, such as sat."
            )
        self._recogniser, self._speaker, self._shift = recogniser, speaker, shift
        self._memory = Memory.of(speaker, recogniser)
        acoustics = recogniser.acoustics
        self._is_settled = self._memory.is_settled(recogniser, shift)
        self._model, self._generative = acoustics.model, acoustics.generative
        if acoustics.adaptation and self._memory.fmllr is None:
            self._model = self._generative = acoustics.adaptation.unadapted
        elif context_of(self._model) is None:
            self._model = self._generative
        # The last transforms see only a few neighbours, so they need only the newest frames.
        self._global = list(acoustics.transforms)
        self._context = context_of(self._model) or 0
        while self._global and isinstance(last := self._global[-1], HasContext):
            if last.context is None:
                break
            self._context += last.context
            self._global.pop()
        self._local = acoustics.transforms[len(self._global) :]
        self._pause_pdfs = pause_pdfs(self._generative)
        self._search = self._new_search()
        self._frames: list[Array] = []
        self._frames_at_start = self._memory.frame_count
        self._pause_gaps = np.zeros(0)

    def advance(self, features: Array) -> Partial:
        heard = self._memory.frame_count + len(features)
        is_new = self._memory.frame_count * self._shift < SETTLED_SECONDS
        if is_new and heard >= 2 * self._frames_at_start:
            # The first frames were normalised by a poor mean. Doubling bounds the repeated work.
            self._search, self._frames, self._pause_gaps = self._new_search(), [], np.zeros(0)
            self._frames_at_start = heard
        self._search_until(features, len(features) - self._context)
        lattice = self._search.best_partial_path()
        if lattice is None:
            return Partial((), np.zeros((0, 3), np.int32), 0)
        segments = lattice.segments[lattice.links["label"] >= 0]
        numbers = lattice.links["word"][lattice.links["word"] >= 0]
        words = self._recogniser.lexicon.words_of(numbers, segments[:, LABEL])
        return Partial(words, segments, self._pause(segments))

    def finish(self, features: Array) -> Transcript | None:
        """The recogniser itself ranks, calibrates and rejects, exactly as it does in `decode`."""
        recogniser, settled_decoder = self._recogniser, None
        if lattice := self._final_lattice(features):
            searched = _AlreadySearched(
                recogniser.search.decoder, recogniser.searcher.hclg, lattice
            )
            if self._is_settled:
                settled_decoder = searched
            else:
                decoder = replace(searched, rescores=True)
                search = replace(recogniser.search, first_pass=searched, decoder=decoder)
                recogniser = replace(recogniser, search=search)
        batch = one_speaker([features], self._shift)
        return SpeakerRecogniser(recogniser, self._speaker, settled_decoder).recognise(batch, 1)[0]

    def _final_lattice(self, features: Array) -> Lattice | None:
        """Finish the live search, unless another would be better or would see other frames."""
        acoustics, graph = self._recogniser.acoustics, self._recogniser.searcher.hclg.graph
        if self._is_settled:
            is_used = self._model is acoustics.model
        else:
            is_used = gaussians_of(acoustics.model) is not None and len(graph.arcs) > _MOST_ARCS
        if not is_used or len(features) < self._search.frames_decoded:
            return None
        self._search_until(features, len(features))
        return self._search.finish()

    def _new_search(self) -> Search:
        options = self._recogniser.search
        if not isinstance(options.decoder, StartsSearches):
            raise SonorantError("This model's decoder cannot stream. Add --set decoder=beam.")
        graph = self._recogniser.searcher.hclg
        return options.decoder.start(graph, options.weights, self._model.topology)

    def _search_until(self, features: Array, end: int) -> None:
        start = self._search.frames_decoded
        if end <= start:
            return
        first = max(start - self._context, 0)
        heard = self._memory.before(one_speaker([features], self._shift))
        newest = transformed(self._global, heard).frames[self._memory.frame_count + first :]
        frames = transformed(self._local, one_speaker([newest], self._shift)).frames
        frames = self._memory.adapted(frames)
        self._search.advance(_Scores(self._model, frames, first, end))
        self._frames.append(frames[start - first : end - first])

    def _pause(self, segments: Array) -> int:
        """Return how many of the last frames are a pause, both on the best path and by their sound.

        The path alone will not do, since a grammar passes over other speech as a pause.
        """
        end = self._search.frames_decoded
        start = int(segments[is_speech(segments[:, LABEL]), END].max(initial=0))
        if start == end:
            return 0
        self._pause_gaps = np.pad(self._pause_gaps, (0, max(start - len(self._pause_gaps), 0)))
        if len(frames := np.concatenate(self._frames)[len(self._pause_gaps) :]):
            scores = self._generative.log_scores(frames, np.arange(self._recogniser.pdf_count))
            gaps = scores.max(axis=1) - scores[:, self._pause_pdfs].max(axis=1)
            self._pause_gaps = np.append(self._pause_gaps, gaps)
        smoothed = windows(self._pause_gaps[start:], _SMOOTHING, _SMOOTHING).mean(axis=1)
        return len(smoothed) - 1 - int(np.flatnonzero(smoothed > _MOST_PAUSE_GAP).max(initial=-1))
