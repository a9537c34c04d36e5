"""NIST's conventions for scoring: alternatives, optional words and mapping rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonorant.data.words import Vocabulary
from sonorant.errors import SonorantError
from sonorant.evaluation import edits
from sonorant.evaluation.wer import Errors, scored_units
from sonorant_scoring.glm import GlobalMap

_TAGS = re.compile(r"(?<!\\);.*")
_INNER_HYPHEN = re.compile(r"(?<=[^( ])-(?=[^) ])")
_BRACKETED = re.compile(r"\(([^()]*)\)")
# The references of eval2000 double some opening parentheses by mistake.
_OPTIONAL = re.compile(r"\(+([^()]*)\)+[.,?!]*")
# These marks tell words apart for sclite: those of `th-`, `-ing`, `%hesitation` and `dogs'`.
_MARKED = re.compile(r"([-%]?)\w(?:.*\w)?(-|(?<=[sS])'|)")
_NOTE = re.compile(r"(?<!\S)\[[^][]*\]")
_ESCAPED_SEMICOLON = "\ue000"  # a private character, which the tokeniser takes for a letter
_NULL = "@"
_NO_WORDS = Vocabulary(())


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
            return _each_optional(text) if self.lenient else text
        upper = re.sub(r"\(+", "(", re.sub(r"\)+", ")", text.upper()))
        spaced = f" {upper} ".replace("(", "( ").replace(")", " )")
        return _each_optional(_INNER_HYPHEN.sub(" ", self.glm.applied(spaced, form, role)))

    def errors(self, reference: str, hypothesis: str) -> Errors:
        """Count the errors between two mapped texts."""
        # The two nulls differ, so that no `@` is paired with another as a correct word.
        graphs = self._parsed(reference, null=None), self._parsed(hypothesis, null="")
        moves, rows, columns = edits.cheapest_edits(*graphs, self.lenient).T
        deletion_costs = np.take(graphs[0].gaps, rows)
        insertion_costs = np.take(graphs[1].gaps, columns)
        gaps = np.where(moves == edits.INSERTION, insertion_costs, deletion_costs)
        unpaired = moves >= edits.DELETION
        moves[unpaired & (gaps == edits.OPTIONAL_GAP)] = edits.CORRECT
        counts = np.bincount(moves[~unpaired | (gaps != edits.NULL_GAP)], minlength=4).tolist()
        return Errors(sum(counts[:3]), *counts[1:])

    def _parsed(self, text: str, null: str | None) -> edits.WordGraph:
        """Read `{ a / b c / @ }` as alternatives, which may nest. `@` is no word."""
        graph = edits.WordGraph()
        last = 0
        # For each open brace: the row before it, and the row that joins its finished alternatives.
        braces: list[tuple[int, int | None]] = []
        for token in _tokens(text):
            if token == "{":
                braces.append((last, None))
            elif token in ("/", "}") and braces:
                start, joined = braces.pop()
                if last == start:
                    last = graph.add(null, last, edits.NULL_GAP)
                if joined is not None:
                    last = graph.add(None, joined, second=last)
                if token == "/":
                    braces.append((start, last))
                    last = start
            elif token == _NULL:
                last = graph.add(null, last, edits.NULL_GAP)
            else:
                for unit, gap in _units(token, self.lenient, self.characters):
                    last = graph.add(unit, last, gap)
        if braces:
            raise SonorantError(f"'{text.strip()[:60]}' has a {{ without a }}. Close or remove it.")
        return graph


def _each_optional(text: str) -> str:
    """Rewrite `(a b)` as `(a) (b)`."""
    return _BRACKETED.sub(lambda match: " ".join(f"({word})" for word in match[1].split()), text)


def _tokens(text: str) -> Iterator[str]:
    depth = 0
    for token in _NOTE.sub(" ", text).replace("{", " { ").replace("}", " } ").split():
        depth += (token == "{") - (token == "}")
        yield from token.replace("/", " / ").split() if depth > 0 else [token]


@lru_cache(1 << 16)
def _units(token: str, lenient: bool, characters: bool) -> list[tuple[str, float]]:
    """Return the words or characters of a token, each with the cost of leaving it out."""
    token = _TAGS.sub("", token).replace("\\;", _ESCAPED_SEMICOLON)
    optional = _OPTIONAL.fullmatch(token)
    text = optional[1] if optional else token
    words = [unit for word in _NO_WORDS.tokenise([text]) for unit in scored_units(word)]
    if len(words) == 1 and (marked := _MARKED.fullmatch(text)):
        words = [marked[1] + words[0].lstrip("-") + marked[2]]
    if optional and not lenient:
        words = [f"({word})" for word in words]
    gap = edits.OPTIONAL_GAP if optional and lenient else edits.GAP
    return [(unit, gap) for unit in ("".join(words) if characters else words)]
