"""Runs a recogniser over many utterances, a batch at a time."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from sonorant.asr.channels import Result as Result
from sonorant.asr.front_end import FrontEnd, extract_batch
from sonorant.asr.rates import upsampling_notes
from sonorant.asr.recordings import open_recordings
from sonorant.asr.refinement import refined_result
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch
from sonorant.data.training import Recordings
from sonorant.data.transcript import Transcript
from sonorant.interfaces.refinement import TrainedRefiner
from sonorant.runtime.workspace import Workspace

LONG_SECONDS = 60.0  # a longer utterance is decoded in pieces
LONGEST_SECONDS = 4 * 3600.0
NO_PATH = "is too short to hold a word or a pause. Remove it."
Results = Iterator[Result]
BatchFunction = Callable[[Batch], list[Transcript | None]]

log = logging.getLogger("sonorant")


class PieceRecogniser(Protocol):
    """The command `recognise-pieces`: divides long or many-sided audio, and joins the results."""

    def __call__(
        self,
        front_end: FrontEnd,
        recognise: BatchFunction,
        recordings: Recordings,
        workspace: Workspace,
        faults: Faults,
    ) -> Results: ...


def opened(front_end: FrontEnd, utterances: Sequence[Utterance], faults: Faults) -> Recordings:
    recordings = open_recordings(utterances, faults, LONGEST_SECONDS)
    if not front_end.takes_matrices:
        for note in upsampling_notes(recordings.rates, front_end.rate):
            log.warning("%s", note)
    return recordings


def each_result(
    front_end: FrontEnd,
    function: BatchFunction,
    recordings: Recordings,
    workspace: Workspace,
    faults: Faults,
    reason: str,
    refiner: TrainedRefiner | None = None,
) -> Results:
    """Yield what `function` makes of each utterance, with its true times."""

    def process(group: list[Utterance]) -> tuple[list[Result], Faults]:
        batch, failed = extract_batch(front_end, group)
        transcripts = function(batch) if batch.utterances else []
        results = []
        for utterance, transcript in zip(batch.utterances, transcripts, strict=True):
            if transcript is None:
                failed[utterance.id] = f"{utterance.place} {reason}"
                continue
            seconds = None if utterance.kind == "matrix" else recordings.seconds[utterance.id]
            timed = transcript.timed(front_end.start, seconds)
            results.append(refined_result(front_end, refiner, (utterance, timed)))
        return results, failed

    for results, failed in workspace.map(process, recordings.groups()):
        faults.update(failed)
        yield from results
