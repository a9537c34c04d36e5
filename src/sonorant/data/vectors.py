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
        for speaker in np.unique(self.speakers):
            vectors[self.speakers == speaker] -= vectors[self.speakers == speaker].mean(axis=0)
        return replace(self, vectors=vectors)


@dataclass(frozen=True)
class VectorCorpus:
    name: str
    class_names: tuple[str, ...]
    train: LabelledVectors
    test: LabelledVectors
