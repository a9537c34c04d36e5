"""A refiner of the boundaries of alignments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.refinement import AlignedSpeech
from sonorant.options import option
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    """`delay` is the seconds by which a person puts boundaries later than the aligner does."""

    reach: float
    delay: float = 0.0

    def refine(self, speech: AlignedSpeech) -> Array:
        crossings = np.flatnonzero(np.diff(speech.samples > 0)) / speech.rate
        edges = speech.edges.copy()
        for n in range(1, len(edges) - 1):
            wanted = edges[n] + self.delay
            near = crossings[np.abs(crossings - wanted) <= self.reach]
            time = near[np.abs(near - wanted).argmin()] if len(near) else wanted
            if edges[n - 1] < time < edges[n + 1]:
                edges[n] = time
        return edges

    def corrected(
        self, examples: Sequence[AlignedSpeech], targets: Sequence[Array], workspace: Workspace
    ) -> "Trained":
        moves = np.concatenate(targets) - np.concatenate([speech.edges for speech in examples])
        return self if np.isnan(moves).all() else replace(self, delay=float(np.nanmedian(moves)))


@dataclass(frozen=True)
class Example:
    """Moves each boundary to the nearest zero crossing, so that a phone cut out does not click."""

    reach_ms: float = option(2.5, "furthest move", above=0)

    def fit(
        self, examples: Sequence[AlignedSpeech], phone_count: int, workspace: Workspace
    ) -> Trained:
        return Trained(self.reach_ms / 1000)
