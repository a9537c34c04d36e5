"""The joint-sequence model of Bisani and Ney (2008): an n-gram model of graphones.

Words are read from right to left, which makes fewer errors in English, where an ending often
settles the stress and the vowels before it.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sonorant.data import Array
from sonorant.data.lexicon import Pronunciation
from sonorant.data.variants import Phones
from sonorant.data.words import SENTENCE_END, SENTENCE_START, folded
from sonorant.interfaces.search import LanguageModelTrainer
from sonorant_g2p.alignment import Graphone, align
from sonorant_g2p.trie import END, MOST_LABELS, START, NGramTrie

_FIRST_GRAPHONE = 2  # the labels before it are START and END
_BEAM = 30  # hypotheses at each letter


def letters_of(word: str) -> str:
    """Return a word in lower case, with accents and the parts of Korean syllables as letters."""
    return unicodedata.normalize("NFD", folded(word))


@dataclass(frozen=True)
class GraphoneModel:
    """`stress_scores[n]` is the log probability that a word has n primary stresses.

    An n-gram model sees too little of a long word to give it exactly one.
    """

    graphones: tuple[Graphone, ...]
    trie: NGramTrie
    stress_scores: Array

    @classmethod
    def train(
        cls, entries: Sequence[Pronunciation], lm: LanguageModelTrainer, most_letters: int
    ) -> "GraphoneModel | None":
        """Return None if the entries cannot be cut into a modest number of graphones."""
        spellings = [letters_of(entry.word)[::-1] for entry in entries]
        graphones, sequences = align(spellings, [e.phones[::-1] for e in entries], most_letters)
        if not sequences or _FIRST_GRAPHONE + len(graphones) >= MOST_LABELS:
            return None
        names = [str(number) for number in range(len(graphones))]
        ngrams = lm.train([[names[number] for number in row] for row in sequences], names)
        labels = {name: label for label, name in enumerate(names, _FIRST_GRAPHONE)}
        labels |= {SENTENCE_START: START, SENTENCE_END: END}
        unused = len(labels)
        trie = NGramTrie.build(ngrams, np.array([labels.get(w, unused) for w in ngrams.words]))
        stresses = np.bincount([_primary_stresses(entry.phones) for entry in entries])
        return cls(tuple(graphones), trie, np.log((np.append(stresses, 0) + 1) / len(entries)))

    def guesses(self, letters: str) -> list[tuple[Phones, float]]:
        """Return pronunciations of letters of the `alphabet` with their log scores, best first."""
        scores: dict[Phones, float] = {}
        for score, labels in self.trie.best_paths(self._lattice(letters[::-1]), _BEAM):
            graphones = (self.graphones[label - _FIRST_GRAPHONE] for label in labels[:-1])
            if phones := tuple(phone for _, run in graphones for phone in run)[::-1]:
                stresses = min(_primary_stresses(phones), len(self.stress_scores) - 1)
                total = score + self.stress_scores[stresses]
                scores[phones] = float(np.logaddexp(scores.get(phones, -np.inf), total))
        return sorted(scores.items(), key=lambda guess: -guess[1])

    @cached_property
    def alphabet(self) -> set[str]:
        return set("".join(self._labels))

    def _lattice(self, letters: str) -> Array:
        """Return (source, target, label) rows for the graphones that match between two places."""
        arcs = [
            (start, end, label)
            for end in range(1, len(letters) + 1)
            for start in range(max(end - self._longest, 0), end)
            for label in self._labels.get(letters[start:end], ())
        ]
        return np.array([*arcs, (len(letters), len(letters) + 1, END)])

    @cached_property
    def _labels(self) -> dict[str, list[int]]:
        labels = defaultdict(list)
        for label, (letters, _) in enumerate(self.graphones, _FIRST_GRAPHONE):
            labels[letters].append(label)
        return dict(labels)

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._labels))


def _primary_stresses(phones: Phones) -> int:
    """Count the marks of ARPAbet and of the IPA."""
    return sum(phone.endswith("1") or phone.startswith("ˈ") for phone in phones)
