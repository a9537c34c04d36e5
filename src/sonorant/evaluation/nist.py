"""NIST's conventions for scoring: alternatives, optional words, mapping rules and word times."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonorant.data.corpus import Utterance
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError, listing
from sonorant.evaluation import edits
from sonorant.evaluation.wer import Errors, count_errors, scored_words
from sonorant.formats.ctm import TimedWord, timed_words
from sonorant.formats.glm import GlobalMap
from sonorant.formats.stm import Segment, side_of

_TAGS = re.compile(r"(?<!\\);.*")
_INNER_HYPHEN = re.compile(r"(?<=[^( ])-(?=[^) ])")
_BRACKETED = re.compile(r"\(([^()]*)\)")
_NULL = "@"


@dataclass(frozen=True)
class Rules:
    """With `lenient`, a word in parentheses may be left out and a fragment matches a whole word.

    A `glm` rewrites both texts first, and splits words at hyphens, as NIST's hubscr does. With
    `characters`, those are counted in place of words.
    """

    lenient: bool = False
    glm: GlobalMap | None = None
    characters: bool = False

    def mapped(self, text: str, form: str, role: str) -> str:
        """Rewrite a text from a file of `form` (trn, stm or ctm) in the `role` of ref or hyp."""
        if not self.glm:
            return text
        spaced = f" {text.upper()} ".replace("(", "( ").replace(")", " )")
        split = _INNER_HYPHEN.sub(" ", self.glm.applied(spaced, form, role))
        return _BRACKETED.sub(lambda found: " ".join(f"({w})" for w in found[1].split()), split)

    def errors(self, said: str, heard: str) -> Errors:
        """Count the errors between two mapped texts."""
        texts = self._parsed(said, None), self._parsed(heard, "")
        moves, rows, columns = edits.cheapest_edits(*texts, self.lenient).T
        gaps = np.where(
            moves == edits.INSERTION, np.take(texts[1].gaps, columns), np.take(texts[0].gaps, rows)
        )
        unpaired = moves >= edits.DELETION
        moves[unpaired & (gaps == edits.OPTIONAL_GAP)] = edits.CORRECT
        counts = np.bincount(moves[~unpaired | (gaps != edits.NULL_GAP)], minlength=4).tolist()
        return Errors(sum(counts[:3]), *counts[1:])

    def _parsed(self, text: str, null: str | None) -> edits.Text:
        """Read `{ a / b c / @ }` as alternatives, which may nest. `@` is no word."""
        graph, last, opened = edits.Text(), 0, list[list[int]]()  # each: its start, then its ends
        for token in _tokens(text):
            if token == "{":
                opened.append([last])
            elif token in "/}" and opened:
                start, *ends = opened[-1]
                last = graph.add(null, last, edits.NULL_GAP) if last == start else last
                last = graph.add(None, ends[0], second=last) if ends else last
                opened[-1][1:], last = [last], start if token == "/" else last
                del opened[len(opened) - (token == "}") :]
            elif token == _NULL:
                last = graph.add(null, last, edits.NULL_GAP)
            elif word := _scored(token):
                optional = self.lenient and _BRACKETED.fullmatch(word)
                bare, gap = (word[1:-1], edits.OPTIONAL_GAP) if optional else (word, edits.GAP)
                for unit in bare if self.characters else [bare]:
                    last = graph.add(unit, last, gap)
        if opened:
            raise SonorantError(f"'{text.strip()[:60]}' has a {{ without a }}. Close or remove it.")
        return graph


def _tokens(text: str) -> Iterator[str]:
    depth = 0
    for token in text.replace("{", " { ").replace("}", " } ").split():
        depth += (token == "{") - (token == "}")
        yield from token.replace("/", " / ").split() if depth > 0 else [token]


@lru_cache(1 << 16)
def _scored(token: str) -> str:
    token = _TAGS.sub("", token).replace("\\;", ";")
    word = "".join(scored_words([token]))
    return f"({word})" if word and _BRACKETED.fullmatch(token) else word


def segment_errors(
    segments: Sequence[Segment], words: Iterable[TimedWord], rules: Rules
) -> Iterator[tuple[Segment, Errors]]:
    """Score each segment against the words whose middles come after the last and before its end."""
    said, heard = defaultdict(list), defaultdict[tuple[str, str], list[tuple[float, str]]](list)
    for segment in sorted(segments, key=lambda segment: segment.start):
        said[side_of(segment.recording, segment.channel)].append(segment)
    for word in sorted(words, key=lambda word: word.start):
        heard[side_of(word.recording, word.channel)] += _middles(word, rules)
    if extra := sorted(heard.keys() - said.keys()):
        raise SonorantError(
            f"The reference lacks these recordings and channels: {listing(map(' '.join, extra))}. "
            "Give the reference first, and check that both use the same names."
        )
    for side, own in said.items():
        waiting = heard[side][::-1]
        for segment in own:
            taken = []
            while waiting and (segment is own[-1] or waiting[-1][0] < segment.end):
                taken.append(waiting.pop()[1])
            if not segment.ignored:
                text = rules.mapped(segment.text, "stm", "ref")
                yield segment, rules.errors(text, " ".join(taken))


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

    def spoken(self, words: Iterable[str]) -> tuple[str, ...]:
        return tuple(word for word in words if word not in self.unscored)

    def timed(self, results: Iterable[tuple[Utterance, Transcript]]) -> list[TimedWord]:
        return [word for word in timed_words(results) if word.text not in self.unscored]

    def errors(
        self, utterances: Sequence[Utterance], transcripts: Mapping[str, Transcript]
    ) -> list[Errors]:
        """Return each utterance's errors. A segment's go to the nearest one on its channel."""
        if not self.segments:
            heard = (transcripts[u.id].words if u.id in transcripts else () for u in utterances)
            pairs = zip(utterances, heard, strict=True)
            return [count_errors(self.spoken(u.words or ()), self.spoken(h)) for u, h in pairs]
        totals, sides = [Errors()] * len(utterances), defaultdict(list)
        for n, utterance in enumerate(utterances):
            sides[side_of(utterance.source, utterance.channel_name)].append(n)
        words = self.timed((u, transcripts[u.id]) for u in utterances if u.id in transcripts)
        for segment, errors in segment_errors(self.segments, words, self.rules):
            near = sides[side_of(segment.recording, segment.channel)] or [0]
            totals[min(near, key=lambda n: abs(utterances[n].start - segment.start))] += errors
        return totals
