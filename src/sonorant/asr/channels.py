"""Recordings with a speaker on each channel: whose channel is which, and what each of them said."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import LABEL, START, word_spans
from sonorant.data.corpus import Utterance
from sonorant.data.lattice import NBest
from sonorant.data.levels import ChannelActivity, steps_between
from sonorant.data.phones import PAUSE
from sonorant.data.transcript import Transcript
from sonorant.formats import audio

Result = tuple[Utterance, Transcript]
_SIDES = {"A": 0, "B": 1}  # NIST's names for the channels of a telephone call
_NEGLIGIBLE = 0.2  # of the speech in an interval
_SAME_TIME = 0.6  # of the time that either of two words takes
_LEAST_SHARE = 0.15  # of the speech during a word that must be its own channel's


@dataclass(frozen=True)
class Conversation(Transcript):
    """The turns of several channels in order of their starts, and each channel's own transcript."""

    sides: dict[int, Transcript] = field(default_factory=dict)


def by_channel(results: Iterable[Result]) -> Iterator[Result]:
    """Pass results on, with one for each channel in place of a conversation."""
    for utterance, transcript in results:
        if isinstance(transcript, Conversation):
            for channel, side in transcript.sides.items():
                yield replace(utterance, channel=channel, speaker=utterance.id), side
        else:
            yield utterance, transcript


def with_channels(segments: Sequence[Utterance]) -> list[Utterance]:
    """Give each segment of one recording the channel on which its speaker is heard.

    A segment with turns on several channels gets none, and so is read as their mix.
    """
    if all(segment.side in _SIDES for segment in segments):
        return [replace(segment, channel=_SIDES[segment.side or ""]) for segment in segments]
    if all(segment.start == 0 and segment.end is None for segment in segments):
        return list(segments)
    activity = audio.channel_activity(replace(segments[0], start=0.0, end=None))
    if len(activity.channels) == 1:
        return [replace(segment, channel=activity.channels[0]) for segment in segments]
    turns = defaultdict(list)
    for segment in segments:
        turns[segment.speaker].append(steps_between(segment.start, segment.end))
    usual = _usual_channels(activity, turns)
    unclaimed = activity.speaking.copy()
    for speaker, spans in turns.items():
        for span in spans:
            unclaimed[span, usual[speaker]] = False
    return [
        replace(s, channel=_channel(s, usual[s.speaker], activity, unclaimed)) for s in segments
    ]


def _usual_channels(activity: ChannelActivity, turns: dict[str, list[slice]]) -> dict[str, int]:
    """A speaker's channel is busy during their turns, and more so than at other times."""
    speaking = activity.speaking[:, activity.channels]
    during_turns = (np.vstack([speaking[span] for span in spans]) for spans in turns.values())
    busy = np.array([steps.sum(axis=0) / max(len(steps), 1) for steps in during_turns])
    # Comparing speakers settles it when one's turn includes all that another says.
    contrast = busy - busy.mean(axis=0) / 2 - speaking.mean(axis=0) / 4
    best = contrast.argmax(axis=1)
    return {speaker: activity.channels[n] for speaker, n in zip(turns, best, strict=True)}


def _channel(
    segment: Utterance, usual: int, activity: ChannelActivity, unclaimed: Array
) -> int | None:
    """Keep the speaker's usual channel, unless that would miss speech that is nobody else's."""
    span = steps_between(segment.start, segment.end)
    speaking = activity.speaking[span]
    negligible = _NEGLIGIBLE * speaking.any(axis=1).sum()
    if (unclaimed[span].any(axis=1) & ~speaking[:, usual]).sum() <= negligible:
        is_silent = not speaking[:, usual].any() and speaking.any()
        return int(speaking.sum(axis=0).argmax()) if is_silent else usual
    busy = np.flatnonzero(speaking.sum(axis=0) > negligible / 2)
    return int(busy[0]) if len(busy) == 1 else None


def conversation(
    utterance: Utterance, pieces: Sequence[Result], activity: ChannelActivity, seconds: float
) -> Conversation:
    """Join the transcripts of the pieces of several channels, with each spoken word once."""
    shares = [_shares(piece, t, utterance.start, activity) for piece, t in pieces]
    kept = np.concatenate(shares) >= _LEAST_SHARE
    kept &= ~_doubled(pieces, np.concatenate(shares), kept)
    masks = np.split(kept, offsets_of(map(len, shares))[1:-1])
    turns = defaultdict(list)
    for (piece, transcript), mask in zip(pieces, masks, strict=True):
        turns[piece.channel or 0].append((piece.start - utterance.start, _only(transcript, mask)))
    sides = {channel: Transcript.joined(turns[channel], seconds) for channel in sorted(turns)}
    whole = Transcript.joined([turn for side in turns.values() for turn in side], seconds)
    return Conversation(
        whole.nbest,
        whole.weights,
        whole.shift,
        whole.posteriors,
        offset=whole.offset,
        duration=seconds,
        exact_times=whole.exact_times,
        sides=sides,
    )


def _shares(
    piece: Utterance, transcript: Transcript, origin: float, activity: ChannelActivity
) -> Array:
    """Return for each word the share of the speech at its time that its channel has."""
    spans = (activity.between(*times) for times in transcript.word_times + piece.start - origin)
    return np.array([s[:, piece.channel].sum() / max(s.any(axis=1).sum(), 1) for s in spans])


def _doubled(pieces: Sequence[Result], shares: Array, kept: Array) -> Array:
    """Mark the weaker of two equal words at one time, as from a speaker between the microphones."""
    words = [word for _, transcript in pieces for word in transcript.words]
    times = np.vstack([transcript.word_times + piece.start for piece, transcript in pieces])
    is_doubled, latest = np.zeros(len(words), bool), dict[str, int]()
    for n in sorted(np.flatnonzero(kept).tolist(), key=lambda n: times[n, 0]):
        earlier = latest.get(words[n])
        if earlier is not None and _coincide(times[earlier], times[n]):
            is_doubled[n if shares[n] <= shares[earlier] else earlier] = True
        if not is_doubled[n]:
            latest[words[n]] = n
    return is_doubled


def _coincide(earlier: Array, later: Array) -> bool:
    shared = min(earlier[1], later[1]) - later[0]
    return bool(shared > _SAME_TIME * (max(earlier[1], later[1]) - earlier[0]))


def _only(transcript: Transcript, kept: Array) -> Transcript:
    """Return the best hypothesis with pauses in place of the words that are not `kept`."""
    segments = transcript.phone_segments.copy()
    for start, end in word_spans(segments)[~kept]:
        segments[(start <= segments[:, START]) & (segments[:, START] < end), LABEL] = PAUSE
    words = tuple(word for word, keep in zip(transcript.words, kept, strict=True) if keep)
    scores = {name: values[:1] for name, values in transcript.nbest.scores.items()}
    nbest = NBest((words,), scores, segments, np.array([0, len(segments)]))
    posteriors = transcript.confidences if transcript.posteriors is None else transcript.posteriors
    return replace(transcript, nbest=nbest, posteriors=posteriors[kept], lattice=None, steps=None)
