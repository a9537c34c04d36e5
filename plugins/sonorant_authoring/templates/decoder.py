"""A decoder."""

from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import Alignment
from sonorant.data.graph import SearchGraph
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.search import Decoder, Language
from sonorant.options import option, part


@dataclass(frozen=True)
class Example:
    """Another decoder, which scores only some of the frames."""

    base: Decoder = part("decoder", "beam", "does the search")
    every: int = option(2, "one frame in this many stands for them all", least=1)

    def language_graph(self, lm: Language, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        return self.base.language_graph(lm, lexicon, model)

    def transcript_graph(self, words: Array, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        return self.base.transcript_graph(words, lexicon, model)

    def search(
        self, graph: SearchGraph, model: AcousticModel, frames: Array, weights: Weights
    ) -> Lattice | None:
        held = frames[np.arange(len(frames)) // self.every * self.every]
        return self.base.search(graph, model, held, weights)

    def align(self, graph: SearchGraph, model: AcousticModel, frames: Array) -> Alignment | None:
        return self.base.align(graph, model, frames)

    def nbest(self, lattice: Lattice, lexicon: Lexicon, weights: Weights, count: int) -> NBest:
        return self.base.nbest(lattice, lexicon, weights, count)
