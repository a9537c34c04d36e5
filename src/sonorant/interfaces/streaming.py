"""Recognition of live audio, and adaptation that lasts from one call to the next."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from sonorant.data import Array
from sonorant.data.transcript import Transcript
from sonorant.interfaces.systems import Recogniser


@dataclass
class Speaker:
    """What a model has learnt of one voice on one microphone. Each call given it adds to it."""

    memory: object = field(default=None, repr=False)


@runtime_checkable
class StreamingExtractor(Protocol):
    """An extractor that can analyse audio a block at a time."""

    @property
    def reach_ms(self) -> float | None:
        """The audio on each side of its centre that a frame depends on. None means all of it."""


class Partial(NamedTuple):
    """The best `words` so far, their (N, 3) phone `segments`, and the frames of `pause` after."""

    words: tuple[str, ...]
    segments: Array
    pause: int


class LiveSearch(Protocol):
    """The search of one utterance. The command `live-search` starts one, from a recogniser, a
    `Speaker` and the seconds between frames. Both methods take all the (T, D) features so far.
    """

    def advance(self, features: Array) -> Partial: ...

    def finish(self, features: Array) -> Transcript | None:
        """Return the final result, or None if no path fits. The last frames may be taken back."""


class SpeakerBinder(Protocol):
    """The command `for-speaker`: returns a recogniser that uses and updates a speaker's memory."""

    def __call__(self, recogniser: Recogniser, speaker: Speaker) -> Recogniser: ...


class Stream(Protocol):
    """What `Model.stream` returns. `partial` is the text so far of the utterance in progress."""

    partial: str
    speaker: Speaker

    def accept(self, samples: Array | bytes) -> list[Transcript]:
        """Take mono samples or 16-bit PCM, and return the utterances that have now ended."""

    def finish(self) -> Transcript:
        """End the stream, and return all its words. Times count from its first sample."""
