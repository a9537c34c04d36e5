"""SVMs for whole words, beside those for phones.

A phone's SVM sees little that the HMMs have not judged already. A word's SVM sees its length and
its whole course at once, so it makes other errors than they do. Only common words can have one.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import word_spans
from sonorant.data.lattice import NBest
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.rescoring import SegmentFeatures, TrainedClassifier
from sonorant_systems.examples import WRONG, distinct_spans

_LEAST_EXAMPLES = 3
# On unseen speech, this lies midway between the margins of right words and of wrong ones.
NEUTRAL_MARGIN = -0.4


@dataclass(frozen=True)
class WordSvms:
    """Class n of `classifier` is `words[n]`.

    Margins are added up as they are. Most words have too few held-out examples to fit a sigmoid.
    """

    words: tuple[str, ...]
    segments: SegmentFeatures
    classifier: TrainedClassifier

    @cached_property
    def _classes(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.words)}

    def scores(self, frames: Array, nbest: NBest, model: AcousticModel) -> Array:
        """Return each hypothesis's sum of margins. A word that has no SVM gets a neutral one."""
        classes = np.array([self._classes.get(w, WRONG) for words in nbest.words for w in words])
        has_svm, margins = classes != WRONG, np.full(len(classes), NEUTRAL_MARGIN)
        if has_svm.any():
            spans, span_numbers = distinct_spans(word_spans(nbest.segments)[has_svm])
            scores = self.classifier.scores(self.segments.describe(frames, spans, model))
            margins[has_svm] = scores[span_numbers, classes[has_svm]]
        return np.bincount(np.repeat(np.arange(len(nbest)), nbest.lengths), margins, len(nbest))


def common_words(words: Iterable[str], most: int) -> tuple[str, ...]:
    """Return the `most` commonest of these words, less those that are too rare to learn."""
    counts = Counter(words).most_common(most)
    return tuple(word for word, count in counts if count >= _LEAST_EXAMPLES)
