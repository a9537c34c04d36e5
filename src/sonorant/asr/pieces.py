"""Divides an utterance that is long, or has a speaker on each channel, for decoding."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sonorant.asr.channels import Result, conversation
from sonorant.asr.pauses import split_at_pauses
from sonorant.data.corpus import Utterance
from sonorant.data.levels import ChannelActivity
from sonorant.data.transcript import Transcript
from sonorant.formats import audio

LONG_SECONDS = 60.0  # a longer utterance is decoded in pieces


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
