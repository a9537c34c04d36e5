"""Reads where a person put boundaries, from the `words` and `phones` tiers of TextGrids."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonorant.asr.refinement import Segmentation
from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.tiers import EARLIER, Tier, is_alignment, speaker_of
from sonorant.data.transcript import Transcript
from sonorant.data.words import as_id
from sonorant.formats import annotations
from sonorant.formats.folder import files_under
from sonorant.formats.ledger import users_files
from sonorant_refiner.pairing import Labelling, Pairing, plain_label

_UNITS = ("phone", "word")
_WRITTEN_DECIMALS = 4  # of the times that `align` writes
_SAME_SECONDS = 0.001
_LEAST_SAME_SHARE = 0.3  # A person is this near to the aligner about one time in eight.
_REVIEWED_NEIGHBOURS = 10  # boundaries on each side of a moved one that were surely looked at


@dataclass(frozen=True)
class Annotated:
    """An utterance with the person's tiers, and its alignment before and after refinement."""

    utterance: Utterance
    tiers: Sequence[Tier]
    unrefined: Transcript
    refined: Transcript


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


def corrected_edges(annotated: Sequence[Annotated], phones: Sequence[str]) -> list[Array]:
    """Return the person's time for each edge of each utterance's `Segmentation`, or NaN.

    Where the two tiers disagree, the boundary that the person moved counts.
    """
    plain_phones = ["", *map(plain_label, phones[1:])]
    ours = [Segmentation.of(each.refined) for each in annotated]
    by_unit = [list(_times(annotated, ours, unit, plain_phones)) for unit in _UNITS]
    return [
        _reviewed(np.array(times), segmentation.edges + each.utterance.start) - each.utterance.start
        for each, segmentation, *times in zip(annotated, ours, *by_unit, strict=True)
    ]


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
            times[edges.searchsorted(aligned.edges[known] - _SAME_SECONDS / 2)] = paired[known]
        times[[0, -1]] = np.nan  # The ends of an utterance cannot move.
        yield times


def _reviewed(times: Array, ours: Array) -> Array:
    """Merge the (2, N) times of the phone and word tiers, without the parts that nobody checked.

    A corrected file often has stretches that are still as `align` wrote them. They would teach the
    refiner to stay as it is.
    """
    is_moved = _moved(times, ours)
    window = np.ones(2 * _REVIEWED_NEIGHBOURS + 1)
    padded = np.pad(is_moved, ((0, 0), (_REVIEWED_NEIGHBOURS, _REVIEWED_NEIGHBOURS)))
    is_reviewed = np.array([np.convolve(row, window, "valid") > 0 for row in padded])
    phone_times, word_times = np.where(is_reviewed, times, np.nan)
    return np.where(np.isnan(phone_times) | (is_moved[1] & ~is_moved[0]), word_times, phone_times)


def _moved(times: Array, ours: Array) -> Array:
    """Return which of the (2, N) times a person placed."""
    is_known = ~np.isnan(times)
    is_rounded = np.abs(times - times.round(_WRITTEN_DECIMALS)) < 1e-8
    is_same = is_rounded & (np.abs(times - ours) < _SAME_SECONDS)
    # Praat does not round a boundary that was dragged, which tells it from ours for certain.
    is_dragged = is_known & ~is_rounded
    is_from_align = is_same.sum(axis=1) > _LEAST_SAME_SHARE * is_rounded.sum(axis=1)
    is_moved = is_dragged if is_dragged.any() else is_known & ~is_same
    return np.where(is_from_align[:, None], is_moved, is_known)
