"""TIMIT's `.phn` and `.wrd` files, as references for boundaries.

Its phones are folded into CMUdict's, much as Lee and Hon (1989) fold them. A closure joins its
release, and a glottal stop or an epenthetic silence joins the phone after it.
"""

from collections.abc import Iterator
from pathlib import Path

from sonorant.data.tiers import Interval
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines

_RATE = 16_000
_ALLOPHONES = {"ah": "ax ax-h", "er": "axr", "hh": "hv", "ih": "ix", "uw": "ux", "t": "dx"}
_ALLOPHONES |= {"l": "el", "m": "em", "n": "en nx", "ng": "eng"}
_FOLDED = {allophone: phone for phone, text in _ALLOPHONES.items() for allophone in text.split()}
_RELEASES = {f"{stop}cl": (stop,) for stop in "bgpk"} | {"dcl": ("d", "jh"), "tcl": ("t", "ch")}


def read_timit(path: Path) -> list[Interval]:
    """Return the words or phones, without pauses."""
    segments = []
    for number, line in read_lines(path):
        try:
            start, end, label = line.lower().split()
            segments.append(Interval(int(start) / _RATE, int(end) / _RATE, label))
        except ValueError as error:
            raise SonorantError(
                f"{path}, line {number} is not two sample numbers and a label. Correct it."
            ) from error
    return list(_folded(segments)) if path.suffix.lower() == ".phn" else segments


def _folded(segments: list[Interval]) -> Iterator[Interval]:
    joined = list[Interval]()
    for segment in segments:
        previous = joined[-1].text if joined else ""
        if previous in ("q", "epi") or segment.text in _RELEASES.get(previous, ()):
            segment = segment._replace(start=joined.pop().start)
        joined.append(segment)
    for start, end, label in joined:
        if label not in ("h#", "pau", "q", "epi"):
            yield Interval(
                start, end, label[0] if label in _RELEASES else _FOLDED.get(label, label)
            )
