"""Sentences as word numbers, which take four bytes a word."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from sonorant.data import Array


@dataclass(frozen=True)
class NumberedText(Sequence[tuple[str, ...]]):
    """A sequence of sentences. `tokens` are indices into `words`, for all sentences in a row.

    `offsets` says where each sentence starts in `tokens`, and then where the last ends.
    """

    words: tuple[str, ...]
    tokens: Array
    offsets: Array

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "NumberedText":
        """Number the words in the order in which they first occur."""
        if isinstance(sentences, cls):
            return sentences
        numbers = defaultdict[str, int](count().__next__)
        tokens, offsets = array("i"), array("q", [0])
        for sentence in sentences:
            tokens.fromlist([*map(numbers.__getitem__, sentence)])
            offsets.append(len(tokens))
        return cls(tuple(numbers), np.asarray(tokens), np.asarray(offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[n] for n in chosen]
        numbers = self.tokens[self.offsets[chosen] : self.offsets[chosen + 1]]
        return tuple(map(self.words.__getitem__, numbers.tolist()))
