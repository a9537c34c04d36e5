"""Tells a stream where music or loud noise interrupts its speech."""

from dataclasses import dataclass

from sonorant.data import Array
from sonorant.data.features import frames_in
from sonorant.interfaces.systems import Recogniser
from sonorant_systems.recogniser import bundled
from sonorant_systems.speech_detection import spans_between

# These lengths are seconds.
_UNSETTLED = 1.2  # The detector may yet find speech this far back.
_RECENT = 12.0  # This is more than the longest pause that a stream may wait for.


@dataclass(frozen=True)
class Interruptions:
    """The command `interruptions`, which a stream asks about (T, D) frames from its front end."""

    recogniser: Recogniser
    shift: float

    def unsettled(self, frames: Array) -> int | None:
        """If the frames end in another sound, return how many of the last may yet begin speech."""
        recent, count = frames[-frames_in(_RECENT, self.shift) :], frames_in(_UNSETTLED, self.shift)
        spans = self.between(recent)
        return None if spans and spans[-1].stop > len(recent) - count else count

    def between(self, frames: Array) -> list[slice]:
        """Return the spans that music and loud noise leave."""
        rejection = bundled(self.recogniser).rejection
        if not rejection.reject:
            return [slice(0, len(frames))]
        return spans_between(frames, self.shift, rejection.reject_music)
