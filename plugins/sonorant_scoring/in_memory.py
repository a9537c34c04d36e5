"""References and hypotheses that are dicts or lists."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sonorant.api.arrays import Recording
from sonorant.data.transcript import Transcript
from sonorant.data.words import composed
from sonorant.errors import SonorantError


class Texts(NamedTuple):
    """An argument's name, and its tokens and any speakers by id. A list's ids are its indices."""

    name: str
    tokens: dict[str, tuple[str, ...]]
    speakers: dict[str, str]
    is_list: bool

    def __str__(self) -> str:
        return f"`{self.name}`"


def path_or_texts(name: str, value: Any) -> Path | Texts:
    if isinstance(value, str | os.PathLike):
        return Path(value)
    is_list = not isinstance(value, Mapping)
    tokens, speakers = {}, {}
    for index, item in enumerate(value) if is_list else value.items():
        key = composed(str(index))
        tokens[key] = _tokens(item, f"`{name}[{index!r}]`")
        if isinstance(item, Recording) and item.speaker:
            speakers[key] = item.speaker
    return Texts(name, tokens, speakers, is_list)


def require_pairable(reference: Path | Texts, hypothesis: Path | Texts) -> None:
    """Lists are paired by position, so a missing item would shift all that follow it."""
    lists = [x for x in (reference, hypothesis) if isinstance(x, Texts) and x.is_list]
    if len(lists) == 1:
        raise SonorantError(f"Only {lists[0]} is a list. Give two lists, or give both with ids.")
    if lists and len(lists[0].tokens) != len(lists[1].tokens):
        raise SonorantError(
            f"{lists[0]} has {len(lists[0].tokens)} utterances and {lists[1]} has "
            f"{len(lists[1].tokens)}. Give lists of one length, or dicts by id."
        )


def _tokens(item: Any, place: str) -> tuple[str, ...]:
    text = item.text if isinstance(item, Transcript | Recording) else item
    if isinstance(text, str):
        return tuple(text.split())
    if isinstance(text, Sequence) and all(isinstance(word, str) for word in text):
        return tuple(" ".join(text).split())
    raise SonorantError(
        f"{place} takes a string, a list of words or a Transcript, not {type(text).__name__}."
    )
