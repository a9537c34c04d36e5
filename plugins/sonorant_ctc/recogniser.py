"""The `Recogniser` of an imported CTC model. Its features are the network's logits."""

import threading
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.features import Batch
from sonorant.data.graph import Grammar
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.phones import NOISE, PAUSE, WORD_POSITIONS
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.interfaces.search import Language
from sonorant.options import Settings, apply_settings, refuse_unknown
from sonorant_ctc.aligner import aligned
from sonorant_ctc.alphabet import Alphabet
from sonorant_ctc.decoder import CtcDecoder
from sonorant_ctc.options import CtcOptions
from sonorant_ctc.transcript_graph import NOISE_LETTER

_REACH_SECONDS = (
    0.08  # A word's sound starts before its first token's spike, and outlasts its last.
)
_BUILDING = threading.Lock()  # One thread builds the graph while the others wait for it.


@dataclass(frozen=True)
class CtcRecogniser:
    """Frames are `shift` seconds apart. The `lexicon` spells words for alignment, in letters."""

    labels: tuple[str, ...]
    shift: float
    lexicon: Lexicon
    lm: NGramModel | None
    options: CtcOptions

    def recognise(self, batch: Batch, count: int) -> list[Transcript | None]:
        with _BUILDING:
            decoder = self._decoder
        return [_widened(decoder.decode(logits, count)) for _, logits in batch]

    def align(self, batch: Batch) -> list[Transcript | None]:
        transcripts = []
        for utterance, logits in batch:
            words, scores = utterance.words or (), self._alphabet.log_probabilities(logits)
            spellings = [self._spellings(word) for word in self.lexicon.encode(words)]
            transcript = aligned(self._alphabet, scores, words, spellings, self.shift)
            transcripts.append(transcript and _widened(transcript))
        return transcripts

    def with_settings(self, settings: Settings) -> "CtcRecogniser":
        refuse_unknown(settings, [self.options])
        return replace(self, options=apply_settings(self.options, settings)) if settings else self

    def with_language(self, lexicon: Lexicon | None, lm: Language | None) -> "CtcRecogniser":
        """Any word can be decoded already, so new words are boosted, unless an LM has them."""
        if isinstance(lm, Grammar):
            raise SonorantError("A CTC model cannot take a grammar. Give an ARPA file as --lm.")
        lexicon = lexicon or self.lexicon
        added = [] if lm else [w for w in lexicon.words if not self.lexicon.vocabulary.match(w)]
        options = replace(self.options, boost=(*self.options.boost, *added))
        return replace(self, lexicon=lexicon, lm=lm or self.lm, options=options)

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(self.labels)

    @cached_property
    def _decoder(self) -> CtcDecoder:
        return CtcDecoder(self.labels, self.lm, shift=self.shift, **asdict(self.options))

    def _spellings(self, word: int) -> list[str]:
        """Return the letters of each of a word's variants. A run of noise is one letter."""
        spellings = []
        for variant in self.lexicon.variants(word):
            phones = (self.lexicon.labels_of(variant) // WORD_POSITIONS).tolist()
            runs = groupby(phones, key=lambda phone: phone > NOISE)
            spellings.append(
                "".join(
                    "".join(self.lexicon.phones[n] for n in run) if is_speech else NOISE_LETTER
                    for is_speech, run in runs
                )
            )
        return spellings


def _widened(transcript: Transcript) -> Transcript:
    """Let the words of each hypothesis reach into the pauses around them."""
    nbest, reach = transcript.nbest, round(_REACH_SECONDS / transcript.shift)
    parts = [_with_shorter_pauses(nbest.segments_of(n), reach) for n in range(len(nbest))]
    nbest = replace(nbest, segments=np.vstack(parts), first_segment=offsets_of(map(len, parts)))
    return replace(transcript, nbest=nbest)


def _with_shorter_pauses(segments: Array, reach: int) -> Array:
    """A pause loses `reach` frames to each word beside it. Two words share a shorter one."""
    edges = np.append(segments[:, START], segments[-1, END])
    pauses = np.flatnonzero(segments[:, LABEL] == PAUSE)
    starts, ends = edges[pauses], edges[pauses + 1]
    has_before, has_after = pauses > 0, pauses < len(segments) - 1
    meeting = np.where(has_before, np.where(has_after, (starts + ends) // 2, ends), starts)
    edges[pauses] = np.where(has_before, np.minimum(starts + reach, meeting), starts)
    edges[pauses + 1] = np.where(has_after, np.maximum(ends - reach, meeting), ends)
    widened = np.column_stack([segments[:, LABEL], edges[:-1], edges[1:]])
    return widened[np.diff(edges) > 0]
