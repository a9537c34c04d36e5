"""A pruner of language models."""

from dataclasses import dataclass

import numpy as np

from sonorant.data.ngram import NGramModel


@dataclass(frozen=True)
class Example:
    """Drops whole orders, the longest first."""

    def prune(self, lm: NGramModel, size: int) -> NGramModel:
        order = max(1, int((np.cumsum([len(grams) for grams in lm.grams]) <= size).sum()))
        tables = lm.grams[:order], lm.log_probabilities[:order], lm.backoffs[:order]
        return NGramModel(lm.words, *tables)
