"""Divides live audio into utterances, and recognises each while it is spoken.

Silence, noise and music are not searched. An utterance ends after a pause or, if none comes, at a
boundary between words. So only a bounded number of frames is ever held.
"""

from dataclasses import replace

import numpy as np

from sonorant import registry
from sonorant.asr.front_end import FrontEnd
from sonorant.data import Array
from sonorant.data.alignment import END, LABEL, START, word_spans
from sonorant.data.features import frames_in
from sonorant.data.lattice import NBest, Weights
from sonorant.data.levels import lacks_speech
from sonorant.data.phones import PAUSE, ends_word
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.interfaces.streaming import LiveSearch, Partial, Speaker
from sonorant.interfaces.systems import Recogniser
from sonorant_streaming.features import FeatureStream

PAUSE_SECONDS = 0.6
LONGEST_SECONDS = 20.0  # of an utterance
_LEAD_SECONDS = 0.5  # kept before speech
_STEADY_SECONDS = 1.0  # Steady noise that lasts this much longer than a pause counts as one.
_CONTEXT_SECONDS = 6.0  # of past sound without words, by which music and noise are known
_UNSETTLED_SECONDS = 0.5  # The search may yet change its mind about the last words.


class AudioStream:
    """A `sonorant.interfaces.streaming.Stream`. `finals` has each utterance that has ended."""

    def __init__(
        self,
        front_end: FrontEnd,
        recogniser: Recogniser,
        rate: int,
        speaker: Speaker | None = None,
        pause: float | None = None,
    ) -> None:
        pause = PAUSE_SECONDS if pause is None else pause
        if not 0.1 <= pause <= 10:
            raise SonorantError(f"The pause is from 0.1 to 10 seconds, and cannot be {pause!r}.")
        self.features = FeatureStream(front_end, rate)
        self.speaker = Speaker() if speaker is None else speaker
        self.partial = ""
        self.finals: list[Transcript] = []
        self._recogniser, self._shift = recogniser, front_end.shift
        self._offset = front_end.start - front_end.shift / 2
        self._pause = self._count(pause)
        self._frames = np.zeros((0, front_end.width), np.float32)
        self._context = self._frames
        self._first_frame = 0
        self._search: LiveSearch | None = None
        self._is_finished = False
        # This compiles the graph, and refuses a model that cannot stream, before audio arrives.
        self._new_search()
        self._interruptions = registry.command("interruptions")(recogniser, self._shift)

    def __repr__(self) -> str:
        return f"Stream(seconds={self.features.seconds:.1f}, partial={self.partial!r})"

    def accept(self, samples: Array | bytes) -> list[Transcript]:
        if self._is_finished:
            raise SonorantError("This stream has finished. Start another with model.stream.")
        count = len(self.finals)
        for block in self.features.blocks(samples):
            self._frames = np.vstack([self._frames, block])
            self._advance()
        return self.finals[count:]

    def finish(self) -> Transcript:
        if not self._is_finished:
            self._is_finished = True
            self._frames = np.vstack([self._frames, self.features.rest()])
            if self._search or (len(self._frames) and not lacks_speech(self._frames, self._shift)):
                self._end_utterance(len(self._frames))
        parts = [(0.0, final) for final in self.finals] or [(0.0, self._no_words())]
        return Transcript.joined(parts, self.features.seconds)

    def _advance(self) -> None:
        lead = self._count(_LEAD_SECONDS)
        is_waiting = self._search is None
        if is_waiting and (len(self._frames) < lead or lacks_speech(self._frames, self._shift)):
            self._drop(len(self._frames) - lead)
            return
        if unsettled := self._interruptions.unsettled(self._with_context()):
            end = max(len(self._frames) - unsettled, 0)
            if is_waiting:
                self._drop(end)
            else:
                self._end_utterance(end)
            return
        self._search = self._search or self._new_search()
        partial = self._search.advance(self._frames)
        self.partial = " ".join(partial.words)
        searched = int(partial.segments[:, END].max(initial=0))
        steady = self._pause + self._count(_STEADY_SECONDS)
        if partial.pause == searched and not partial.words and searched:
            if searched >= 2 * lead:
                self._drop(len(self._frames) - lead)
        elif partial.pause >= self._pause:
            self._end_utterance(searched, shared=min(partial.pause // 2, lead))
        elif len(self._frames) >= steady and lacks_speech(self._frames[-steady:], self._shift):
            self._end_utterance(len(self._frames) - steady + lead // 2)
        elif len(self._frames) >= self._count(LONGEST_SECONDS):
            self._end_utterance(self._best_cut(partial))

    def _best_cut(self, partial: Partial) -> int:
        """Return the middle of the longest late pause, or else the end of the last settled word."""
        latest = len(self._frames) - self._count(_UNSETTLED_SECONDS)
        segments = partial.segments
        segments = segments[(segments[:, START] > latest * 3 // 4) & (segments[:, END] <= latest)]
        pauses = segments[segments[:, LABEL] == PAUSE]
        if len(pauses):
            return int(pauses[(pauses[:, END] - pauses[:, START]).argmax(), START:].mean())
        word_ends = segments[ends_word(segments[:, LABEL]), END]
        return int(word_ends[-1]) if len(word_ends) else latest

    def _end_utterance(self, end: int, shared: int = 0) -> None:
        """End it at frame `end`. The last `shared` frames, of a pause, also begin the next."""
        origin = self._first_frame
        for start, stop in self._uninterrupted(end):
            if (start, stop) != (0, end):
                self._drop(origin + start - self._first_frame)
                if lacks_speech(self._frames[: stop - start], self._shift):
                    continue
            self._recognise(stop - start, shared if stop == end else 0)
        self._drop(origin + end - shared - self._first_frame)

    def _uninterrupted(self, end: int) -> list[tuple[int, int]]:
        """Return the parts of the first `end` frames that are neither music nor loud noise."""
        first = len(self._context)
        spans = self._interruptions.between(self._with_context())
        parts = [(max(span.start - first, 0), min(span.stop - first, end)) for span in spans]
        return [(start, stop) for start, stop in parts if start < stop]

    def _recognise(self, end: int, shared: int) -> None:
        """Add the words of the first `end` frames to the finals, if there are any."""
        transcript = (self._search or self._new_search()).finish(self._frames[:end])
        if transcript and transcript.words:
            cut = max(end - shared, int(word_spans(transcript.phone_segments).max()))
            self.finals.append(self._in_stream_time(transcript, cut))
            self._drop(cut)
            self._context = self._context[:0]

    def _with_context(self) -> Array:
        return np.vstack([self._context, self._frames])

    def _in_stream_time(self, transcript: Transcript, end: int) -> Transcript:
        """Return the best hypothesis up to frame `end`, timed from the start of the stream."""
        start = self._first_frame * self._shift
        frames = transcript.phone_segments[:, START:].clip(max=end)
        times = (self._offset + self._shift * frames).clip(-start, self.features.seconds - start)
        phones = self._recogniser.lexicon.phones
        timed = replace(transcript, offset=self._offset, exact_times=times, phone_names=phones)
        return Transcript.joined([(start, timed)], start + times[-1, 1])

    def _drop(self, count: int) -> None:
        """Forget the first `count` frames, and the search that began with them."""
        count = max(count, 0)
        context = np.vstack([self._context, self._frames[:count]])
        self._context = context[-self._count(_CONTEXT_SECONDS) :]
        self._frames = self._frames[count:]
        self._first_frame += count
        self._search, self.partial = None, ""

    def _new_search(self) -> LiveSearch:
        return registry.command("live-search")(self._recogniser, self.speaker, self._shift)

    def _no_words(self) -> Transcript:
        scores = {"acoustic": np.zeros(1), "lm": np.zeros(1)}
        segments = np.array([[PAUSE, 0, max(self._first_frame + len(self._frames), 1)]])
        nbest = NBest(((),), scores, segments, np.array([0, 1]))
        return Transcript(nbest, Weights(), self._shift, duration=self.features.seconds)

    def _count(self, seconds: float) -> int:
        return frames_in(seconds, self._shift)
