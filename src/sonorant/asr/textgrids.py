"""Writes results as one TextGrid for each recording, after the user's own tiers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from sonorant.asr.channels import by_channel
from sonorant.asr.recordings import noting
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.tiers import EARLIER, Interval, Tier, distinct_names, is_alignment, speaker_of
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.formats import audio
from sonorant.formats.annotations import read_tiers, write_textgrid
from sonorant.formats.files import FileKept
from sonorant.runtime.outputs import OutputFolder, file_name

Result = tuple[Utterance, Transcript]


def textgrid_names(utterances: Iterable[Utterance], faults: Faults) -> dict[str, str]:
    """Return each recording's file name. One that cannot name a file is its utterances' fault."""
    names = {}
    for utterance in utterances:
        with noting(faults, utterance):
            names[utterance.source] = file_name(utterance.source, ".TextGrid")
    return names


def require_some_replaceable(out: OutputFolder, names: Iterable[str]) -> None:
    """Raise before any work if every one of the TextGrids would have to be kept as it is."""
    reasons = (out.reason_to_keep(name) for name in names)
    if (first := next(reasons, None)) and all(reasons):
        raise SonorantError(first)


def with_textgrids(
    out: OutputFolder,
    names: dict[str, str],
    utterances: Iterable[Utterance],
    results: Iterable[Result],
    phones: Sequence[str] | None,
    faults: Faults,
) -> list[Result]:
    """Collect the results, and write each named recording as soon as all its `utterances` are in.

    Without `phones`, there are only tiers of words. A TextGrid that the user has made or corrected
    is kept, and named in `faults` under its recording.
    """
    done = defaultdict[str, list[Result]](list)
    expected = Counter(utterance.source for utterance in utterances)

    def write(recording: str) -> None:
        try:
            _write(out.path / names[recording], done[recording], phones)
        except FileKept as error:
            faults[recording] = str(error)

    for utterance, transcript in results:
        recording = utterance.source
        done[recording].append((utterance, transcript))
        if recording in names and len(done[recording]) == expected[recording]:
            write(recording)
    for recording, name in names.items():
        if not done[recording]:
            out.discard([name])
        elif len(done[recording]) < expected[recording]:
            write(recording)
    return sorted(chain.from_iterable(done.values()), key=lambda result: result[0].id)


def _write(path: Path, results: list[Result], phones: Sequence[str] | None) -> None:
    first, _ = results[0]
    copied = read_tiers(Path(first.annotation), Path(first.audio)) if first.annotation else []
    aligned = []
    by_speaker = _by_speaker(results, copied)
    for speaker, speaker_results in by_speaker:
        prefix = f"{speaker} - " if speaker and len(by_speaker) > 1 else ""
        aligned += _alignment_tiers(prefix, speaker_results, phones)
    write_textgrid(path, [*_making_way(copied, aligned), *aligned], _seconds(first))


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


def _seconds(utterance: Utterance) -> float:
    with suppress(SonorantError):  # Features have no recording to measure.
        return audio.audio_info(replace(utterance, start=0.0, end=None)).seconds
    return 0.0
