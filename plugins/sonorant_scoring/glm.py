"""NIST's global mapping rules, which give both sides of a comparison the same spellings."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines

_SCOPE = re.compile(r';;\s*INPUT_DEPENDENT_APPLICATION\s*=\s*"([^"]*)"')
_CONTEXT = re.compile(r"/([^/{}_]*)__([^/{}]*)$")


class Rule(NamedTuple):
    """`old => new / left __ right`, for the forms and roles of file that `scope` names."""

    old: str
    new: str
    left: str
    right: str
    scope: str


class GlobalMap:
    """Rewrites upper-case text from left to right, by the first rule that fits at each place."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = defaultdict[str, list[Rule]](list)
        for rule in rules:
            self._rules[rule.old[0]].append(rule)
        self._starts = {first: tuple(r.old for r in group) for first, group in self._rules.items()}

    def applied(self, text: str, form: str, role: str) -> str:
        parts = []
        at = 0
        while at < len(text):
            possible = text.startswith(self._starts.get(text[at], ()), at)
            fitting = (
                rule
                for rule in (self._rules[text[at]] if possible else ())
                if text.startswith(rule.old + rule.right, at)
                and text.endswith(rule.left, 0, at)
                and (not rule.scope or form in rule.scope or role in rule.scope)
            )
            old, new, *_ = next(fitting, (text[at], text[at]))
            parts.append(new)
            at += len(old)
        return "".join(parts)


def read_glm(path: Path) -> GlobalMap:
    # NIST's group files have Latin-1 bytes in their comments.
    rules = []
    scope = ""
    for number, line in read_lines(path, errors="replace"):
        scope = heading[1].lower() if (heading := _SCOPE.match(line)) else scope
        if (line := line.partition(";;")[0].strip().upper()) and line[0] != "*":
            old, arrow, new = line.partition("=>")
            if not arrow or not _unquoted(old):
                raise SonorantError(
                    f"{path}, line {number}: expected `old => new`, but found '{line[:80]}'."
                )
            context = _CONTEXT.search(new)
            parts = (new[: context.start()], *context.groups()) if context else (new, "", "")
            old, new, left, right = map(_unquoted, (old, *parts))
            rules.append(Rule(old, new, left, right, scope))
    return GlobalMap(rules)


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1]
    return text[1:].removesuffix("]") if text.startswith("[") else text
