"""A way to find wrong transcripts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sonorant.data.corpus import Faults
from sonorant.data.features import Batch
from sonorant.interfaces.systems import Recogniser, Suspect
from sonorant.options import option
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Example:
    """Suspects the words that last too long, as they do when a neighbour is missing."""

    seconds: float = option(1.5, "a longer word is reported", above=0)

    def audit(
        self, recogniser: Recogniser, batches: Sequence[Batch], workspace: Workspace, faults: Faults
    ) -> Iterator[Suspect]:
        for batch, alignments in zip(
            batches, workspace.map(recogniser.align, batches), strict=True
        ):
            for utterance, alignment in zip(batch.utterances, alignments, strict=True):
                if alignment is None:
                    faults[utterance.id] = f"{utterance.audio} cannot be aligned."
                    continue
                for word, (start, end) in zip(
                    alignment.words, alignment.word_times.tolist(), strict=True
                ):
                    if end - start > self.seconds:
                        yield Suspect(utterance.id, start, end, word, "", doubt=end - start)
