"""Divides an utterance that is long, or has a speaker on each channel, for decoding."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sonorant.asr.channels import Result, conversation
from sonorant.asr.front_end import FrontEnd
from sonorant.asr.pauses import split_at_pauses
from sonorant.asr.recordings import noting
from sonorant.asr.results import LONG_SECONDS, NO_PATH, BatchFunction, Results, each_result
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.levels import ChannelActivity
from sonorant.data.training import Recordings
from sonorant.data.transcript import Transcript
from sonorant.formats import audio
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Division:
    """The `pieces` of an utterance. It has an `activity` if they come from several channels."""

    utterance: Utterance
    seconds: float
    pieces: list[Utterance]
    activity: ChannelActivity | None = None

    @classmethod
    def of(cls, utterance: Utterance, seconds: float, is_mixed: bool) -> "Division | None":
        """Return None if it can be decoded whole. `is_mixed` means that it has several channels."""
        single = utterance
        if is_mixed:
            activity = audio.channel_activity(utterance)
            sides = [
                split_at_pauses(replace(utterance, channel=n), activity.speaking[:, n])
                for n in activity.channels
                if len(activity.channels) > 1
            ]
            if any(sides):
                return cls(utterance, seconds, [p for side in sides for p in side], activity)
            single = replace(utterance, channel=activity.channels[0])
        return cls(utterance, seconds, split_at_pauses(single)) if seconds > LONG_SECONDS else None

    def joined(self, results: Sequence[Result]) -> Transcript:
        """Return the utterance's transcript from those of its pieces."""
        if self.activity:
            return conversation(self.utterance, results, self.activity, self.seconds)
        parts = [(piece.start - self.utterance.start, transcript) for piece, transcript in results]
        return Transcript.joined(parts, self.seconds)


def recognise_pieces(
    front_end: FrontEnd,
    recognise: BatchFunction,
    recordings: Recordings,
    workspace: Workspace,
    faults: Faults,
) -> Results:
    """Yield each utterance's transcript. It may be joined from those of pieces."""
    divisions, divided = _divisions(recordings, workspace, faults)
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
