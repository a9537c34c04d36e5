"""Writes results as one TextGrid for each recording, after the user's own tiers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from sonorant.asr.recordings import noting
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.tiers import Tier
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
    done, expected = defaultdict[str, list[Result]](list), Counter(u.source for u in utterances)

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
    ordered, first = sorted(results, key=lambda result: result[0].id), results[0][0]
    kept = read_tiers(Path(first.annotation)) if first.annotation else []
    write_textgrid(path, [*kept, *_tiers(ordered, phones)], _seconds(first))


def _tiers(results: Sequence[Result], phones: Sequence[str] | None) -> Iterator[Tier]:
    by_speaker = defaultdict(list)
    for utterance, said in results:
        named = utterance.speaker if utterance.speaker != utterance.id else utterance.channel_name
        by_speaker[utterance.tier or named].append((utterance.start, said))
    for speaker, own in by_speaker.items():
        prefix = f"{speaker} - " * (len(by_speaker) > 1)
        yield Tier(f"{prefix}words", [i for start, s in own for i in s.word_intervals(start)])
        if phones:
            spoken = [i for start, s in own for i in s.phone_intervals(phones, start)]
            yield Tier(f"{prefix}phones", spoken)


def _seconds(utterance: Utterance) -> float:
    with suppress(SonorantError):  # features have no recording to measure
        return audio.probe(replace(utterance, start=0.0, end=None))[0]
    return 0.0
