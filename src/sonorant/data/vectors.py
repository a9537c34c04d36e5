"""Static classification tasks: one vector for each example."""

from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array


@dataclass(frozen=True)
class LabelledVectors:
    """Float32 (N, F) `vectors`, with the (N,) numbers of their `classes` and `speakers`."""

    vectors: Array
    classes: Array
    speakers: Array

    def select(self, chosen: Array) -> "LabelledVectors":
        return LabelledVectors(self.vectors[chosen], self.classes[chosen], self.speakers[chosen])

    def centred_by_speaker(self) -> "LabelledVectors":
        """Subtract each speaker's mean vector, which takes no labels to find."""
        vectors = self.vectors.copy()
        for own in self.speaker_masks():
            vectors[own] -= vectors[own].mean(axis=0)
        return replace(self, vectors=vectors)

    def with_shifted_copies(self, copies: int) -> "LabelledVectors":
        """Add copies of each vector, moved at random as much as the speakers' means differ."""
        means = np.array([self.vectors[own].mean(axis=0) for own in self.speaker_masks()])
        mixes = np.random.default_rng(0).normal(size=(copies * len(self.classes), len(means)))
        shifts = mixes @ (means - means.mean(axis=0)) / np.sqrt(len(means))
        longer = self.select(np.tile(np.arange(len(self.classes)), 1 + copies))
        longer.vectors[len(self.classes) :] += shifts
        return longer

    def speaker_masks(self) -> list[Array]:
        return [self.speakers == speaker for speaker in np.unique(self.speakers)]


@dataclass(frozen=True)
class VectorCorpus:
    name: str
    train: LabelledVectors
    test: LabelledVectors
