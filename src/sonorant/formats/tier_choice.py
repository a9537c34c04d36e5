"""Finds the speakers' tiers in an annotation, and makes an utterance of each interval."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path

import numpy as np

from sonorant.data.corpus import Utterance
from sonorant.data.tiers import Tier
from sonorant.data.words import as_id, folded
from sonorant.errors import SonorantError, listing
from sonorant.formats.annotations import read_tiers

_ALIGNED = re.compile(r"(.* - )?(word|phone)s?( \d+)?", re.IGNORECASE)
_SIMULTANEOUS = 0.6  # of a tier's time; people who converse overlap less than this


def tier_utterances(
    whole: Utterance, path: Path | None, names: Sequence[str], transcripts: bool
) -> Iterator[Utterance]:
    """Yield the annotated intervals of the tiers `names`, or by default of the speakers' tiers."""
    if path is None:
        raise SonorantError(f"{whole.audio} has no TextGrid or .eaf file for --tier. Add one.")
    tiers = [tier for tier in read_tiers(path) if not tier.points]
    chosen = _named(path, tiers, names) if names else _speakers(path, tiers)
    count, whole = sum(len(tier.intervals) for tier in chosen), replace(whole, annotation=str(path))
    if not count and not (names and transcripts):
        yield whole
    for tier in chosen:
        speaker = as_id(tier.name) or "tier"
        speaker = speaker if whole.speaker == whole.id else f"{whole.speaker}-{speaker}"
        for n, (start, end, text) in enumerate(tier.intervals, 1):
            words = tuple(text.split()) if transcripts else None
            part = replace(whole, words=words, start=max(start, 0), end=end, recording=whole.id)
            key = f"{whole.id}-{as_id(tier.name)}-{n:04}"
            yield part if count == 1 else replace(part, id=key, speaker=speaker, tier=tier.name)


def _named(path: Path, tiers: list[Tier], names: Sequence[str]) -> list[Tier]:
    patterns = [folded(p.strip()) for name in names for p in (name, *name.split(","))]
    own = [(tier, folded(tier.name.strip())) for tier in tiers]
    if chosen := [t for t, name in own if any(p == name or fnmatchcase(name, p) for p in patterns)]:
        return chosen
    raise SonorantError(
        f"{path} has no tier called {' or '.join(names)}. "
        f"Choose with --tier from: {listing((tier.name for tier in tiers), 30)}."
    )


def _speakers(path: Path, tiers: list[Tier]) -> list[Tier]:
    filled = [tier for tier in tiers if tier.intervals]
    chosen = [tier for tier in filled if not _ALIGNED.fullmatch(tier.name)] or filled
    if any(tier.dependent for tier in chosen) or any(
        _together(*p) for p in combinations(chosen, 2)
    ):
        raise SonorantError(
            f"{path} has tiers that annotate the same speech. Name those with the transcripts, "
            f"using --tier, from: {listing((tier.name for tier in chosen), 30)}."
        )
    return chosen


def _together(first: Tier, second: Tier) -> bool:
    """Whether either tier mostly annotates times that the other does."""
    own, other = (np.array([row[:2] for row in tier.intervals]) for tier in (first, second))
    lengths = np.diff(other)[:, 0]
    covered = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()])
    shared = np.diff(np.interp(own, other.ravel(), covered.ravel())).sum()
    return bool(shared > _SIMULTANEOUS * min(np.diff(own).sum(), lengths.sum()))
