"""Writes a lexicon that is a dict or a list as a file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from sonorant.errors import SonorantError
from sonorant.formats.files import write_lines
from sonorant.formats.lexicon import uncommented_lines
from sonorant_notebook.checking import wrong_type


def write_any_lexicon(path: Path, lexicon: Mapping[str, Any] | Collection[Any]) -> None:
    """A dict has each word's pronunciations. A list has pairs, or else the lines of a file."""
    name = f"`{path.name}`"
    if not lexicon:
        raise SonorantError(f"{name} is empty. Give it words, or leave it out.")
    if isinstance(lexicon, Mapping):
        lines = list(_lines_of_dict(name, lexicon))
    else:
        lines = [_line_of_item(name, item) for item in lexicon]
    lines = [line for line in lines if line]
    write_lines(path, lines)
    kept = dict(uncommented_lines(path))
    for number, line in enumerate(lines, 1):
        if kept.get(number) != line:
            raise SonorantError(
                f"{name} has '{' '.join(line.split())}', but # and ;; are reserved. Respell it."
            )


def _lines_of_dict(name: str, lexicon: Mapping[str, Any]) -> Iterator[str]:
    """["AH", "EY"] is two phones, unless the other lists show that it is two pronunciations."""
    lists = (value for value in lexicon.values() if isinstance(value, list | tuple | set))
    lists_variants = any(
        not isinstance(item, str) or len(item.split()) > 1 for items in lists for item in items
    )
    for word, value in lexicon.items():
        if isinstance(value, set):
            variants = sorted(value)
        elif isinstance(value, list | tuple) and value and lists_variants:
            variants = list(value)
        else:
            variants = [value]
        yield from (_line(name, word, phones) for phones in variants)


def _line_of_item(name: str, item: Any) -> str:
    if isinstance(item, str):
        return " ".join(item.strip().splitlines())
    if isinstance(item, list | tuple) and len(item) in (2, 3) and isinstance(item[0], str):
        probability = item[2] if len(item) == 3 else 1.0
        if isinstance(probability, Real):
            return _line(name, item[0], item[1], float(probability))
    raise wrong_type(f"Each item of {name}", "a word with its phones, such as ('to', 'T UW')", item)


def _line(name: str, word: str, phones: Any, probability: float = 1.0) -> str:
    """Every line has a probability, so that no phone that is a digit is taken for one."""
    symbols = [phones] if isinstance(phones, str) else phones
    if not isinstance(symbols, Sequence) or not all(isinstance(s, str) for s in symbols):
        raise wrong_type(f"{name}['{word}']", "phones, as a string or a list of strings", phones)
    pronunciation = " ".join(" ".join(symbols).split())
    if not word.strip() or not pronunciation:
        raise SonorantError(f"{name} has the word '{word}' with the phones {phones!r}. Give both.")
    return f"{'_'.join(word.split())}\t{probability!r}\t{pronunciation}"
