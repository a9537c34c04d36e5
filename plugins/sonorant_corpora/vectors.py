"""Static classification tasks: one vector for each example."""

from dataclasses import dataclass

from sonorant.data import Array


@dataclass(frozen=True)
class LabelledVectors:
    """Float32 (N, F) `vectors`, with the (N,) numbers of their `classes` and `speakers`."""

    vectors: Array
    classes: Array
    speakers: Array

    def select(self, chosen: Array) -> "LabelledVectors":
        return LabelledVectors(self.vectors[chosen], self.classes[chosen], self.speakers[chosen])


@dataclass(frozen=True)
class VectorCorpus:
    name: str
    train: LabelledVectors
    test: LabelledVectors
