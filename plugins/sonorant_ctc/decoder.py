"""`sonorant.CtcDecoder`: from the outputs of any CTC network to a transcript."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import LABEL, START
from sonorant.data.graph import EPSILON
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.formats.arpa import read_arpa
from sonorant.lattices.paths import backward, pruned
from sonorant.options import apply_settings, refuse_unknown
from sonorant_ctc.aligner import aligned
from sonorant_ctc.alphabet import Alphabet, with_bytes_decoded
from sonorant_ctc.frames import joined_frames
from sonorant_ctc.language import Vocabulary, WordCosts, boosted_words
from sonorant_ctc.options import CtcOptions
from sonorant_ctc.token_graph import beam_decoder, searched
from sonorant_ctc.transcript_graph import spelling_of
from sonorant_ctc.transcripts import phone_segments, phones_of, word_posteriors
from sonorant_ctc.word_graph import word_graph
from sonorant_ctc.word_lattice import Letters, SpelledLattice, spelled

_PREFIXES = 16  # A lattice node keeps this many spellings, and one more for each hypothesis wanted.
_MOST_PREFIXES = 200
_POSTERIOR_SCALE = 0.5  # Networks are too sure of themselves, so their scores are scaled by this.
_NO_WORDS = Lexicon.build([])


class CtcDecoder:
    """Decodes the outputs of a CTC network, whose columns have the given `labels`.

    `""` is the blank, and `" "` or `"|"` parts words. Word pieces are marked by `▁` or `##`. `lm`
    is an ARPA file of any order, or None. Frames are `shift` seconds apart. The other keywords
    are options, such as `lm_weight=0.8` or `boost=["Okafor"]`.
    """

    def __init__(
        self,
        labels: Sequence[str] | Mapping[str, int],
        lm: str | os.PathLike[str] | NGramModel | None = None,
        *,
        shift: float = 0.02,
        **options: Any,
    ) -> None:
        if not isinstance(lm, str | os.PathLike | NGramModel | None):
            raise SonorantError(f"lm must be the path of an ARPA file, not a {type(lm).__name__}.")
        if not isinstance(shift, int | float | np.number) or not 0 < shift <= 1:
            raise SonorantError(
                f"shift must be seconds between frames, such as 0.02, not {shift!r}."
            )
        refuse_unknown(options, [CtcOptions()])
        self.options: CtcOptions = apply_settings(CtcOptions(), options)
        self.alphabet, self.shift = Alphabet(labels), float(shift)
        self.phones, self._phone_of_token = phones_of(self.alphabet)
        self.lm = lm if isinstance(lm, NGramModel | None) else read_arpa(Path(lm))
        self._vocabulary = Vocabulary(self.lm, boosted_words(self.options)) if self.lm else None
        self._costs = WordCosts(self.alphabet, self._vocabulary, self.options)
        self._graph = word_graph(self.alphabet, self._costs)
        # Where no label parts words, a language model must be one of characters.
        self._letters = Letters.of(self.alphabet, bool(self.lm) and not self.alphabet.parts_words)
        lm_weight = self.options.lm_weight
        self._weights = Weights(
            lm_weight, self._costs.word_penalty, scale=_POSTERIOR_SCALE * lm_weight
        )

    def __repr__(self) -> str:
        lm = f"a {self.lm.order}-gram model" if self.lm else "no language model"
        return f"<CtcDecoder of {len(self.alphabet.labels)} labels, with {lm}>"

    def decode(self, log_probabilities: Any, nbest: int = 1) -> Transcript:
        """Return the `nbest` best word strings for (T, labels) log probabilities or logits."""
        if not isinstance(nbest, int | np.integer) or nbest < 1:
            raise SonorantError(f"nbest must be a whole number from 1, not {nbest!r}.")
        scores = self.alphabet.log_probabilities(log_probabilities)
        if not len(scores):
            return self._silence()
        # Lists need more rivals than the best path does, and a boosted word may be unlikely.
        widening = 2 if nbest > 1 or self.options.boost else 1
        beam = widening * self.options.lattice_beam
        alignments = self._alignments(scores, widening)
        costs, limits = _within(alignments, Weights(self.options.lm_weight), beam)
        most = min(_PREFIXES + nbest, _MOST_PREFIXES)
        spellings = spelled(alignments, costs, limits, self._letters, most)
        spellings = replace(spellings, words=list(map(with_bytes_decoded, spellings.words)))
        return self._transcript(spellings, self._scored(spellings, beam), nbest)

    def align(self, log_probabilities: Any, text: str) -> Transcript:
        """Return the times of the words of `text`. Case and punctuation need not match."""
        if not isinstance(text, str):
            raise SonorantError(f"The text must be a string, not a {type(text).__name__}.")
        words = [word for word in text.split() if any(map(str.isalnum, word))]
        if not words:
            raise SonorantError("The text has no words. Give what was said.")
        spellings = [[spelling_of(self.alphabet, word)] for word in words]
        scores = self.alphabet.log_probabilities(log_probabilities)
        if transcript := aligned(self.alphabet, scores, words, spellings, self.shift):
            return replace(transcript, phone_names=self.phones)
        raise SonorantError(
            f"The text does not fit in {len(scores)} frames. Give only what was said."
        )

    def _alignments(self, scores: Array, widening: int) -> Lattice:
        """Search with ever wider beams until a path ends. That of the best labels always can."""
        options = self.options
        joined, starts = joined_frames(scores, widening * options.label_beam * options.lm_weight)
        lattice_beam, weights = widening * options.lattice_beam, Weights(options.lm_weight)
        while True:
            decoder = beam_decoder(
                widening * options.beam, lattice_beam, widening * options.max_active
            )
            if lattice := searched(decoder, self._graph, weights, joined):
                return Lattice(lattice.links, starts[lattice.times])
            widening *= 2

    def _scored(self, spellings: SpelledLattice, beam: float) -> Lattice:
        """Return the lattice with the scores of the language model and the boosts."""
        numbers, word_costs = self._costs.numbers_and_costs(spellings.words)
        word_costs[EPSILON] = 0
        lattice = spellings.lattice
        lattice.links["lm"] = -word_costs[lattice.links["word"]]
        if not self._vocabulary:
            return pruned(lattice, self._weights, beam)
        costs, limits = _within(lattice, self._weights, beam)
        return self._vocabulary.ngrams.rescored(lattice, numbers, costs, limits)

    def _transcript(self, spellings: SpelledLattice, lattice: Lattice, count: int) -> Transcript:
        words = replace(_NO_WORDS, words=tuple(spellings.words))
        best = beam_decoder().nbest(lattice, words, self._weights, count)
        tokens, first, frame_count = spellings.segments, spellings.first_segment, lattice.times[-1]
        paths = [best.segments_of(n)[: len(best.words[n])] for n in range(len(best))]
        segments = [
            phone_segments(tokens, first, path[:, LABEL].copy(), self._phone_of_token, frame_count)
            for path in paths
        ]
        links = paths[0][:, LABEL]
        middles = tokens[(first[links] + first[links + 1]) // 2, START]
        numbers = spellings.lattice.links["word"][links]
        posteriors = word_posteriors(lattice, self._weights, numbers, middles)
        nbest = NBest(
            best.words, best.scores, np.concatenate(segments), offsets_of(map(len, segments))
        )
        return Transcript(nbest, self._weights, self.shift, posteriors, phone_names=self.phones)

    def _silence(self) -> Transcript:
        scores = {"acoustic": np.zeros(1), "lm": np.zeros(1)}
        nothing = NBest(((),), scores, np.zeros((1, 3), np.int32), np.arange(2))
        return Transcript(nothing, self._weights, self.shift, phone_names=self.phones)


def _within(lattice: Lattice, weights: Weights, beam: float) -> tuple[Array, Array]:
    """Return each link's cost, and the most that a path within `beam` can cost at each node."""
    costs = lattice.costs(weights)
    to_end = backward(lattice, costs).costs
    return costs, to_end[0] + beam - to_end
