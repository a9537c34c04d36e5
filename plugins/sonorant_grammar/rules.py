"""The rules of a grammar, as trees. A rule's right-hand side is its expansion."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Words:
    """Successive tokens as they were typed, and the `place` of the first, for messages."""

    tokens: tuple[str, ...]
    place: str


@dataclass(frozen=True)
class Reference:
    """The use of another rule."""

    name: str
    place: str


@dataclass(frozen=True)
class Chain:
    """Parts that are spoken one after another."""

    parts: tuple["Expansion", ...]


@dataclass(frozen=True)
class Choice:
    """Parts of which one is spoken, each with a probability in proportion to its weight."""

    parts: tuple["Expansion", ...]
    weights: tuple[float, ...]

    @classmethod
    def among(cls, *parts: "Expansion") -> "Choice":
        return cls(parts, (1.0,) * len(parts))


@dataclass(frozen=True)
class Repeat:
    """A part that is spoken once or more."""

    part: "Expansion"


Expansion = Words | Reference | Chain | Choice | Repeat
NULL = Chain(())  # This is matched without speaking.
VOID = Choice.among()  # This can never be matched.


@dataclass(frozen=True)
class Rules:
    """What may be said is `root`, which may refer to the `named` rules. `source` names the file."""

    root: Expansion
    named: dict[str, Expansion]
    source: str


def leaves(expansion: Expansion) -> Iterator[Words | Reference]:
    """Yield the words and references of an expansion, without following the references."""
    if isinstance(expansion, Words | Reference):
        yield expansion
    elif isinstance(expansion, Repeat):
        yield from leaves(expansion.part)
    else:
        for part in expansion.parts:
            yield from leaves(part)
