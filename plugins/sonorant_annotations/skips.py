"""What an alignment skipped: speech that has no text, and text that was not spoken."""

from collections.abc import Iterable

from sonorant.data.corpus import Utterance
from sonorant.data.tiers import Interval, Tier
from sonorant.data.transcript import Transcript

NOT_ALIGNED = "not aligned"  # the name of the tier
_MARGIN = 0.1  # seconds on each side of unspoken text, so that it can be clicked in an editor


def untranscribed(utterance: Utterance, transcript: Transcript) -> list[Interval]:
    """Return the stretches of speech without text, with times in their recording."""
    return [
        Interval(utterance.start + start, utterance.start + end, "speech without text")
        for start, end in transcript.untranscribed
    ]


def unspoken(utterance: Utterance, transcript: Transcript) -> list[Interval]:
    """Return each run of words that were not spoken, as a point where it would have stood."""
    return [
        Interval(utterance.start + run.time, utterance.start + run.time, " ".join(run.words))
        for run in transcript.unspoken
    ]


def skipped_tier(results: Iterable[tuple[Utterance, Transcript]]) -> Tier:
    """Return both kinds on one tier. Those that touch share an interval."""
    intervals = []
    for utterance, transcript in results:
        intervals += untranscribed(utterance, transcript)
        for time, _, text in unspoken(utterance, transcript):
            start = max(time - _MARGIN, utterance.start)
            end = min(time + _MARGIN, utterance.start + transcript.seconds)
            intervals.append(Interval(start, end, f"not spoken: {text}"))
    merged = list[Interval]()
    for start, end, text in sorted(intervals):
        if merged and start < merged[-1].end:
            earlier = merged.pop()
            start, end = earlier.start, max(earlier.end, end)
            text = f"{earlier.text}; {text}"
        merged.append(Interval(round(start, 4), round(end, 4), text))
    return Tier(NOT_ALIGNED, merged)


def clock(seconds: float) -> str:
    """Return a time as a player shows it, such as `12:05.3`."""
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
