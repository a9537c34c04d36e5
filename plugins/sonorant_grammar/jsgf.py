"""Parses the JSpeech Grammar Format (Hunt, W3C Note, 5 June 2000) by recursive descent.

    rule         = ["public"] <name> "=" alternatives ";"
    alternatives = [/weight/] sequence {"|" [/weight/] sequence}
    sequence     = item {item}
    item         = (word | "quoted" | <name> | "(" alternatives ")" | "[" alternatives "]") {* | +}

Comments and tags are dropped as the text is split into symbols.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from sonorant.errors import SonorantError, suggestion
from sonorant_grammar.rules import (
    NULL,
    VOID,
    Chain,
    Choice,
    Expansion,
    Reference,
    Repeat,
    Rules,
    Words,
    leaves,
)

_SYMBOL = re.compile(
    r"""
      (?P<ignored> \s+ | //[^\n]* | /\*.*?\*/ | \{(?:\\.|[^\\}])*\} )
    | (?P<weight> /(?!\*)[^/\n]*/ )
    | (?P<name> <[^<>\s]+> )
    | (?P<quoted> "(?:\\.|[^\\"\n])*" )
    | (?P<mark> [;=|*+()\[\]] )
    | (?P<word> [^\s;=|*+()\[\]<>{}/"]+ )
    | (?P<stray> /\* | . )
    """,
    re.VERBOSE | re.DOTALL,
)
_STRAY = {
    "/*": "this comment never ends. Close it with */",
    "{": "this tag never ends. Close it with }",
    '"': 'this quotation does not end on its line. Close it with "',
    "/": 'a weight is a number between two slashes. Write it as /2/, or quote a word as "a/b"',
    "<": "a rule's name has no spaces, and ends with >. Write it as <name>",
}
_SPECIAL_RULES: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID}
_ITEM_STARTS = ("word", "quoted", "name", "(", "[")


class _Symbol(NamedTuple):
    """The `kind` of a mark, such as a bracket, is the mark itself."""

    kind: str
    text: str
    line: int


def parse_jsgf(text: str, source: str) -> Rules:
    """Return the rules of a grammar. Any of its public rules may be spoken."""
    return _Parser(text, source).rules()


def _symbols(text: str, source: str) -> Iterator[_Symbol]:
    line = 1
    for match in _SYMBOL.finditer(text):
        kind, symbol = str(match.lastgroup), match[0]
        if kind == "stray":
            problem = _STRAY.get(symbol, f"{symbol} closes nothing. Remove it")
            raise SonorantError(f"{source}, line {line}: {problem}.")
        if kind != "ignored":
            yield _Symbol(symbol if kind == "mark" else kind, symbol, line)
        line += symbol.count("\n")
    yield _Symbol("end", "the end of the file", line)


class _Parser:
    def __init__(self, text: str, source: str) -> None:
        self._source, self._symbols = source, _symbols(text, source)
        self._next = self._previous = next(self._symbols)
        self._grammar_name = ""

    def rules(self) -> Rules:
        self._header()
        named: dict[str, Expansion] = {}
        public = []
        while self._next.kind != "end":
            if self._next.text == "import":
                raise self._error("imports are not read. Copy the rules into this file")
            is_public = self._accept("word", "public")
            name = self._new_name(named)
            if is_public:
                public.append(Reference(name, self._place(self._previous)))
            self._expect("=", f"= after <{name}>")
            named[name] = self._alternatives()
            self._expect(";", f"; at the end of <{name}>")
        if not public:
            raise SonorantError(
                f"{self._source} has no public rule, so nothing can be said. "
                "Write `public` before the rule for a whole sentence."
            )
        _check_references(named)
        return Rules(Choice.among(*public), named, self._source)

    def _header(self) -> None:
        """Read `#JSGF V1.0;` and `grammar NAME;`. People often leave either out."""
        if self._next.text.upper().startswith("#JSGF"):
            line = self._next.line
            while self._next.kind == "word" and self._next.line == line:
                self._take()
            self._accept(";", ";")
        if self._accept("word", "grammar"):
            self._grammar_name = self._expect("word", "the grammar's name").text
            self._expect(";", "; after the grammar's name")

    def _new_name(self, named: dict[str, Expansion]) -> str:
        symbol = self._expect("name", "a rule, such as <name> = words;")
        name = symbol.text[1:-1]
        if name in named or name in _SPECIAL_RULES:
            raise self._error(f"{symbol.text} is defined already. Rename this rule", symbol)
        return name

    def _alternatives(self) -> Expansion:
        is_weighted = self._next.kind == "weight"
        parts: list[Expansion] = []
        weights = []
        while not parts or self._accept("|", "|"):
            if (self._next.kind == "weight") != is_weighted:
                raise self._error("only some alternatives have a weight. Give one to all or none")
            weights.append(self._weight() if is_weighted else 1.0)
            parts.append(self._sequence())
        if not any(weights):
            raise self._error("every alternative has the weight 0. Raise one", self._previous)
        return Choice(tuple(parts), tuple(weights)) if len(parts) > 1 else parts[0]

    def _weight(self) -> float:
        symbol = self._take()
        try:
            weight = float(symbol.text[1:-1].strip().rstrip("fFdD"))  # as Java writes numbers
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            problem = f"{symbol.text} is no weight. Give a number of 0 or more, such as /2.5/"
            raise self._error(problem, symbol)
        return weight

    def _sequence(self) -> Expansion:
        """Neighbouring words stay together, since `May 3` is read otherwise than `3` alone."""
        parts = [self._item()]
        while self._next.kind in _ITEM_STARTS:
            last, item = parts[-1], self._item()
            if isinstance(last, Words) and isinstance(item, Words) and last.place == item.place:
                parts[-1] = Words(last.tokens + item.tokens, last.place)
            else:
                parts.append(item)
        if self._next.kind == "=":
            raise self._error("a new rule starts here. End the one before it with ;")
        return Chain(tuple(parts)) if len(parts) > 1 else parts[0]

    def _item(self) -> Expansion:
        item = self._operand()
        while self._next.kind in ("*", "+"):
            item = Repeat(item) if self._take().kind == "+" else Choice.among(Repeat(item), NULL)
        return item

    def _operand(self) -> Expansion:
        if self._next.kind not in _ITEM_STARTS:
            raise self._error(f"expected a word, a <rule> or a group, but found {self._next.text}")
        symbol = self._take()
        if symbol.kind == "word":
            return Words((symbol.text,), self._place(symbol))
        if symbol.kind == "quoted":
            unescaped = re.sub(r'\\(["\\])', r"\1", symbol.text[1:-1])
            return Words(tuple(unescaped.split()), self._place(symbol))
        if symbol.kind == "name":
            return self._reference(symbol)
        group, closing = self._alternatives(), ")" if symbol.kind == "(" else "]"
        self._expect(closing, f"{closing} to close the {symbol.text} of line {symbol.line}")
        return group if closing == ")" else Choice.among(group, NULL)

    def _reference(self, symbol: _Symbol) -> Expansion:
        """A name may be qualified by the grammar's own, with or without its package."""
        qualifier, _, name = symbol.text[1:-1].rpartition(".")
        if qualifier not in (self._grammar_name, self._grammar_name.rpartition(".")[2]):
            name = symbol.text[1:-1]
        return _SPECIAL_RULES.get(name, Reference(name, self._place(symbol)))

    def _take(self) -> _Symbol:
        self._previous, self._next = self._next, next(self._symbols)
        return self._previous

    def _accept(self, kind: str, text: str) -> bool:
        if is_next := (self._next.kind, self._next.text) == (kind, text):
            self._take()
        return is_next

    def _expect(self, kind: str, wanted: str) -> _Symbol:
        if self._next.kind != kind:
            raise self._error(f"expected {wanted}, but found {self._next.text}")
        return self._take()

    def _place(self, symbol: _Symbol) -> str:
        return f"{self._source}, line {symbol.line}"

    def _error(self, problem: str, symbol: _Symbol | None = None) -> SonorantError:
        return SonorantError(f"{self._place(symbol or self._next)}: {problem}.")


def _check_references(named: dict[str, Expansion]) -> None:
    for leaf in (leaf for expansion in named.values() for leaf in leaves(expansion)):
        if isinstance(leaf, Reference) and leaf.name not in named:
            hint = suggestion(leaf.name, [*named, *_SPECIAL_RULES])
            raise SonorantError(f"{leaf.place}: there is no rule <{leaf.name}>. {hint}")
