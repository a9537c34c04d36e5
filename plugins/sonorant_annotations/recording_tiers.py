"""Makes the tiers of one recording: the user's own, and then each speaker's words and phones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sonorant.asr.channels import by_channel
from sonorant.data.tiers import EARLIER, Interval, Tier, distinct_names, is_alignment, speaker_of
from sonorant.formats.annotations import read_tiers
from sonorant.interfaces.annotations import ExportJob, Result
from sonorant_annotations.skips import NOT_ALIGNED, skipped_tier
from sonorant_annotations.spoken_words import SpokenWord, spoken_words


def recording_tiers(job: ExportJob, results: list[Result]) -> list[Tier]:
    first, _ = results[0]
    copied = read_tiers(Path(first.annotation), Path(first.audio)) if first.annotation else []
    by_speaker = words_by_speaker(job, results, copied)
    aligned = []
    for speaker, words in by_speaker:
        prefix = f"{speaker} - " if speaker and len(by_speaker) > 1 else ""
        aligned.append(Tier.of(f"{prefix}words", [Interval(*word[:3]) for word in words]))
        if job.with_phones:
            aligned.append(Tier.of(f"{prefix}phones", [p for word in words for p in word.phones]))
    if (skipped := skipped_tier(results)).intervals:
        aligned.append(skipped)
    return [*_making_way(copied, aligned), *aligned]


def words_by_speaker(
    job: ExportJob, results: list[Result], tiers: Sequence[Tier] = ()
) -> list[tuple[str, list[SpokenWord]]]:
    """Return each speaker's name and words in one recording, in the order of its `tiers`."""
    speakers = []
    for name, group in _grouped(results, tiers):
        by_label = defaultdict[str, list[SpokenWord]](list)
        for result in group:
            for word in spoken_words(job, *result):
                by_label[word.speaker].append(word)
        # Text before the first label of a dialogue is nobody's.
        unlabelled = "" if any(by_label) else name
        speakers += [(label or unlabelled, words) for label, words in by_label.items()] or [
            (name, [])
        ]
    return speakers


def _grouped(results: list[Result], tiers: Sequence[Tier]) -> list[tuple[str, list[Result]]]:
    """Name and group the results of each input tier in order, or else of each speaker's channel."""
    by_tier = {name: list[Result]() for name in distinct_names([tier.name for tier in tiers])}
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
        needs_channel = channel_counts[speaker] > 1 or (not speaker and len(by_side) > 1)
        groups.append((f"{speaker} {channel}".strip() if needs_channel else speaker, group))
    return groups


def _making_way(copied: Sequence[Tier], aligned: Sequence[Tier]) -> Iterator[Tier]:
    """Yield the input's tiers, so that `words` and `phones` name the new alignment.

    An earlier alignment that differs may have been corrected by hand, so it is only renamed.
    """
    new_tiers = {tier.name: tier for tier in aligned}
    for tier in copied:
        is_superseded = tier.name in new_tiers and is_alignment(tier, copied)
        if not is_superseded and tier.name != NOT_ALIGNED:
            yield tier
        elif tier != new_tiers.get(tier.name):
            yield replace(tier, name=tier.name + EARLIER)
