"""Makes the tiers of one recording: the user's own, and then each speaker's words and phones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sonorant.asr.channels import by_channel
from sonorant.data.corpus import Utterance
from sonorant.data.tiers import EARLIER, Interval, Tier, distinct_names, is_alignment, speaker_of
from sonorant.formats.annotations import read_tiers
from sonorant.interfaces.annotations import ExportJob, Result


def recording_tiers(job: ExportJob, results: list[Result]) -> list[Tier]:
    first, _ = results[0]
    copied = read_tiers(Path(first.annotation), Path(first.audio)) if first.annotation else []
    phones = job.model.recogniser.lexicon.phones if job.with_phones else None
    aligned = []
    by_speaker = _by_speaker(results, copied)
    for speaker, speaker_results in by_speaker:
        prefix = f"{speaker} - " if speaker and len(by_speaker) > 1 else ""
        aligned += _alignment_tiers(prefix, speaker_results, phones)
    return [*_making_way(copied, aligned), *aligned]


def _by_speaker(results: list[Result], copied: Sequence[Tier]) -> list[tuple[str, list[Result]]]:
    """Name and group the results of each input tier in order, or else of each speaker's channel."""
    by_tier = {name: list[Result]() for name in distinct_names([tier.name for tier in copied])}
    by_side = defaultdict[tuple[str, str], list[Result]](list)
    for result in by_channel(sorted(results, key=lambda result: result[0].id)):
        utterance, _ = result
        if utterance.tier is not None:
            by_tier.setdefault(utterance.tier, []).append(result)
        else:
            speaker = utterance.speaker if utterance.speaker != utterance.id else ""
            by_side[speaker, utterance.channel_name].append(result)
    groups = [(speaker_of(name), group) for name, group in by_tier.items() if group]
    channel_counts = Counter(speaker for speaker, _ in by_side)
    for (speaker, channel), group in by_side.items():
        needs_channel = not speaker or channel_counts[speaker] > 1
        groups.append((f"{speaker} {channel}".strip() if needs_channel else speaker, group))
    return groups


def _alignment_tiers(
    prefix: str, results: list[Result], phones: Sequence[str] | None
) -> list[Tier]:
    word_intervals, phone_intervals = list[Interval](), list[Interval]()
    for utterance, transcript in results:
        word_intervals += _within(utterance, transcript.word_intervals(utterance.start))
        if phones:
            intervals = transcript.phone_intervals(phones, utterance.start)
            phone_intervals += _within(utterance, intervals)
    words = Tier.of(f"{prefix}words", word_intervals)
    return [words, Tier.of(f"{prefix}phones", phone_intervals)] if phones else [words]


def _within(utterance: Utterance, intervals: list[Interval]) -> list[Interval]:
    """The last frame may reach past the utterance's end, where it would overlap the next one."""
    if intervals and utterance.end and intervals[-1].start < utterance.end < intervals[-1].end:
        return [*intervals[:-1], intervals[-1]._replace(end=utterance.end)]
    return intervals


def _making_way(copied: Sequence[Tier], aligned: Sequence[Tier]) -> Iterator[Tier]:
    """Yield the input's tiers, so that `words` and `phones` name the new alignment.

    An earlier alignment that differs may have been corrected by hand, so it is only renamed.
    """
    new_tiers = {tier.name: tier for tier in aligned}
    for tier in copied:
        if tier.name not in new_tiers or not is_alignment(tier, copied):
            yield tier
        elif tier != new_tiers[tier.name]:
            yield replace(tier, name=tier.name + EARLIER)
