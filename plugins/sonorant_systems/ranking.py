"""Rescores what a search found, and ranks its hypotheses.

Short utterances are rescored as N-best lists. A list misses most rivals of a long utterance, so
there the rescorers score the links of the lattice, and the list is drawn afterwards. The rule that
combines the scores is a plugin of the kind `combiner`.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import word_spans
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import UNKNOWN_WORD, Lexicon
from sonorant.interfaces.rescoring import Combiner
from sonorant.lattices.paths import pruned
from sonorant.lattices.posteriors import word_links
from sonorant_systems.confidence import LATTICE_CALIBRATION, UNCHANGED, Calibration
from sonorant_systems.new_words import pronunciation_posteriors
from sonorant_systems.search import Searcher

RESCORING_BEAM_HELP = "rescorers see the lattice pruned to this; wider is slower, and 0 uses lists"


class Rescorer(Protocol):
    def rescore(self, frames: Array, nbest: NBest) -> NBest:
        """Return the list with a further score, without any hypothesis that cannot have one."""

    def rescore_lattice(self, frames: Array, lattice: Lattice) -> Lattice:
        """Return the lattice with that score on each link."""


@dataclass(frozen=True)
class Ranking:
    """`weights` rank the `nbest` best word strings. With a `rescoring_beam`, lattices are used.

    `calibration` turns posteriors into confidences, if held-out speech has fitted one.
    """

    combiner: Combiner
    weights: Weights
    nbest: int
    rescoring_beam: float = 0.0
    rescorers: tuple[Rescorer, ...] = ()
    calibration: Calibration | None = None

    @property
    def default_calibration(self) -> Calibration:
        return LATTICE_CALIBRATION if self.rescoring_beam else UNCHANGED

    def rescored_lattice(self, searcher: Searcher, frames: Array, lattice: Lattice) -> Lattice:
        """Return the lattice with the rescorers' scores on its links, if they score lattices."""
        for rescorer in self.rescorers if self.rescoring_beam else ():
            near_best = pruned(lattice, searcher.options.weights, self.rescoring_beam)
            lattice = rescorer.rescore_lattice(frames, near_best)
        return lattice

    def scored_list(self, searcher: Searcher, frames: Array, lattice: Lattice, count: int) -> NBest:
        """Return the `count` best word strings of a rescored lattice, with every score."""
        if self.rescoring_beam:
            lexicon = searcher.language.lexicon
            return searcher.options.decoder.nbest(lattice, lexicon, self.weights, count)
        nbest = searcher.nbest(lattice, count)
        for rescorer in self.rescorers:
            nbest = rescorer.rescore(frames, nbest)
        return nbest

    def word_posteriors(self, lattice: Lattice, nbest: NBest, lexicon: Lexicon) -> Array | None:
        """Return the lattice's (W,) posteriors of the best words, or None if lists are used."""
        if not self.rescoring_beam:
            return None
        middles = word_spans(nbest.segments_of(0)).mean(axis=1)
        words = lexicon.encode(nbest.words[0])
        links = word_links(lattice, self.weights)
        posteriors = links.posteriors_at(words, middles)
        if lexicon.new_words is None or not len(words):
            return posteriors
        # All new words share a number in the lattice, so only their phones tell them apart. One
        # with the phones of a listed word is spelled as that, and so is no rival to it.
        new = links.posteriors_at(np.full_like(words, UNKNOWN_WORD), middles)
        pronounced = pronunciation_posteriors(lattice, self.weights, nbest.segments_of(0))
        spelled = np.minimum(new, pronounced) * lexicon.new_words.speller.accuracy
        listed = np.clip(pronounced, posteriors, posteriors + new)
        return np.where(words == UNKNOWN_WORD, spelled, listed)
