"""Plugins that model and search word strings."""

from collections.abc import Sequence
from typing import Protocol

from sonorant.data import Array
from sonorant.data.alignment import Alignment
from sonorant.data.graph import Grammar, SearchGraph
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.interfaces.acoustics import AcousticModel

Language = NGramModel | Grammar


class LanguageModelTrainer(Protocol):
    """Kind `language-model`."""

    def train(self, sentences: Sequence[Sequence[str]], vocabulary: Sequence[str]) -> NGramModel:
        """Return a model that gives every word of `vocabulary` some probability."""


class Pruner(Protocol):
    """Kind `pruner`."""

    def prune(self, lm: NGramModel, size: int) -> NGramModel:
        """Return a model with every word, and with at most `size` n-grams if those allow it."""


class Decoder(Protocol):
    """Kind `decoder`. A graph serves any model that has the same context tree."""

    def language_graph(self, lm: Language, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        """Compile every word string that `lm` allows."""

    def transcript_graph(self, words: Array, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        """Compile the ways of saying one string of word numbers."""

    def search(
        self, graph: SearchGraph, model: AcousticModel, frames: Array, weights: Weights
    ) -> Lattice | None:
        """Return the paths near the best one, or None if no path fits the (T, D) frames."""

    def align(self, graph: SearchGraph, model: AcousticModel, frames: Array) -> Alignment | None:
        """Return the best path, or None if no path fits."""

    def nbest(self, lattice: Lattice, lexicon: Lexicon, weights: Weights, count: int) -> NBest:
        """Return the best path of each of the `count` best word strings."""
