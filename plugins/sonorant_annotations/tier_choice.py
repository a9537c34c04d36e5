"""Finds the speakers' tiers in an annotation, and makes utterances of their intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import combinations, pairwise
from pathlib import Path

from sonorant.data.corpus import Utterance
from sonorant.data.tiers import EARLIER, Interval, Tier, distinct_names, is_alignment, speaker_of
from sonorant.data.words import as_id, folded
from sonorant.errors import SonorantError, listing
from sonorant.formats.annotations import read_tiers
from sonorant.formats.ledger import users_files
from sonorant_annotations.earlier_runs import has_alignments
from sonorant_annotations.overlap import annotate_same_speech
from sonorant_annotations.skips import NOT_ALIGNED

_PHRASE_PAUSE = 0.5  # seconds of silence that end a phrase
_LONGEST_PHRASE = 30.0  # seconds
_PAUSE_LABELS = ("sp", "<sil>", "<eps>")  # Other aligners write these between words.


def tier_utterances(
    whole: Utterance, path: Path | None, names: Sequence[str], transcripts: bool
) -> Iterator[Utterance]:
    """Yield the utterances of the tiers `names`, or by default of the speakers' tiers.

    Each labelled interval is an utterance, except that aligned words are joined into phrases.
    """
    if path is None:
        raise SonorantError(f"{whole.audio} has no TextGrid or .eaf file for --tier. Add one.")
    tiers = _interval_tiers(path, Path(whole.audio))
    if not (transcripts or names) and _is_earlier_hypothesis(path, tiers):
        yield whole
        return
    whole = replace(whole, annotation=str(path))
    chosen = _named(path, tiers, names) if names else _speakers(whole, tiers, transcripts)
    chosen = [_phrases(tier) if is_alignment(tier, tiers) else tier for tier in chosen]
    tier_ids = distinct_names([as_id(speaker_of(t.name) or t.name) or "tier" for t in chosen], "_")
    utterances = [
        utterance
        for tier, tier_id in zip(chosen, tier_ids, strict=True)
        for utterance in _utterances(whole, tier, tier_id, transcripts)
    ]
    if len(utterances) == 1:
        yield replace(utterances[0], id=whole.id, speaker=whole.speaker, tier=None)
    elif utterances or (names and transcripts):
        yield from utterances
    else:
        yield whole


def _is_earlier_hypothesis(path: Path, tiers: list[Tier]) -> bool:
    """Whether `decode` wrote all that the file holds, so that decoding again loses nothing."""
    if has_alignments(path.parent) or users_files([path], [path.suffix.lower()]):
        return False
    return all(tier.unit and EARLIER not in tier.name for tier in tiers)


def _interval_tiers(path: Path, audio: Path) -> list[Tier]:
    """Praat lets two tiers share a name, so the second is numbered, as it is in the output."""
    tiers = read_tiers(path, audio)
    names = distinct_names([tier.name for tier in tiers])
    return [replace(t, name=name) for t, name in zip(tiers, names, strict=True) if not t.points]


def _utterances(
    whole: Utterance, tier: Tier, tier_id: str, transcripts: bool
) -> Iterator[Utterance]:
    speaker = tier_id if whole.speaker == whole.id else f"{whole.speaker}-{tier_id}"
    for number, (start, end, text) in enumerate(tier.intervals, 1):
        if end > 0:  # A TextGrid may start before its audio does.
            yield replace(
                whole,
                id=f"{whole.id}-{tier_id}-{number:04}",
                speaker=speaker,
                words=tuple(text.split()) if transcripts else None,
                start=max(start, 0.0),
                end=end,
                recording=whole.id,
                tier=tier.name,
            )


def _named(path: Path, tiers: list[Tier], names: Sequence[str]) -> list[Tier]:
    """Return the tiers that match, in the file's order. A name may be a list with commas."""
    chosen = set[str]()
    for pattern in (folded(part.strip()) for name in names for part in (name, *name.split(","))):
        matching = [tier for tier in tiers if _matches(tier.name, pattern)]
        # `Ana*` means Ana's utterances, and not also the words and phones aligned to them.
        preferred = [tier for tier in matching if not is_alignment(tier, tiers)]
        chosen.update(tier.name for tier in preferred or _word_tiers(matching))
    if not chosen:
        raise SonorantError(
            f"{path} has no tier called {' or '.join(names)}. "
            f"Choose with --tier from: {listing((tier.name for tier in tiers), 30)}."
        )
    return [tier for tier in tiers if tier.name in chosen]


def _matches(tier_name: str, pattern: str) -> bool:
    name = folded(tier_name.strip())
    return name == pattern or fnmatchcase(name, pattern)


def _speakers(whole: Utterance, tiers: list[Tier], transcripts: bool) -> list[Tier]:
    """Return the tiers of utterances. An alignment serves only where it is the sole transcript."""
    filled = [tier for tier in tiers if tier.intervals and not tier.name.startswith(NOT_ALIGNED)]
    chosen = [tier for tier in filled if not tier.unit]
    chosen = chosen or [tier for tier in filled if not is_alignment(tier, tiers)]
    if not chosen:
        return _word_tiers(filled) if transcripts else []
    pairs = [*combinations(chosen, 2)]
    pairs += [(a, b) for a in chosen if a.dependent for b in filled if b not in chosen]
    if any(annotate_same_speech(*pair, whole) for pair in pairs):
        raise SonorantError(
            f"{whole.annotation} has tiers that seem to annotate the same speech. Name those with "
            f"the transcripts, using --tier, from: {listing((tier.name for tier in filled), 30)}."
        )
    return chosen


def _word_tiers(alignments: list[Tier]) -> list[Tier]:
    """Return the newest tiers of words, or those of phones if there are none."""
    newest = [tier for tier in alignments if EARLIER not in tier.name] or alignments
    words = [tier for tier in newest if tier.unit == "word"] or newest
    # A plain `words` beside `Ana - words` comes from decoding the same speech again, undivided.
    return [tier for tier in words if speaker_of(tier.name)] or words


def _phrases(tier: Tier) -> Tier:
    """Join aligned words into phrases, each with a little of the silence on either side."""
    words = [word for word in tier.intervals if word.text.strip() not in _PAUSE_LABELS]
    if not words:
        return replace(tier, intervals=[])
    pauses = [following.start - word.end for word, following in pairwise(words)]
    cuts = [n for n, pause in enumerate(pauses, 1) if pause >= _PHRASE_PAUSE]
    tier_end = max(interval.end for interval in (*tier.intervals, *tier.blanks))
    # Neighbouring phrases share the pause between them, so that they never overlap.
    room = [words[0].start, *(pause / 2 for pause in pauses), tier_end - words[-1].end]
    margins = [min(max(seconds, 0), _PHRASE_PAUSE / 2) for seconds in room]
    phrases = []
    for run in pairwise([0, *cuts, len(words)]):
        for first, stop in _short_runs(words, pauses, *run):
            start = round(words[first].start - margins[first], 6)
            end = round(words[stop - 1].end + margins[stop], 6)
            phrases.append(Interval(start, end, " ".join(word.text for word in words[first:stop])))
    return replace(tier, intervals=phrases)


def _short_runs(
    words: list[Interval], pauses: list[float], first: int, stop: int
) -> Iterator[tuple[int, int]]:
    """Cut `words[first:stop]` at the longest pause near its middle until each run is short."""
    if stop - first < 4 or words[stop - 1].end - words[first].start <= _LONGEST_PHRASE:
        yield first, stop
        return
    quarter = (stop - first) // 4
    cut = max(range(first + quarter, stop - quarter), key=lambda n: pauses[n - 1])
    yield from _short_runs(words, pauses, first, cut)
    yield from _short_runs(words, pauses, cut, stop)
