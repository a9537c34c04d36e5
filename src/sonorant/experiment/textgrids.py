"""Writes results as one TextGrid for each recording, after the user's own tiers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sonorant.data.corpus import Faults, Utterance
from sonorant.data.phones import PAUSE, PLACES
from sonorant.data.tiers import Interval, Tier
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.experiment import outputs
from sonorant.experiment.extraction import noting
from sonorant.formats import audio
from sonorant.formats.annotations import read_tiers, write_textgrid

Result = tuple[Utterance, Transcript]


def textgrid_names(utterances: Iterable[Utterance], faults: Faults) -> dict[str, str]:
    """Return each recording's file name. One that cannot name a file is its utterances' fault."""
    names = {}
    for utterance in utterances:
        with noting(faults, utterance):
            names[utterance.source] = outputs.file_name(utterance.source, ".TextGrid")
    return names


def write_textgrids(
    folder: Path, names: dict[str, str], results: Iterable[Result], phones: Sequence[str] | None
) -> None:
    """Without `phones`, there are only tiers of words."""
    by_recording = defaultdict(list)
    for result in results:
        by_recording[result[0].source].append(result)
    for recording, name in names.items():
        if own := by_recording[recording]:
            first = own[0][0]
            kept = read_tiers(Path(first.annotation)) if first.annotation else []
            write_textgrid(folder / name, [*kept, *_tiers(own, phones)], _seconds(first))
        else:  # an earlier run's file must not stand in
            (folder / name).unlink(missing_ok=True)


def word_intervals(said: Transcript, start: float = 0.0) -> list[Interval]:
    times = (start + said.word_times).round(4).tolist()
    return [Interval(a, b, word) for (a, b), word in zip(times, said.words, strict=True)]


def phone_intervals(
    said: Transcript, phones: Sequence[str], start: float = 0.0, pauses: bool = False
) -> list[Interval]:
    times = (start + said.phone_segments[:, 1:] * said.shift).round(4).tolist()
    pairs = zip(times, said.phone_segments[:, 0].tolist(), strict=True)
    return [Interval(a, b, phones[n // PLACES]) for (a, b), n in pairs if pauses or n != PAUSE]


def _tiers(results: Sequence[Result], phones: Sequence[str] | None) -> Iterator[Tier]:
    by_speaker = defaultdict(list)
    for utterance, said in results:
        named = utterance.speaker if utterance.speaker != utterance.id else utterance.channel_name
        by_speaker[utterance.tier or named].append((utterance.start, said))
    for speaker, own in by_speaker.items():
        prefix = f"{speaker} - " * (len(by_speaker) > 1)
        yield Tier(f"{prefix}words", [i for start, s in own for i in word_intervals(s, start)])
        if phones:
            spoken = [i for start, s in own for i in phone_intervals(s, phones, start)]
            yield Tier(f"{prefix}phones", spoken)


def _seconds(utterance: Utterance) -> float:
    with suppress(SonorantError):  # features have no recording to measure
        return audio.probe(replace(utterance, start=0.0, end=None))[0]
    return 0.0
