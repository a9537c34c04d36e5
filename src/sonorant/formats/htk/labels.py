"""HTK's master label files (MLF)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sonorant.data.tiers import Interval
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines, write_lines
from sonorant.formats.htk.features import TICKS

HEADING = "#!MLF!#"
_TIMED = re.compile(r"(\d{1,18})\s+(?:(\d{1,18})\s+)?(\S.*)")
_STRING = re.compile(r""""(?:\\.|[^"\\])*"|\S+""")


def read_mlf(path: Path) -> dict[str, list[Interval]]:
    """Return the labels of each file, by its stem. A label without times is at 0 seconds.

    Only the first of several alternatives is read, and only its lowest level.
    """
    lines, labels = read_lines(path), dict[str, list[Interval]]()
    if next(lines, (0, ""))[1] != HEADING:
        raise SonorantError(f"{path} does not start with {HEADING}, so it is not an MLF.")
    for number, line in lines:
        stem = re.sub(r".*[/\\]|\.\w+$", "", unquoted(line))
        if not re.fullmatch(r'"[^"]*"', line) or stem in labels:
            raise SonorantError(
                f'{path}, line {number}: expected a new file\'s name, such as "*/a.lab", but found '
                f"'{line[:60]}'. End each file's labels with a line that has only a full stop."
            )
        own, first = labels.setdefault(stem, []), True
        for _, line in iter(lambda: next(lines, (0, "")), None):
            if line in (".", ""):
                break
            first = first and line != "///"
            own += [_label(line)] * first
        if not line:
            raise SonorantError(f"{path} is cut short in '{stem}'. End it with a full stop.")
    return labels


def read_words(path: Path) -> tuple[str, ...]:
    """Read a transcript: plain text, or HTK's `start end label` on every line."""
    lines = [line for _, line in read_lines(path)]
    times = [timed.groups() for line in lines if (timed := _TIMED.fullmatch(line))]
    # Digits may also be the words, but no one says numbers as long as HTK's times.
    if len(times) == len(lines) and all(len(end or "") > 4 for _, end, _ in times):
        return tuple(_label(line).text for line in lines)
    return tuple(word for line in lines for word in line.split())


def write_mlf(path: Path, labels: Mapping[str, Sequence[Interval]]) -> None:
    write_lines(path, _lines(labels))


def quoted(text: str) -> str:
    """Escape what HTK would take for a quotation, or for the end of the labels."""
    return re.sub(r"""\\|^["'./#]""", r"\\\g<0>", text)


def unquoted(text: str) -> str:
    """Undo HTK's quotes and escapes. It writes each byte beyond ASCII in octal."""
    bare = text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text

    def plain(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if match[1] else match[2]

    return re.sub(rb"\\(?:([0-3][0-7]{2})|(.))", plain, bare.encode()).decode(errors="replace")


def _label(line: str) -> Interval:
    first, last, rest = timed.groups("") if (timed := _TIMED.fullmatch(line)) else ("0", "", line)
    name = unquoted(_STRING.findall(rest)[0])
    return Interval(int(first) / TICKS, int(last or first) / TICKS, name)


def _lines(labels: Mapping[str, Sequence[Interval]]) -> Iterator[str]:
    yield HEADING
    for name, own in labels.items():
        yield f'"*/{name}.lab"'
        yield from (f"{a * TICKS:.0f} {b * TICKS:.0f} {quoted(text)}" for a, b, text in own)
        yield "."
