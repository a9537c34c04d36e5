"""A language model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sonorant.data.ngram import NGramModel
from sonorant.data.words import SENTENCE_END
from sonorant.options import option


@dataclass(frozen=True)
class Example:
    """Unigrams, with a constant added to each count."""

    added: float = option(0.5, "more makes the words more alike", above=0)

    def train(self, sentences: Sequence[Sequence[str]], vocabulary: Sequence[str]) -> NGramModel:
        loop = NGramModel.open_loop(vocabulary)
        seen = Counter(word for sentence in sentences for word in (*sentence, SENTENCE_END))
        counts = np.array([seen[word] + self.added for word in loop.words])
        scores = np.log(counts / counts[1:].sum())  # Word 0 is <s>, which is never predicted.
        return replace(loop, log_probabilities=(scores.astype(np.float32),))
