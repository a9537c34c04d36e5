"""ELAN's `.eaf` files, as "ELAN Annotation Format, schema version 3.0" describes them.

An alignable annotation runs between two time slots, and a slot may be unaligned, that is, without a
time. A reference annotation has no slots, and points to its parent. These two cover every type of
tier. ELAN draws parts without times at equal widths, but the speech is not there. So such parts are
joined here into one interval, between the nearest times that are known.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import ClassVar, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, parse

from sonorant.data.tiers import Interval, Tier
from sonorant.errors import SonorantError, listing

_ALIGNABLE = "ANNOTATION/ALIGNABLE_ANNOTATION"
_REFERENCE = "ANNOTATION/REF_ANNOTATION"


class _Slot(NamedTuple):
    """The bounds on a slot's time, in milliseconds. Slots in one chain have rising `rank`."""

    earliest: float
    latest: float
    rank: int


class _Place(NamedTuple):
    """Where an annotation is: its alignable ancestor, and its position at each level below that."""

    start: _Slot
    end: _Slot
    ancestor: str
    positions: tuple[int, ...] = ()


@dataclass(frozen=True)
class Elan:
    """ELAN's files, with tiers of every type."""

    suffixes: ClassVar[tuple[str, ...]] = (".eaf",)

    def read(self, path: Path, audio: Path | None) -> list[Tier]:
        """The file may link several media, with an offset for each. That of `audio` is applied."""
        try:
            document = parse(path).getroot()
            if document.tag != "ANNOTATION_DOCUMENT":
                raise ValueError("it is not an ELAN document")
            origin = _time_origin(document, audio or path.with_suffix(".wav"))
            places = _places(document, _slots(document))
            return [_tier(tier, places, origin) for tier in document.iterfind("TIER")]
        except (ParseError, LookupError, ValueError) as error:  # LookupError is a bad encoding.
            raise SonorantError(
                f"{path} cannot be read: {error}. Correct it in ELAN, and save it again."
            ) from error


def _milliseconds(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{text[:40]!r} is not a time in milliseconds")


def _time_origin(document: Element, audio: Path) -> float:
    """Return the time in `audio`, in milliseconds, at which the annotations' clock starts.

    Files are often converted or renamed after they were linked, so the match is loosened in steps.
    """
    stem, suffix = audio.stem.casefold(), audio.suffix.casefold()
    origins_by_match = defaultdict[int, set[float]](set)
    names = []
    for media in document.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        url = media.get("RELATIVE_MEDIA_URL") or media.get("MEDIA_URL", "")
        file = PureWindowsPath(unquote(url))  # This class accepts both kinds of slash.
        same_stem, same_suffix = file.stem.casefold() == stem, file.suffix.casefold() == suffix
        is_audio = media.get("MIME_TYPE", "").startswith("audio")
        steps = [same_stem and same_suffix, same_stem and is_audio, same_stem or same_suffix]
        closeness = [*steps, is_audio, True].index(True)
        origins_by_match[closeness].add(_milliseconds(media.get("TIME_ORIGIN") or "0"))
        names.append(file.name)
    origins = origins_by_match[min(origins_by_match)] if names else {0.0}
    if len(origins) > 1:
        raise ValueError(
            f"its media ({listing(names)}) have different offsets, "
            f"and {audio.name} could be more than one of them"
        )
    return origins.pop()


def _slot_ids(annotation: Element) -> tuple[str, str]:
    return annotation.get("TIME_SLOT_REF1", ""), annotation.get("TIME_SLOT_REF2", "")


def _slots(document: Element) -> dict[str, _Slot]:
    """Bound each unaligned slot by the aligned ones that come before and after it."""
    times = {
        slot.get("TIME_SLOT_ID", ""): slot.get("TIME_VALUE")
        for slot in document.iterfind("TIME_ORDER/TIME_SLOT")
    }
    aligned = {slot: _milliseconds(time) for slot, time in times.items() if time}
    before = {slot: list[str]() for slot in times}
    after = {slot: list[str]() for slot in times}
    for first, second in _slot_pairs(document):
        if missing := [slot for slot in (first, second) if slot not in times]:
            raise ValueError(f"the time slot {missing[0]!r} is missing")
        if first != second and not (first in aligned and second in aligned):
            before[second].append(first)
            after[first].append(second)
    try:
        order = list(TopologicalSorter(before).static_order())
    except CycleError as error:
        raise ValueError(f"the time slot {error.args[1][0]!r} comes after itself") from error
    earliest, latest = dict(aligned), dict(aligned)
    for slot in order:
        earliest.setdefault(slot, max((earliest[other] for other in before[slot]), default=0))
    for slot in reversed(order):
        latest.setdefault(slot, min((latest[other] for other in after[slot]), default=math.inf))
    return {slot: _Slot(earliest[slot], latest[slot], rank) for rank, slot in enumerate(order)}


def _slot_pairs(document: Element) -> Iterator[tuple[str, str]]:
    """Yield pairs of slots of which the first is not later than the second."""
    for tier in document.iterfind("TIER"):
        spans = [_slot_ids(annotation) for annotation in tier.iterfind(_ALIGNABLE)]
        yield from spans
        # Subdivisions are chained by the slots that they share. Others have only the file's order.
        starts, ends = {start for start, _ in spans}, {end for _, end in spans}
        for (_, end), (start, _) in pairwise(spans):
            if end not in starts and start not in ends:
                yield end, start


def _places(document: Element, slots: dict[str, _Slot]) -> dict[Element, _Place]:
    """Place the alignable annotations, and then each generation of references to them."""
    children = defaultdict[str, list[Element]](list)
    places = {}
    for tier in document.iterfind("TIER"):
        for annotation in tier.iterfind(_ALIGNABLE):
            start, end = _slot_ids(annotation)
            places[annotation] = _Place(slots[start], slots[end], _id(annotation))
        for annotation in tier.iterfind(_REFERENCE):
            children[annotation.get("ANNOTATION_REF", "")].append(annotation)
    parents = list(places)
    while parents:
        parent = parents.pop()
        for position, child in enumerate(_in_order(children.pop(_id(parent), []))):
            places[child] = places[parent]._replace(positions=(*places[parent].positions, position))
            parents.append(child)
    if children:
        raise ValueError(f"the annotation {min(children)!r}, to which others refer, is missing")
    return places


def _id(annotation: Element) -> str:
    return annotation.get("ANNOTATION_ID", "")


def _in_order(siblings: Sequence[Element]) -> Iterator[Element]:
    """Order the parts of a symbolic subdivision, each of which names the one before it."""
    ids = {_id(sibling) for sibling in siblings}
    following = defaultdict[str | None, list[Element]](list)
    for sibling in reversed(siblings):
        previous = sibling.get("PREVIOUS_ANNOTATION")
        following[previous if previous in ids else None].append(sibling)
    pending = following.pop(None, [])
    while pending:
        sibling = pending.pop()
        yield sibling
        pending += following.pop(_id(sibling), [])
    if following:
        raise ValueError(f"the annotation {next(iter(following))!r} comes after itself")


def _tier(tier: Element, places: dict[Element, _Place], origin: float) -> Tier:
    name = tier.get("TIER_ID", "")
    annotations = [*tier.iterfind(_ALIGNABLE), *tier.iterfind(_REFERENCE)]
    intervals = []
    for start, end, text in _joined(annotations, places):
        if start <= end < math.inf:
            intervals.append(Interval((origin + start) / 1000, (origin + end) / 1000, text))
        elif text.strip():
            raise ValueError(f"{text[:40]!r} on tier {name!r} has no end time after its start")
    return Tier.of(name, intervals, dependent=bool(tier.get("PARENT_REF")))


def _joined(annotations: list[Element], places: dict[Element, _Place]) -> Iterator[Interval]:
    """Yield an interval in milliseconds for each run of annotations with no known time between."""

    def order(annotation: Element) -> tuple[float, int, str, tuple[int, ...]]:
        place = places[annotation]
        return place.start.earliest, place.start.rank, place.ancestor, place.positions

    runs: list[list[Element]] = []
    for annotation in sorted(annotations, key=order):
        if runs and _continues(places[runs[-1][-1]], places[annotation]):
            runs[-1].append(annotation)
        else:
            runs.append([annotation])
    for run in runs:
        texts = (annotation.findtext("ANNOTATION_VALUE") for annotation in run)
        text = " ".join(filter(None, texts))
        yield Interval(places[run[0]].start.earliest, places[run[-1]].end.latest, text)


def _continues(previous: _Place, place: _Place) -> bool:
    if place.positions and place.ancestor == previous.ancestor:
        return True
    is_unaligned = place.start.earliest < place.start.latest
    return is_unaligned and place.start.earliest < previous.end.latest
