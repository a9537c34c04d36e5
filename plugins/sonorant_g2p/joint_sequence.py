"""Trains a joint-sequence model, if a lexicon is large and regular enough to learn from."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sonorant.data.lexicon import Pronunciation
from sonorant.data.phones import QUIET_NAMES
from sonorant.data.words import is_note
from sonorant.evaluation.edits import CORRECT, WordGraph, cheapest_edits
from sonorant.interfaces.search import LanguageModelTrainer
from sonorant.options import option, part
from sonorant_g2p.graphones import GraphoneModel, letters_of
from sonorant_g2p.words import WordG2p, learn_clitics

_FEWEST_WORDS = 50
_MOST_HELD_OUT = 100  # words
_TRIAL_WORDS = 3000  # If so few are enough to learn from, the whole lexicon need not be tried.


@dataclass(frozen=True)
class JointSequence:
    """An n-gram model of graphones, which are letters joined with the phones that they spell."""

    lm: LanguageModelTrainer = part("language-model", "kneser-ney", "of graphones", order=8)
    letters: int = option(1, "most letters in a graphone; more suit a lower order", least=1, most=4)
    most_errors: float = option(
        30.0, "% of phones wrong in held-out words, above which nothing is guessed", least=0
    )

    def train(self, entries: Sequence[Pronunciation]) -> WordG2p | None:
        speech = list(filter(_is_speech, entries))
        model = self._model(speech) if self._generalises(speech) else None
        return WordG2p(model, learn_clitics(speech)) if model else None

    def _model(self, entries: Sequence[Pronunciation]) -> GraphoneModel | None:
        return GraphoneModel.train(entries, self.lm, self.letters)

    def _generalises(self, entries: Sequence[Pronunciation]) -> bool:
        by_word = defaultdict(list)
        for entry in entries:
            by_word[entry.word.lower()].append(entry)
        if len(by_word) < _FEWEST_WORDS:
            return False
        words = [by_word[word] for word in sorted(by_word, key=lambda w: zlib.crc32(w.encode()))]
        count = min(len(words) // 5, _MOST_HELD_OUT)
        held_out, rest = words[:count], words[count:]
        for size in sorted({min(len(rest), _TRIAL_WORDS), len(rest)}):
            model = self._model([entry for variants in rest[:size] for entry in variants])
            if model and _phone_error_rate(model, held_out) <= self.most_errors:
                return True
        return False


def _is_speech(entry: Pronunciation) -> bool:
    is_quiet = not set(entry.phones).isdisjoint(QUIET_NAMES)
    return any(map(str.isalpha, entry.word)) and not is_quiet and not is_note(entry.word)


def _phone_error_rate(model: GraphoneModel, words: Sequence[Sequence[Pronunciation]]) -> float:
    """Compare the best guess for each word with the nearest of its variants, in per cent."""
    errors = 0
    for variants in words:
        letters = "".join(c for c in letters_of(variants[0].word) if c in model.alphabet)
        guesses = model.guesses(letters)
        best = WordGraph.plain(guesses[0][0] if guesses else ())
        edits = (cheapest_edits(WordGraph.plain(variant.phones), best) for variant in variants)
        errors += min(int((rows[:, 0] != CORRECT).sum()) for rows in edits)
    return 100 * errors / sum(len(variants[0].phones) for variants in words)
