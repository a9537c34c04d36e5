"""Plugins that model and search word strings."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from sonorant.data import Array
from sonorant.data.alignment import Alignment
from sonorant.data.graph import Grammar, Graph, SearchGraph
from sonorant.data.hmm import Topology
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
    """Kind `decoder`. A graph serves any model that has the same context tree.

    A decoder may also be `StartsSearches`, `HasGraphOptions`, `CompilesLattices` or
    `HasWordGraphs`.
    """

    def language_graph(self, lm: Language, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        """Compile every word string that `lm` allows."""

    def transcript_graph(self, words: Array, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        """Compile the pronunciations of one string of word numbers."""

    def search(
        self, graph: SearchGraph, model: AcousticModel, frames: Array, weights: Weights
    ) -> Lattice | None:
        """Return the paths near the best one, or None if no path fits the (T, D) frames."""

    def align(self, graph: SearchGraph, model: AcousticModel, frames: Array) -> Alignment | None:
        """Return the best path, or None if no path fits."""

    def nbest(self, lattice: Lattice, lexicon: Lexicon, weights: Weights, count: int) -> NBest:
        """Return the best path of each of the `count` best word strings."""


class Decodable(Protocol):
    """A source of acoustic scores for one search, as Kaldi's DecodableInterface.

    Frames count from the start of the search. A search reads each once, in order, so a source of
    live audio may forget those that it has given.
    """

    @property
    def frames_ready(self) -> int:
        """How many frames can be scored so far. It may grow between calls of `Search.advance`."""

    def log_scores(self, start: int, end: int, pdfs: Array) -> Array:
        """Return float32 (T, K) log scores of K `pdfs`, for the T frames from `start`.

        T is at least 1 and at most `end - start`. If it is less, the search asks again.
        """


class Search(Protocol):
    """One search in progress. Its result does not depend on how the frames are shared out."""

    @property
    def frames_decoded(self) -> int: ...

    def advance(self, scores: Decodable, most_frames: int | None = None) -> None:
        """Decode the frames that are ready and not yet decoded, or at most `most_frames`."""

    def best_partial_path(self) -> Lattice | None:
        """Return the best path so far as a lattice of one path, or None if there is none.

        The path need not be able to end, and its last HMM and word may be incomplete.
        """

    def finish(self) -> Lattice | None:
        """End the search. Return the paths near the best one, or None if no path can end."""


@runtime_checkable
class StartsSearches(Protocol):
    """A decoder that can search a few frames at a time, with scores from any source."""

    def start(
        self, graph: SearchGraph, weights: Weights, topology: Topology | None = None
    ) -> Search:
        """Return a new search. A graph with its own `transitions` needs no `topology`."""


@runtime_checkable
class HasGraphOptions(Protocol):
    """A decoder whose other options can change without a new graph being compiled."""

    @property
    def graph_options(self) -> object:
        """The options on which a compiled graph depends, as a value that can be compared."""


@runtime_checkable
class CompilesLattices(Protocol):
    """A decoder that can search within the word lattices of another."""

    def lattice_graph(self, words: Grammar, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        """Compile a word lattice, whose costs allow for pauses already."""


@runtime_checkable
class HasWordGraphs(Protocol):
    """A decoder whose lexicon and grammar transducers can be exported."""

    @property
    def pause(self) -> float:
        """The probability of a pause between two words."""

    def word_graphs(self, lm: Language, lexicon: Lexicon) -> tuple[Graph, Graph]:
        """Return the transducers that Kaldi calls L and G, with disambiguation symbols."""


def graph_options_of(decoder: Decoder) -> object:
    """Return a value that two decoders share only if they compile the same graphs."""
    return decoder.graph_options if isinstance(decoder, HasGraphOptions) else decoder
