"""Runs a recogniser over many utterances, a batch at a time."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from sonorant.asr.channels import Result as Result
from sonorant.asr.front_end import FrontEnd, extract_batch
from sonorant.asr.pieces import LONG_SECONDS, Division
from sonorant.asr.rates import upsampling_notes
from sonorant.asr.recordings import noting, open_recordings
from sonorant.asr.refinement import (
    refined_result,
)
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch
from sonorant.data.training import Recordings
from sonorant.data.transcript import Transcript
from sonorant.interfaces.refinement import TrainedRefiner
from sonorant.runtime.workspace import Workspace

LONGEST_SECONDS = 4 * 3600.0
NO_PATH = "is too short to hold a word or a pause. Remove it."
Results = Iterator[Result]
BatchFunction = Callable[[Batch], list[Transcript | None]]

log = logging.getLogger("sonorant")


def opened(front_end: FrontEnd, utterances: Sequence[Utterance], faults: Faults) -> Recordings:
    recordings = open_recordings(utterances, faults, LONGEST_SECONDS)
    if not front_end.takes_matrices:
        for note in upsampling_notes(recordings.rates, front_end.rate):
            log.warning("%s", note)
    return recordings


def recognised(
    front_end: FrontEnd,
    recognise: BatchFunction,
    utterances: Sequence[Utterance],
    workspace: Workspace,
    faults: Faults,
    split: bool,
) -> Results:
    """Yield each utterance's transcript. With `split`, it may be joined from those of pieces."""
    recordings = opened(front_end, utterances, faults)
    divisions, divided = _divisions(recordings, workspace, faults) if split else ([], [])
    owners = {piece: division for division in divisions for piece in division.pieces}
    parts, lost = defaultdict(list), Faults()
    for piece, transcript in each_result(
        front_end, recognise, recordings.replacing(divided, owners), workspace, lost, NO_PATH
    ):
        if piece in owners:
            parts[owners[piece].utterance.id].append((piece, transcript))
        else:
            yield piece, transcript
    names = {piece.id: division.utterance.id for piece, division in owners.items()}
    faults |= {names.get(key, key): reason for key, reason in lost.items()}
    for division in (d for d in divisions if d.utterance.id not in faults):
        yield division.utterance, division.joined(parts[division.utterance.id])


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


def _divisions(
    recordings: Recordings, workspace: Workspace, faults: Faults
) -> tuple[list[Division], list[Utterance]]:
    """Return the divisions, and the utterances that were divided or could not be read."""

    def divide(utterance: Utterance) -> tuple[Division | None, Faults]:
        fault, key = Faults(), utterance.id
        with noting(fault, utterance):
            return Division.of(utterance, recordings.seconds[key], key in recordings.mixed), fault
        return None, fault

    candidates = [
        u
        for u in recordings.utterances
        if u.kind != "matrix"
        and (u.id in recordings.mixed or recordings.seconds[u.id] > LONG_SECONDS)
    ]
    divisions, divided = [], []
    for utterance, (division, fault) in zip(
        candidates, workspace.map(divide, candidates), strict=True
    ):
        faults |= fault
        if division:
            divisions.append(division)
        if division or fault:
            divided.append(utterance)
    return divisions, divided
