"""Finds the speakers' labels and the timestamps in a typed transcript, which are not words.

A line may start as a label does and still be speech, as in `Note: ...`, or where a colon marks a
long vowel. So each line only offers a candidate, and the transcript as a whole decides.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sonorant.data.corpus import Utterance
from sonorant.data.words import composed, folded

_CLOCK = r"\d{1,3}:\d\d(?::\d\d){0,2}(?:[.,-]\d{1,3})?"
_SPAN = rf"{_CLOCK}(?: ?(?:-->|[-–—]) ?{_CLOCK})?"
_STAMP = rf"[\[(<#{{] ?{_SPAN} ?[\])>#}}]"
_ANY_STAMP = rf"(?:{_STAMP}|{_SPAN})"
_NAME = r"[^\s:：\[\]()<>*\"“„«,;!?]{1,30}"
_NAMES = rf"(?P<name>{_NAME}(?: {_NAME}){{0,3}}?)"
_LABELLED = re.compile(
    rf"(?P<stamp>{_ANY_STAMP} ?[-–—:]? ?)?(?:[-–—•] |>> ?)?\*{{0,2}}\[?{_NAMES}\]?\*{{0,2}}"
    rf"(?P<aside> ?(?:\([^()]{{1,40}}\)|\[[^\[\]]{{1,40}}\])| {_SPAN})?"
    r" ?(?P<colon>：|:(?!//|\d\d))(?:\*\*?(?= |$))?(?P<text>.*)"
)
_HEADING = re.compile(rf"{_NAMES} {_ANY_STAMP}")  # Some services give a label a line of its own.
_RUN_ON_LABEL = re.compile(r"(?:^|(?<=[.?!…]) )(?P<name>[^\W\d]\w{0,29}(?: \d\d?)?): ")
# These styles have no colon: a table's column, `[Ana] ...`, and `Q. ...` or `Ana - ...`.
_FIRST_STAMP = rf"(?:{_ANY_STAMP}\s+)?"
_TABBED = re.compile(rf"(?:\d+\t)?{_FIRST_STAMP}{_NAMES}(?<!\.) *\t\s*{_FIRST_STAMP}(?P<text>.*)")
_BRACKETED = re.compile(rf"{_FIRST_STAMP}[\[(<]{_NAMES}[\])>](?P<text>\s.*|)")
_PUNCTUATED = re.compile(
    rf"{_FIRST_STAMP}(?P<name>[^\W_]{{1,30}}(?: \d\d?)?)(?:[.)]| [-–—]|—)\s(?!\w\.)(?P<text>.+)"
)
# These are notes, titles and answers, which start lines in the same ways.
_NOT_A_NAME = re.compile(
    r"(?:.* )?(?:laugh|cough|sigh|chuckl|breath|sniff|whisper|cheer|clap|ring|nod|gasp|groan)"
    r"(?:e?s|e|ing|ter)?|.*(?:music|applause|noises?|pause|silence|inaudible|unintelligible)"
    r"|crosstalk|unk|sil|spn|dr|mrs?|ms|prof|st|yes|yeah|no|ok|okay|well|right|so|oh|um|uh|mm|mhm"
)
# A time of day, such as 10:30, is speech unless it is in brackets or has a line to itself.
_STAMPS = re.compile(rf"{_STAMP}|^{_SPAN}$|^ ?(?=\d+:\d\d:\d\d){_SPAN}")
_ROLE = re.compile(
    r"(?:speaker|spk|spkr|participant|voice|person|[a-z])[ _-]?\d+|speaker[ _-]?[a-z]?"
    r"|interviewe[er].*|(?:dr|mr|mrs|ms|prof)\.? .+|moderator|respondent|participant|narrator"
)
_SENTENCE_OPENERS = {"note", "nb", "n.b.", "ps", "p.s.", "warning", "example", "remember"}
_SENTENCE_OPENERS |= {"first", "second", "third", "finally", "again", "listen", "look"}
_QUOTES = tuple('"“„«「『')  # These start reported speech, as after `Ana said:`.
_INNER_COLON = re.compile(r"[^\W\d_]:[^\W\d_]")


class _Candidate(NamedTuple):
    """What may be a label. It is `certain` if it could hardly start a sentence."""

    name: str
    text: str
    certain: bool
    spaced: bool = True

    @property
    def key(self) -> str:
        return folded(self.name)


def with_turns(utterance: Utterance, transcript: Sequence[str]) -> Utterance:
    """Return the utterance with these lines' words, turns and breaks, but no label or timestamp."""
    transcript = _with_a_line_for_each_turn(transcript)
    lines = [" ".join(line.split()) for line in transcript]
    labels = _labels(lines)
    if (others := _labels_without_colons(transcript)) and _count(others) > _count(labels):
        labels = others
    tokens, turns, breaks, spellings = list[str](), [], [], dict[str, str]()
    for line, label in zip(lines, labels, strict=True):
        breaks.append(len(tokens))
        if label:
            turns.append((len(tokens), spellings.setdefault(label.key, label.name)))
        tokens += _STAMPS.sub(" ", label.text if label else line).split()
    return replace(utterance, words=tuple(tokens), turns=tuple(turns), breaks=tuple(breaks[1:]))


def _with_a_line_for_each_turn(lines: Sequence[str]) -> Sequence[str]:
    """Break lines before the labels within them, if at least two names keep starting sentences."""
    if len({candidate.key for candidate in map(_candidate, lines) if candidate}) > 1:
        return lines  # The speakers have lines of their own.
    matches = (match for line in lines for match in _RUN_ON_LABEL.finditer(line))
    counts = Counter(match["name"] for match in matches if _is_name(match["name"]))
    names = {name for name, count in counts.items() if count > 1}
    if len(names) < 2:
        return lines

    def broken(match: re.Match[str]) -> str:
        return f"\n{match[0].lstrip()}" if match["name"] in names else match[0]

    return [part for line in lines for part in _RUN_ON_LABEL.sub(broken, line).split("\n") if part]


def _count(labels: Sequence[_Candidate | None]) -> int:
    return len(labels) - labels.count(None)


def _labels_without_colons(lines: Sequence[str]) -> list[_Candidate | None]:
    """Return each line's label in the first style that the whole transcript bears out, if any."""
    for style in (_TABBED, _BRACKETED, _PUNCTUATED):
        labels = [_candidate_in(style, line) for line in lines]
        if _take_turns(labels, may_be_speech=style is _PUNCTUATED):
            return labels
    return []


def _candidate_in(style: re.Pattern[str], line: str) -> _Candidate | None:
    if not (match := style.fullmatch(line)) or not match["name"][0].isalpha():
        return None
    name, text = composed(match["name"]), " ".join(match["text"].split())
    if _NOT_A_NAME.fullmatch(folded(name)) or not (_is_name(name) or _is_role(name)):
        return None
    return _Candidate(name, text, _is_role(name) or (name.isupper() and not text.isupper()))


def _take_turns(labels: Sequence[_Candidate | None], may_be_speech: bool) -> bool:
    """Whether these are a dialogue's speakers. A style that `may_be_speech` needs more evidence."""
    counts = Counter(label.key for label in labels if label)
    if len(counts) < 2:
        return False
    recurring = sum(count > 1 for count in counts.values())
    if all(label.certain for label in labels if label):
        # Letters that never recur may be the items of a list.
        is_list = may_be_speech and max(map(len, counts)) == 1 and set(counts) != {"q", "a"}
        if recurring or (labels[0] and not is_list):
            return True
    if may_be_speech:
        return recurring > 1 and 2 * counts.total() > len(labels)
    return recurring > 1 or all(labels) or bool(recurring and labels[0])


def _labels(lines: Sequence[str]) -> list[_Candidate | None]:
    """Return the label of each line, or None."""
    candidates = [_candidate(line) for line in lines]
    speech = " ".join(c.text if c else line for line, c in zip(lines, candidates, strict=True))
    counts = Counter(c.key for c in candidates if c)
    spaced = {c.key for c in candidates if c and c.spaced}
    is_letter, has_other_colons = bool(_INNER_COLON.search(speech)), ": " in f"{speech} "

    def is_plausible(candidate: _Candidate) -> bool:
        name, recurs = candidate.name, counts[candidate.key] > 1 and len(counts) > 1
        if not candidate.spaced and candidate.key not in spaced:
            return not is_letter and len(counts) > 1 and candidate.certain
        if candidate.certain or (name.isupper() and not speech.isupper()):
            return True
        if is_letter or name.isdigit() or candidate.text.lstrip().startswith(_QUOTES):
            return recurs and _is_name(name)
        return _is_name(name) or (recurs and " " not in name and not has_other_colons)

    labels = [c if c and is_plausible(c) else None for c in candidates]
    return labels if _is_dialogue(lines, labels) else [None] * len(lines)


def _candidate(line: str) -> _Candidate | None:
    heading = _HEADING.fullmatch(line)
    if heading and _is_name(heading["name"]):
        name = composed(heading["name"])
        return _Candidate(name, "", _is_role(name))
    match = _LABELLED.fullmatch(line)
    if not match or not re.match(r"[^\W\d]|\d\d?$", match["name"]):
        return None
    name, text = composed(match["name"]), match["text"]
    if folded(name) in _SENTENCE_OPENERS:
        return None
    has_stamp = bool(match["stamp"] or re.search(_CLOCK, match["aside"] or ""))
    is_spaced = match["colon"] == "：" or not text[:1].strip()
    return _Candidate(name, text, _is_role(name) or (has_stamp and _is_name(name)), is_spaced)


def _is_role(name: str) -> bool:
    return (len(name) == 1 and name.isupper()) or bool(_ROLE.fullmatch(folded(name)))


def _is_name(name: str) -> bool:
    """Whether it could be `Ana`, `Jan de Vries`, `Speaker 2` or a short name without capitals."""
    first, last = name.split()[0], name.split()[-1]
    is_caseless = name.lower() == name.upper()
    if is_caseless:
        return len(name) <= 16 and len(name.split()) <= 2
    return first[0].isupper() and not last[0].islower()


def _is_dialogue(lines: Sequence[str], labels: Sequence[_Candidate | None]) -> bool:
    """A dialogue starts with a label and has more, or else has speakers who take turns."""
    pairs = zip(lines, labels, strict=True)
    first = next((label for line, label in pairs if label or _STAMPS.sub("", line)), None)
    counts = Counter(label.key for label in labels if label)
    certain = sum(label.certain for label in labels if label)
    if first and (first.certain or counts.total() > 1):
        return True
    return certain > 1 or (len(counts) > 1 and max(counts.values()) > 1)
