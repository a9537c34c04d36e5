"""The one tokeniser, which matches transcripts and language models to a vocabulary.

A *token* is what was typed between spaces, and a *word* is what a lexicon lists. A token is looked
up whole before anything is removed from it, so the vocabulary decides what is a letter. Failing
that, it is cut ever more finely: at bracketed notes, at punctuation and between the characters of
scripts that have no spaces, at hyphens, and lastly at apostrophes and dots.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sonorant.data.characters import composed, folded, shape_of

__all__ = [
    "MARKERS",
    "SENTENCE_END",
    "SENTENCE_START",
    "UNKNOWN",
    "TypedWord",
    "Vocabulary",
    "as_id",
    "composed",
    "folded",
    "is_note",
]

UNKNOWN = "<unk>"
SENTENCE_START, SENTENCE_END = "<s>", "</s>"
# These stand for no sound. The last two enclose speech to a third party in LDC's transcripts.
MARKERS = frozenset({SENTENCE_START, SENTENCE_END, "<sil>", "<b_aside>", "<e_aside>"})

_BRACKETS = dict(zip("([{（［｛【〔", ")]}）］｝】〕", strict=True))
_LONGEST_NOTE = 80  # characters; brackets that lie further apart are taken for punctuation
_MOST_EDGE_MARKS = 3  # that a listed word may have at each end, as in `'em` or `u.s.`
# These open no note: the mouth of `:(` or `;-[`, and `(:` and `<3`.
_EMOTICON = r"(?:(?<=[:;=])|(?<=[:;=]['-]))[(\[{]+[.,!?]*(?: |$)|\(-?[:;](?: |$)|<3+(?![\w>])"
# Closing tags, and the formatting of HTML and of subtitles, stand for no sound.
_MARKUP = re.compile(
    r"</.*>|<(?:[biup]|em|strong|br ?/?|(?:font|span|[cv])[ .].*|[\d:.]{9,12})>|\{\\.*\}", re.I
)


def _note_pattern(length: str) -> str:
    """Match text in brackets, a tag such as `<cough>` but not `<<a quote>>`, or `++SPHINX++`."""
    bracketed = []
    for left, right in _BRACKETS.items():
        plain = rf"[^\{left}\{right}]"
        inner = rf"\{left}{plain}{length}\{right}"
        # A note may hold others, but doubled brackets add nothing to the inner pair.
        bracketed.append(rf"\{left}(?!{inner}\{right})(?:{plain}|{inner}){length}\{right}")
    notes = "|".join([*bracketed, rf"(?<!<)<(?! )[^<>]{length}(?<! )>", r"\+\+\w+\+\+"])
    return f"(?!{_EMOTICON})(?:{notes})"


_NOTE = re.compile(_note_pattern("+"))
_TOKEN_WITH_NOTES = re.compile(f"(?:{_note_pattern(f'{{1,{_LONGEST_NOTE}}}')}|[^ ])+")
_OPENING_BRACKET = re.compile("[<" + "".join(rf"\{left}" for left in _BRACKETS) + "]")

# These match shapes; see `characters`. A number keeps its signs and inner marks, as in `$5.50`.
_RUN = r"(?:\$(?=9))?[a9](?:[a9m]|(?<=9)[-':!](?=9)|(?<=[a9])\$(?=9)|(?<=9)[%$])*"
_RUNS = re.compile(_RUN)
_INNER_MARK = r":'|i*[':]i*|i[im]*"
_HYPHEN_PARTS = re.compile(rf"{_RUN}(?:(?:{_INNER_MARK}){_RUN}|i+m+)*")
_COMPOUNDS = re.compile(rf"c(?:i*m)*|{_RUN}(?:(?:i*-i*|{_INNER_MARK}){_RUN}|i+m+)*|\$")
_NUMBER_PREFIX = re.compile(r"(?<![\w.+−-])(?:[-−+#]\.?|\.)$")


class TypedWord(NamedTuple):
    """A `word` of a transcript, the characters that were `typed` for it, and where they were.

    `token` is the index of the token in which it starts. That token also has the punctuation
    around it, such as the dot of an unlisted `Dr.`, and any other words that were joined to it.
    """

    word: str
    typed: str
    token: int


class _Span(NamedTuple):
    """Characters `start` to `end` of a token, and the word that they spell, if that is known."""

    start: int
    end: int
    word: str | None = None


class Vocabulary:
    """Finds the listed words in typed text, changing the text no more than is needed to match.

    A listed word with `_` in it, such as `new_york`, also matches its parts in a row. `letters`
    are strings that count as letters in unlisted words, whatever their case or category.
    """

    def __init__(self, words: Iterable[str], letters: Iterable[str] = ()) -> None:
        self._listed = dict.fromkeys(words)
        self._cache: dict[str, tuple[str, ...]] = {}
        unusual = sorted(filter(_is_unusual, letters), key=len, reverse=True)
        self._letters = f"({'|'.join(map(re.escape, unusual))})" if unusual else None

    def match(self, token: str) -> str | None:
        """Return the listed word that a token spells, if it spells exactly one."""
        if word := self._lookup(token):
            return word
        words = [span.word for span in self._spans(composed(token))]
        return words[0] if len(words) == 1 and words[0] in self._listed else None

    def tokenise(self, tokens: Iterable[str]) -> tuple[str, ...]:
        """Return the words of a transcript. Tokenising those again changes nothing.

        Unlisted words lose their case and outer punctuation. A bracketed note is one word.
        """
        tokens = tuple(tokens)
        if self._phrases or _OPENING_BRACKET.search("".join(tokens)):
            return tuple(typed.word for typed in self.typed_words(tokens))
        cached = self._cache.get
        return tuple([word for token in tokens for word in cached(token) or self._words(token)])

    def typed_words(self, tokens: Iterable[str]) -> list[TypedWord]:
        """Return the words that `tokenise` does, each with the text that it came from."""
        words = []
        index = 0
        for token in map(composed, self._with_whole_notes(tuple(tokens))):
            for start, end, word in self._spans(token):
                if word and folded(word) not in MARKERS:
                    place = index + token.count(" ", 0, start)
                    words.append(TypedWord(word, token[start:end], place))
            index += 1 + token.count(" ")
        return list(self._with_phrases(words)) if self._phrases else words

    def _words(self, token: str) -> tuple[str, ...]:
        """Return the words of a token that has no brackets, and remember them."""
        self._cache[token] = tuple(span.word for span in self._spans(composed(token)) if span.word)
        return self._cache[token]

    def _with_whole_notes(self, tokens: Sequence[str]) -> Iterator[str]:
        """Yield the tokens, joining those of a note such as `(long pause)`."""
        for group in _TOKEN_WITH_NOTES.findall(" ".join(tokens)):
            parts = group.split(" ")
            # Some transliterations use brackets as letters.
            if len(parts) > 1 and _OPENING_BRACKET.search(self.match(parts[0]) or ""):
                yield from parts
            else:
                yield group

    def _spans(self, token: str) -> list[_Span]:
        """Return the words of one token."""
        if word := self._lookup(token):
            return [_Span(0, len(token), word)]
        if token.isascii() and token.isalpha() and not self._letters:
            return [_Span(0, len(token), token.lower())]
        shape = self._shape(token)
        spans = []
        start = 0
        for note in _NOTE.finditer(token):
            if shape[note.start()] == "a":
                continue  # The letter table has this bracket.
            spans += self._spoken_spans(token, shape, start, note.start())
            spelling = _note_spelling(note[0])
            word = self._lookup(note[0]) or self._lookup(spelling)
            if word or not _MARKUP.fullmatch(note[0]):
                spans.append(_Span(*note.span(), word or spelling))
            start = note.end()
        return spans + self._spoken_spans(token, shape, start, len(token))

    def _spoken_spans(self, token: str, shape: str, start: int, end: int) -> list[_Span]:
        """Return the words in a stretch of a token that has no notes."""
        spans = []
        for compound in self._segmented(token, _COMPOUNDS.finditer(shape, start, end), start, end):
            spans += [compound] if compound.word else self._split(token, shape, compound)
        return [span if span.word else self._unlisted(token, span) for span in spans]

    def _split(self, token: str, shape: str, compound: _Span) -> list[_Span]:
        """Cut an unlisted compound into parts, if that finds a listed word."""
        spans = []
        bounds = compound.start, compound.end
        for part in self._segmented(token, _HYPHEN_PARTS.finditer(shape, *bounds), *bounds):
            if part.word:
                spans.append(part)
                continue
            inner = part.start, part.end
            runs = self._segmented(token, _RUNS.finditer(shape, *inner), *inner)
            # `l'eau` may be `l'` and `eau`, but `don't` is not `don` and `t`.
            apostrophes = sum(shape.count("'", run.start, run.end) for run in runs)
            is_whole = all(run.word for run in runs) and apostrophes >= shape.count("'", *inner)
            spans += runs if is_whole else [part]
        return spans if any(span.word for span in spans) else [compound]

    def _segmented(
        self, token: str, matches: Iterable[re.Match[str]], start: int, end: int
    ) -> list[_Span]:
        """Group units into listed words, leaving as few out as possible, in the fewest words.

        This is the shortest path through the lattice of all listed words in the stretch.
        """
        units = [_Span(_signed_start(token, unit.start(), start), unit.end()) for unit in matches]
        if not self._listed:
            return units
        limits_before = [start, *(unit.end for unit in units)]
        limits_after = [*(unit.start for unit in units[1:]), end]
        costs = [(0, 0)]  # the unlisted characters and the words, up to each unit
        last_words: list[tuple[int, _Span]] = []  # the first unit and the span of the last word
        for last, unit in enumerate(units):
            best_cost = (costs[last][0] + unit.end - unit.start, costs[last][1] + 1)
            best = (last, unit)
            for first in range(last, -1, -1):
                core = _Span(units[first].start, unit.end)
                if first < last and not self._may_be_listed(token, core, units[first].end):
                    break
                cost = (costs[first][0], costs[first][1] + 1)
                if cost < best_cost and (
                    span := self._with_edges(token, core, limits_before[first], limits_after[last])
                ):
                    best_cost, best = cost, (first, span)
            costs.append(best_cost)
            last_words.append(best)
        spans = []
        remaining = len(units)
        while remaining:
            remaining, span = last_words[remaining - 1]
            spans.append(span)
        return spans[::-1]

    def _may_be_listed(self, token: str, core: _Span, joint: int) -> bool:
        """Rule out most rows of units quickly, by their length or the pair around a `joint`."""
        if core.end - core.start > self._longest:
            return False
        pair = token[joint - 1 : joint + 1]
        return shape_of(pair) not in ("cc", "mc") or bool(
            {pair, folded(pair)} & self._character_pairs
        )

    def _with_edges(self, token: str, core: _Span, lowest: int, highest: int) -> _Span | None:
        """Look `core` up with as many of the marks around it as a listed word has."""
        for start in range(max(lowest, core.start - _MOST_EDGE_MARKS), core.start + 1):
            for end in range(min(highest, core.end + _MOST_EDGE_MARKS), core.end - 1, -1):
                if word := self._lookup(token[start:end]):
                    return _Span(start, end, word)
        return None

    def _lookup(self, text: str) -> str | None:
        """Return the listed word that differs from `text` in letter case at most."""
        if text in self._listed:
            return text
        if not self._listed:
            return None
        lower = folded(text)
        word = self._by_lower_case.get(lower)
        if self._is_turkic:
            word = self._by_lower_case.get(folded(text, turkic=True), word)
        # Capitals hide the differences between `ß` and `ss`, and between `ı` and `i`.
        if not word and lower.upper() in self._listed:
            return lower.upper()
        # The letter `ʼ` and the apostrophe are typed for each other.
        swapped = lower.replace("ʼ", "'") if "ʼ" in lower else lower.replace("'", "ʼ")
        return word or self._by_upper_case.get(text) or self._by_lower_case.get(swapped)

    def _shape(self, token: str) -> str:
        if not self._letters:
            return shape_of(token)
        pieces = re.split(self._letters, token, flags=re.IGNORECASE)
        shapes = list(map(shape_of, pieces))
        shapes[1::2] = [
            "c".ljust(len(shape), "m") if shape[0] == "c" else "a" * len(shape)
            for shape in shapes[1::2]
        ]
        return "".join(shapes)

    def _unlisted(self, token: str, span: _Span) -> _Span:
        text = token[span.start : span.end]
        pieces = re.split(self._letters, text) if self._letters else [text]
        pieces[::2] = [folded(piece, self._is_turkic) for piece in pieces[::2]]
        return span._replace(word="".join(pieces))

    def _with_phrases(self, words: list[TypedWord]) -> Iterator[TypedWord]:
        """Join each longest row of words that is listed as one."""
        keys = tuple(folded(typed.word) for typed in words)
        start = 0
        while start < len(words):
            phrases = self._phrases.get(keys[start], {})
            lengths = range(min(self._longest, len(words) - start), 1, -1) if phrases else ()
            length = next((n for n in lengths if keys[start : start + n] in phrases), 1)
            row = words[start : start + length]
            word = phrases.get(keys[start : start + length], row[0].word)
            yield TypedWord(word, " ".join(part.typed for part in row), row[0].token)
            start += length

    @cached_property
    def _phrases(self) -> dict[str, dict[tuple[str, ...], str]]:
        """The listed words of several parts, by their first part and then by all of them."""
        phrases: dict[str, dict[tuple[str, ...], str]] = {}
        for word in self._listed:
            if ("_" in word or "\xa0" in word) and not is_note(word):
                parts = word.replace("_", " ").split()
                key = tuple(folded(span.word or "") for part in parts for span in self._spans(part))
                if len(key) > 1:
                    phrases.setdefault(key[0], {}).setdefault(key, word)
        return phrases

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        hyphenated = {folded(word).replace("_", "-"): word for word in self._listed if "_" in word}
        return hyphenated | {folded(word): word for word in reversed(self._listed)}

    @cached_property
    def _by_upper_case(self) -> dict[str, str]:
        return {word.upper(): word for word in reversed(self._listed) if not word.isascii()}

    @cached_property
    def _is_turkic(self) -> bool:
        """Whether the dotless `ı` is too common here to come from a few foreign names."""
        return sum("ı" in word for word in self._listed) > len(self._listed) / 50

    @cached_property
    def _character_pairs(self) -> set[str]:
        words = (word for word in (*self._listed, *self._by_lower_case) if not word.isascii())
        return {word[n : n + 2] for word in words for n in range(len(word) - 1)}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._listed), default=0)


def is_note(word: str) -> bool:
    """Whether a word is a bracketed note such as `(pause)`, which stands for noise."""
    return bool(_NOTE.fullmatch(word))


def as_id(name: str) -> str:
    """Return a name without spaces. Bytes of a file's name that are not UTF-8 become escapes."""
    return "_".join(composed(name).encode(errors="backslashreplace").decode().split())


def _note_spelling(note: str) -> str:
    return note[0] + ("_".join(folded(note[1:-1]).split()) or "_") + note[-1]


def _signed_start(token: str, start: int, lowest: int) -> int:
    """Return where a unit starts, counting the sign or point of a number such as `-5` or `.5`."""
    prefix = token[start].isdigit() and _NUMBER_PREFIX.search(token, max(lowest, start - 2), start)
    return prefix.start() if prefix else start


def _is_unusual(letters: str) -> bool:
    """Whether tokenising would change or cut a string, were it not declared to be letters."""
    return letters != folded(letters) or not re.fullmatch("[am]+|cm*", shape_of(letters))
