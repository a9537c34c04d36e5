"""NIST's conventions for scoring: alternatives, optional words and mapping rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonorant.errors import SonorantError
from sonorant.evaluation import edits
from sonorant.evaluation.wer import Errors, scored_words
from sonorant.formats.nist.glm import GlobalMap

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
