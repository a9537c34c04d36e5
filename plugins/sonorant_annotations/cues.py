"""Groups words into the cues of subtitles, by the usual rules of broadcasters.

A cue never runs across a sentence's end, a long pause or a change of speaker. What is still too
long for two lines, or to be on the screen, is halved at the best comma or pause near its middle.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from sonorant.options import option
from sonorant_annotations.spoken_words import SpokenWord

_CLOSERS = r"""[\s"'”“’»›)\]」』）]*$"""
_SENTENCE_END = re.compile(rf"[.?!…。？！؟।۔።]{_CLOSERS}")
_CLAUSE_END = re.compile(rf"[,;:–—、，；：،]{_CLOSERS}")
_TITLES = "dr|mrs?|ms|messrs|prof|st|vs|mt|capt|col|gen|gov|hon|lt|maj|rep|rev|sen|sgt|cf|mme|sra"
_ABBREVIATION = re.compile(rf"\W*(?:(?i:{_TITLES})|[A-HJ-Z]|(?:\w\.)+\w)\. $")
# These may end a sentence, but not before a number.
_BEFORE_NUMBER = re.compile(
    r"\W*(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs?|fri|sat|sun"
    r"|nos?|nr|pp?|vols?|figs?|ch|chap|sec|art|apt|rm|ext|tel|approx|ca?|est|min|max)\. $",
    re.IGNORECASE,
)
_COMMA_SECONDS = 0.5  # A comma is as good a place to break as a pause of this length.


class Cue(NamedTuple):
    start: float
    end: float
    speaker: str
    lines: list[str]


@dataclass(frozen=True)
class CueLayout:
    """The options of subtitles."""

    line_length: int = option(42, "most characters in each of a cue's two lines", least=10)
    longest: float = option(7.0, "most seconds of speech in a cue", above=0)
    shortest: float = option(1.0, "a cue stays this many seconds, if the next leaves room", least=0)
    pause: float = option(0.8, "a pause of this many seconds ends a cue", above=0)

    def cues(
        self, speakers: Sequence[tuple[str, list[SpokenWord]]], seconds: float, labelled: bool
    ) -> list[Cue]:
        """Return the cues of a recording of `seconds`. `labelled` ones start turns with names."""
        runs = [
            (name if len(speakers) > 1 else "", run)
            for name, words in speakers
            for run in self._sentences(sorted(words, key=lambda word: word.start))
        ]
        cues = list[Cue]()
        for name, run in sorted(runs, key=lambda pair: pair[1][0].start):
            if labelled and name and (not cues or cues[-1].speaker != name):
                run[0] = run[0]._replace(typed=f"{name}: {run[0].typed}")
            cues += [Cue(p[0].start, p[-1].end, name, self._lines(p)) for p in self._parts(run)]
        cues.sort()
        limits = [*(cue.start for cue in cues[1:]), seconds]
        return [
            cue._replace(end=max(cue.end, min(cue.start + self.shortest, limit)))
            for cue, limit in zip(cues, limits, strict=False)
        ]

    def _sentences(self, words: list[SpokenWord]) -> Iterator[list[SpokenWord]]:
        first = 0
        # Where sentences start with capitals, a dot before a small letter ends an abbreviation.
        openers = [b.word for a, b in pairwise(words) if _ends_sentence(a, b, has_capitals=False)]
        openers += [word.word for word in words[:1]]
        has_capitals = any(opener[0].isupper() for opener in openers)
        for n, (word, following) in enumerate(pairwise(words), 1):
            is_pause = following.start - word.end >= self.pause
            is_new_turn = word.turn != following.turn
            if is_pause or is_new_turn or _ends_sentence(word, following, has_capitals):
                yield words[first:n]
                first = n
        if words:
            yield words[first:]

    def _parts(self, words: list[SpokenWord]) -> Iterator[list[SpokenWord]]:
        is_brief = words[-1].end - words[0].start <= self.longest
        if len(words) == 1 or (
            is_brief and max(map(_width, self._lines(words))) <= self.line_length
        ):
            yield words
            return
        margin = max(len(words) // 4, 1)
        cut = max(range(margin, len(words) - margin + 1), key=lambda n: _break_score(words, n))
        yield from self._parts(words[:cut])
        yield from self._parts(words[cut:])

    def _lines(self, words: list[SpokenWord]) -> list[str]:
        """Return one line if it fits, or else two of about the same length."""
        texts = [word.typed for word in words]
        widths = list(accumulate(map(_width, texts)))
        if len(words) == 1 or _width("".join(texts).strip()) <= self.line_length:
            return [_joined(texts)]
        cut = min(range(1, len(words)), key=lambda n: abs(2 * widths[n - 1] - widths[-1]))
        return [_joined(texts[:cut]), _joined(texts[cut:])]


def _ends_sentence(word: SpokenWord, following: SpokenWord, has_capitals: bool) -> bool:
    if not _SENTENCE_END.search(word.typed[-20:]) or _is_bound(word, following):
        return False
    has_final_dot = has_capitals and word.typed.endswith(". ")
    return not (following.word[0].islower() and (has_final_dot or ".." in word.typed))


def _is_bound(word: SpokenWord, following: SpokenWord) -> bool:
    """Whether an abbreviation belongs with the next word, as in `Dr. Ng` and `Aug. 15th`."""
    is_number = any(map(str.isdigit, following.word[:2]))
    return bool(_ABBREVIATION.match(word.typed) or (is_number and _BEFORE_NUMBER.match(word.typed)))


def _break_score(words: list[SpokenWord], n: int) -> float:
    """Return how good a break before word `n` is, as the seconds of an equally good pause."""
    before = words[n - 1]
    score = words[n].start - before.end - abs(n / len(words) - 0.5) / 2
    if _CLAUSE_END.search(before.typed[-20:]):
        return score + _COMMA_SECONDS
    is_joined = not before.typed.endswith(" ") or _is_bound(before, words[n])
    return score - _COMMA_SECONDS if is_joined else score


def _joined(texts: Sequence[str]) -> str:
    return " ".join("".join(texts).split())


def _width(text: str) -> int:
    """A Chinese character is as wide as two letters, and an accent takes no room."""
    letters = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in letters)
