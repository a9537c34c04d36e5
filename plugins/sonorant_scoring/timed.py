"""Scores words that have times, against segments or other timed words, as sclite does."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sonorant.data import Array
from sonorant.data.corpus import ScoringConventions, Utterance
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError, listing
from sonorant.evaluation.wer import Errors, count_errors
from sonorant.formats.nist.ctm import TimedWord, timed_words
from sonorant.formats.nist.stm import Segment, read_stm, side_of
from sonorant_scoring.glm import read_glm
from sonorant_scoring.rules import Rules

Side = tuple[str, str]
Words = list[TimedWord]
_LONGEST_CHUNK = 2000
_CHUNK = 50  # sclite aligns about this many timed words at once


def segment_errors(
    segments: Sequence[Segment], words: Iterable[TimedWord], rules: Rules
) -> Iterator[tuple[Segment, Errors]]:
    """Score each segment against the words whose middles come after the last and before its end."""
    references = defaultdict(list)
    for segment in sorted(segments, key=lambda segment: segment.start):
        references[side_of(segment.recording, segment.channel)].append(segment)
    hypotheses = _by_side(words)
    _require_sides(references.keys(), hypotheses.keys())
    for side, side_segments in references.items():
        waiting = deque(part for word in hypotheses[side] for part in _middles(word, rules))
        for segment in side_segments:
            taken = []
            while waiting and (segment is side_segments[-1] or waiting[0][0] < segment.end):
                taken.append(waiting.popleft()[1])
            if not segment.ignored:
                text = rules.mapped(segment.text, "stm", "ref")
                yield segment, rules.errors(text, " ".join(taken))


def side_errors(
    reference: Iterable[TimedWord], hypothesis: Iterable[TimedWord], rules: Rules
) -> Iterator[tuple[str, Errors]]:
    """Yield the name of a recording's channel, and the errors, for each stretch between pauses."""
    references, hypotheses = _by_side(reference), _by_side(hypothesis)
    _require_sides(references.keys(), hypotheses.keys())
    for side, side_words in references.items():
        for chunk in _chunks(side_words, hypotheses[side]):
            first, second = (" ".join(word.text for word in words) for words in chunk)
            mapped = rules.mapped(first, "ctm", "ref"), rules.mapped(second, "ctm", "hyp")
            yield "-".join(side), rules.errors(*mapped)


def _chunks(reference: Words, hypothesis: Words) -> Iterator[tuple[Words, Words]]:
    """Cut both lists at a chunk's last shared pause that follows overlapping words, repeatedly."""
    size = _CHUNK
    while (
        reference
        and hypothesis
        and max(len(reference), len(hypothesis)) > size
        and size < _LONGEST_CHUNK
    ):
        first, second = _edges(reference, size), _edges(hypothesis, size)
        shared = _overlap(first[:, :2], second[:, :2]) > 1e-6
        shared &= _overlap(first[:, 1:], second[:, 1:]) >= 0
        if not shared[1:, 1:].any():
            size *= 2
            continue
        rows, columns = np.argwhere(shared[1:, 1:])[-1] + 2
        yield reference[:rows], hypothesis[:columns]
        reference, hypothesis = reference[rows:], hypothesis[columns:]
        size = _CHUNK
    yield reference, hypothesis


def _edges(words: Words, size: int) -> Array:
    """Return (N, 3) times of the words in `size` lines: start, end, and the next word's start."""
    lines = np.array([len(word.text.split()) for word in words[: size + 1]])
    count = np.searchsorted(lines.cumsum(), size + 1, "right")
    starts = [*(word.start for word in words[: count + 1]), np.inf]
    ends = [word.start + word.length for word in words[:count]]
    nexts = np.where(lines[:count] > 1, -np.inf, starts[1 : count + 1])  # none after alternatives
    return np.column_stack([starts[:count], ends, nexts])


def _overlap(first: Array, second: Array) -> Array:
    """Return (N, M) seconds, negative for a gap, given (N, 2) and (M, 2) starts and ends."""
    latest = np.maximum.outer(first[:, 0], second[:, 0])
    return np.minimum.outer(first[:, 1], second[:, 1]) - latest


def _by_side(words: Iterable[TimedWord]) -> defaultdict[Side, Words]:
    sides = defaultdict(list)
    for word in words:
        sides[side_of(word.recording, word.channel)].append(word)
    for words_of_side in sides.values():  # sclite keeps the file's order of words that overlap
        if any(after.start + after.length < word.start for word, after in pairwise(words_of_side)):
            words_of_side.sort(key=lambda word: word.start)
    return sides


def _require_sides(reference: Set[Side], hypothesis: Set[Side]) -> None:
    if extra := sorted(hypothesis - reference):
        raise SonorantError(
            f"The reference lacks these recordings and channels: {listing(map(' '.join, extra))}. "
            "Give the reference first, and check that both use the same names."
        )


def _middles(word: TimedWord, rules: Rules) -> list[tuple[float, str]]:
    """Return the middle and text of each word that `word` is mapped to. They share its time."""
    text = rules.mapped(word.text, "ctm", "hyp")
    if "{" in text:  # alternatives stay together, at the latest of their middles
        longest = max(len(choice.strip("{} ").split()) for choice in text.split("/"))
        return [(word.start + word.length * (1 - 0.5 / max(longest, 1)), text)]
    parts = text.split()
    return [(word.start + word.length * (n + 0.5) / len(parts), p) for n, p in enumerate(parts)]


@dataclass(frozen=True)
class Scoring:
    """How a corpus is scored: without its `unscored` words, and by time if it has `segments`."""

    unscored: frozenset[str] = frozenset()
    segments: Sequence[Segment] = ()
    rules: Rules = Rules()

    @classmethod
    def of(cls, conventions: ScoringConventions) -> "Scoring":
        """Read the files that a corpus names."""
        if not conventions.stm:
            return cls(conventions.unscored)
        rules = Rules(lenient=True, glm=read_glm(conventions.glm) if conventions.glm else None)
        return cls(conventions.unscored, read_stm(conventions.stm), rules)

    def spoken(self, words: Iterable[str]) -> tuple[str, ...]:
        return tuple(word for word in words if word not in self.unscored)

    def timed(self, results: Iterable[tuple[Utterance, Transcript]]) -> list[TimedWord]:
        return [word for word in timed_words(results) if word.text not in self.unscored]

    def errors(
        self, utterances: Sequence[Utterance], transcripts: Mapping[str, Transcript]
    ) -> list[Errors]:
        """Return each utterance's errors. A segment's go to the nearest one on its channel."""
        if not self.segments:
            decoded = (transcripts[u.id].words if u.id in transcripts else () for u in utterances)
            pairs = zip(utterances, decoded, strict=True)
            return [count_errors(self.spoken(u.words or ()), self.spoken(h)) for u, h in pairs]
        totals = [Errors()] * len(utterances)
        sides = defaultdict(list)
        for n, utterance in enumerate(utterances):
            sides[side_of(utterance.source, utterance.channel_name)].append(n)
        words = self.timed((u, transcripts[u.id]) for u in utterances if u.id in transcripts)
        for segment, errors in segment_errors(self.segments, words, self.rules):
            near = sides[side_of(segment.recording, segment.channel)] or [0]
            totals[min(near, key=lambda n: abs(utterances[n].start - segment.start))] += errors
        return totals
