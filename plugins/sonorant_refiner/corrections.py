"""Reads where a person put boundaries, from the `words` and `phones` tiers of TextGrids."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.corpus import Utterance
from sonorant.data.tiers import EARLIER, Tier, is_alignment, speaker_of
from sonorant.data.transcript import Transcript
from sonorant.data.words import as_id
from sonorant.formats import annotations
from sonorant.formats.folder import files_under
from sonorant.formats.ledger import users_files
from sonorant_refiner.pairing import Labelling, Pairing, plain_label
from sonorant_refiner.pieces import Segmentation
from sonorant_refiner.reviewing import WRITTEN_DECIMALS, reviewed_times

_UNITS = ("phone", "word")
_ROUNDING_SECONDS = 0.0005


@dataclass(frozen=True)
class Annotated:
    """An utterance with the person's tiers, and its alignment before and after refinement."""

    utterance: Utterance
    tiers: Sequence[Tier]
    unrefined: Transcript
    refined: Transcript

    @property
    def untouched_count(self) -> int:
        """How many of the refined phones start exactly where an interval of the tiers does."""
        ours = (self.utterance.start + self.refined.phone_times[:, 0]).round(WRITTEN_DECIMALS)
        theirs = [interval.start for tier in self.tiers for interval in tier.intervals]
        return int(np.isin(ours, theirs).sum())


class AnnotationFinder:
    """Finds a recording's TextGrid beside its audio, or else by its name anywhere in the data."""

    def __init__(self, data: Path) -> None:
        files = files_under(data) if data.is_dir() else sorted(data.parent.iterdir())
        self._by_stem = defaultdict[str, list[Path]](list)
        for file in users_files(files, annotations.formats_by_suffix()):
            self._by_stem[as_id(file.stem)].append(file.absolute())

    def path_of(self, utterance: Utterance) -> Path | None:
        if utterance.annotation:
            return Path(utterance.annotation)
        audio = Path(utterance.audio).absolute()
        beside = [f for f in self._by_stem[as_id(audio.stem)] if f.parent == audio.parent]
        return next(iter(beside or self._by_stem[utterance.source]), None)


def read_alignment_tiers(path: Path, audio: Path) -> list[Tier]:
    """Return a file's tiers of words and phones, without those that newer ones have superseded."""
    tiers = annotations.read_tiers(path, audio)
    return [t for t in tiers if t.intervals and is_alignment(t, tiers) and EARLIER not in t.name]


def speakers_tiers(aligned: Sequence[Tier], utterance: Utterance) -> list[Tier]:
    """Return the tiers that may be those of this utterance's speaker."""
    speaker = speaker_of(utterance.tier) if utterance.tier else utterance.speaker
    if named := [tier for tier in aligned if speaker_of(tier.name) == speaker]:
        return named
    return [tier for tier in aligned if not utterance.tier or not speaker_of(tier.name)]


def likest(phrases: Sequence[Annotated], wholes: Sequence[Annotated]) -> list[Annotated]:
    """Return each recording's phrases, or the whole of it if that is what the person corrected."""
    leads = Counter[str]()
    for sign, annotated in ((-1, phrases), (1, wholes)):
        for each in annotated:
            leads[each.utterance.source] += sign * each.untouched_count
    return [each for each in phrases if leads[each.utterance.source] <= 0] + [
        each for each in wholes if leads[each.utterance.source] > 0
    ]


def corrected_edges(annotated: Sequence[Annotated], phones: Sequence[str]) -> list[Array]:
    """Return the person's time for each edge of each utterance's `Segmentation`, or NaN."""
    plain_phones = ["", *map(plain_label, phones[1:])]
    ours = [Segmentation.of(each.refined) for each in annotated]
    by_unit = [_times(annotated, ours, unit, plain_phones) for unit in _UNITS]
    times = [np.array(rows) for rows in zip(*by_unit, strict=True)]
    by_recording = defaultdict(list)
    for n, each in enumerate(annotated):
        by_recording[each.utterance.source].append(n)
    edges: dict[int, Array] = {}
    for members in by_recording.values():
        our_edges = [ours[n].edges + annotated[n].utterance.start for n in members]
        reviewed = reviewed_times(np.hstack([times[n] for n in members]), np.hstack(our_edges))
        parts = np.split(reviewed, offsets_of(map(len, our_edges))[1:-1])
        edges |= dict(zip(members, parts, strict=True))
    return [edges[n] - each.utterance.start for n, each in enumerate(annotated)]


def _times(
    annotated: Sequence[Annotated], ours: Sequence[Segmentation], unit: str, phones: Sequence[str]
) -> Iterator[Array]:
    """Yield, for each utterance, the recording's times of its edges in the tiers of one unit."""
    tiers = {id(tier): tier for each in annotated for tier in each.tiers if tier.unit == unit}
    manual = {key: Labelling.of(tier.intervals) for key, tier in tiers.items()}
    pairs = []
    for each, segmentation in zip(annotated, ours, strict=True):
        start = each.utterance.start
        if unit == "phone":
            aligned = Labelling(
                [phones[n] for n in segmentation.phones], start + segmentation.edges
            )
        else:
            aligned = Labelling.of(each.refined.word_intervals(start))
        pairs.append([(manual[id(t)], aligned) for t in each.tiers if t.unit == unit])
    pairing = Pairing([pair for utterance_pairs in pairs for pair in utterance_pairs])
    for each, segmentation, utterance_pairs in zip(annotated, ours, pairs, strict=True):
        edges = each.utterance.start + segmentation.edges
        times = np.full(len(edges), np.nan)
        for theirs, aligned in utterance_pairs:
            paired = pairing.times(theirs, aligned)
            known = ~np.isnan(paired)
            times[edges.searchsorted(aligned.edges[known] - _ROUNDING_SECONDS)] = paired[known]
        times[[0, -1]] = np.nan  # The ends of an utterance cannot move.
        yield times
