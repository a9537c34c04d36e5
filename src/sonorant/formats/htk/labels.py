"""HTK's master label files (MLF), and the label or text file of one recording."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import takewhile
from pathlib import Path

from sonorant.data.tiers import Interval
from sonorant.errors import SonorantError
from sonorant.formats.files import FENCE, read_lines
from sonorant.formats.htk.features import TICKS

HEADING = "#!MLF!#"
SILENCES = frozenset({"sil", "SIL", "sp", "pau", "h#"})  # These labels are not words.
_FRAME = 100_000  # 10 ms, in HTK's units of 100 ns
_SCORE = re.compile(r"-\d+|-?\d*\.\d+(e[-+]?\d+)?")
_TIMED = re.compile(r"(\d{1,18})\s+(?:(\d{1,18})\s+)?(\S.*)")
_STRING = re.compile(r""""(?:\\.|[^"\\])*"|\S+""")


def read_mlf(path: Path, ids: Container[str] = ()) -> dict[str, list[Interval]]:
    """Return the labels of each file, by its stem. A label without times is at 0 seconds.

    Files that share a stem are named with their folders too, as in `s1-sa1`. A name of that form
    that is among `ids` comes first. Only the first of several alternatives is read, and only its
    lowest level.
    """
    files = _read_files(path)
    stems = Counter(parts[-1] for parts in files)
    levels = zip(*(parts[:-1] for parts in files if stems[parts[-1]] > 1), strict=False)
    shared_folders = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    labels = {}
    for parts, intervals in files.items():
        names = ["-".join(parts[first:]) for first in range(len(parts))]
        if stems[parts[-1]] > 1:
            name = next((name for name in names[:-1] if name in ids), names[shared_folders])
        else:
            name = next((name for name in names if name in ids), names[-1])
        if name in labels:
            raise SonorantError(f"{path} has two files that would be '{name}'. Rename one.")
        labels[name] = intervals
    return labels


def read_words(path: Path) -> tuple[str, ...]:
    """Read a transcript: plain text, or HTK's `start end label` on every line."""
    lines = [line for _, line in read_lines(path) if not line.startswith(FENCE)]
    if _are_timed_labels(lines):
        return tuple(_label(line).text for line in lines)
    return tuple(word for line in lines for word in line.split())


def _are_timed_labels(lines: Sequence[str]) -> bool:
    """Tell labels from a transcript that starts with numbers, such as an address."""
    matches = [match for line in lines if (match := _TIMED.fullmatch(line)) and match[2]]
    if not lines or len(matches) < len(lines):
        return False
    starts = [int(match[1]) for match in matches]
    ends = [int(match[2]) for match in matches]
    if any(end < start for start, end in zip(starts, ends, strict=True)):
        return False
    if len(lines) > 1:
        # A label may overlap the one before it a little, but it starts after that one's middle.
        triples = zip(starts, ends, starts[1:], strict=False)
        in_order = all(2 * following >= start + end for start, end, following in triples)
        return in_order and ends[-1] >= _FRAME // 10
    _, *more = _STRING.findall(matches[0][3])
    is_one_label = not more or bool(_SCORE.fullmatch(more[0]))
    return is_one_label and ends[0] - starts[0] >= _FRAME and not 0 < starts[0] < _FRAME // 10


def _read_files(path: Path) -> dict[tuple[str, ...], list[Interval]]:
    """Return the labels of each file in an MLF, by its folders and stem."""
    lines = read_lines(path)
    if next(lines, (0, ""))[1] != HEADING:
        raise SonorantError(f"{path} does not start with {HEADING}, so it is not an MLF.")
    files: dict[tuple[str, ...], list[Interval]] = {}
    for number, line in lines:
        *folders, name = re.split(r"[/\\]", unquoted(line))
        parts = (*(f for f in folders if f not in ("", "*")), re.sub(r"\.\w+$", "", name))
        if not re.fullmatch(r'"[^"]*"', line) or parts in files:
            raise SonorantError(
                f'{path}, line {number}: expected a new file\'s name, such as "*/a.lab", but found '
                f"'{line[:60]}'. End each file's labels with a line that has only a full stop."
            )
        body = []
        for _, text in lines:
            if text == ".":
                break
            body.append(text)
        else:
            raise SonorantError(f"{path} is cut short in '{parts[-1]}'. End it with a full stop.")
        files[parts] = [_label(text) for text in takewhile(lambda text: text != "///", body)]
    return files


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
