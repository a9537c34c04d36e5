"""Finds the phones of a transcribed corpus that do not sound like their labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from sonorant.asr.training import TOO_SHORT
from sonorant.data import Array
from sonorant.data.alignment import LABEL, START
from sonorant.data.corpus import Faults
from sonorant.data.features import Batch
from sonorant.data.phones import PAUSE, WORD_POSITIONS, ends_word
from sonorant.errors import SonorantError
from sonorant.interfaces.rescoring import Classifier, CleanedClassifier, SegmentFeatures
from sonorant.interfaces.systems import Recogniser, Suspect
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_systems.recogniser import HmmRecogniser, bundled

_FRAMES_PER_SEGMENT = 12


class Aligned(NamedTuple):
    """The (N, F) `vectors` and (N,) `classes` of segments, and where in the corpus each lies."""

    vectors: Array
    classes: Array
    locations: list[Suspect]


@dataclass(frozen=True)
class CleanUp:
    """SVMs learn the aligned segments, and report those that stay misclassified at the bound C."""

    segments: SegmentFeatures = part("segments", "regions", "describes each segment", context=0)
    # The kernel cache is most of the memory, and 40 minutes of speech about fill this one.
    classifier: Classifier = part(
        "classifier", "svc", "cleans up", clean_up=3, gamma=0.7, C=3.0, cache_mb=600.0
    )
    examples: int = option(30_000, "about how many segments are judged together", least=100)

    def audit(
        self, recogniser: Recogniser, batches: Sequence[Batch], workspace: Workspace, faults: Faults
    ) -> Iterator[Suspect]:
        phones = recogniser.lexicon.phones
        for vectors, classes, locations in self.blocks(recogniser, batches, workspace, faults):
            trained = self.cleaned(vectors, classes, len(phones), workspace)
            rows = np.flatnonzero(trained.doubts)
            for n, best in zip(rows, trained.scores(vectors[rows]).argmax(axis=1), strict=True):
                if best != classes[n]:
                    yield locations[n]._replace(heard=phones[best], doubt=float(trained.doubts[n]))

    def cleaned(
        self, vectors: Array, classes: Array, count: int, workspace: Workspace
    ) -> CleanedClassifier:
        trained = self.classifier.fit(vectors, classes, count, workspace)
        if not isinstance(trained, CleanedClassifier) or len(trained.doubts) != len(classes):
            raise SonorantError("This classifier does not clean up. Use svc with clean_up above 0.")
        return trained

    def blocks(
        self, recogniser: Recogniser, batches: Sequence[Batch], workspace: Workspace, faults: Faults
    ) -> Iterator[Aligned]:
        """Yield the segments a block at a time, so that time grows only as the corpus does."""
        frames = sum(len(batch.frames) for batch in batches)
        count = min(math.ceil(frames / _FRAMES_PER_SEGMENT / self.examples), len(batches))
        align = partial(self._aligned, bundled(recogniser), faults)
        for first in range(count):
            block = [batches[n] for n in range(first, len(batches), count)]
            if utterances := list(chain.from_iterable(workspace.map(align, block))):
                vectors, classes, locations = zip(*utterances, strict=True)
                joined = list(chain.from_iterable(locations))
                yield Aligned(np.vstack(vectors), np.concatenate(classes), joined)

    def _aligned(self, recogniser: HmmRecogniser, faults: Faults, batch: Batch) -> list[Aligned]:
        aligned, phones = [], recogniser.lexicon.phones
        for (utterance, frames), nbest in zip(
            *recogniser.searcher.scored_references(batch), strict=True
        ):
            if not nbest:
                faults[utterance.id] = f"{utterance.audio} {TOO_SHORT}"
                continue
            labels, spans = nbest.segments[:, LABEL], nbest.segments[:, START:]
            ends, seconds = ends_word(labels), (spans * batch.shift).tolist()
            numbers, words = np.where(labels == PAUSE, -1, ends.cumsum() - ends), nbest.words[0]
            locations = [
                Suspect(
                    utterance.id, a, b, words[n] if n >= 0 else "", phones[label // WORD_POSITIONS]
                )
                for (a, b), n, label in zip(seconds, numbers, labels, strict=True)
            ]
            vectors = self.segments.describe(frames, spans, recogniser.acoustics.model)
            aligned.append(Aligned(vectors, labels // WORD_POSITIONS, locations))
        return aligned
