"""Writes tiers as an ELAN document of schema version 3.0, in which each tier stands alone."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sonorant.data.tiers import Tier, speaker_of
from sonorant.formats.audio import VIDEO_SUFFIXES
from sonorant.formats.files import write_lines
from sonorant_annotations.praat import layered

_TYPE = "default-lt"
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_MIME_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime"}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_eaf(path: Path, tiers: Sequence[Tier], media: Path | None) -> None:
    """The document has its media's date, so that the same run writes the same bytes."""
    modified = datetime.fromtimestamp(int(media.stat().st_mtime) if media else 0, UTC)
    attributes = {"AUTHOR": "", "DATE": modified.isoformat(), "FORMAT": "3.0", "VERSION": "3.0"}
    document = Element("ANNOTATION_DOCUMENT", attributes | _SCHEMA)
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if media:
        SubElement(header, "MEDIA_DESCRIPTOR", _media_attributes(media, path.parent))
    annotations = _add_tiers(document, layered(tiers))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(annotations)
    SubElement(
        document,
        "LINGUISTIC_TYPE",
        GRAPHIC_REFERENCES="false",
        LINGUISTIC_TYPE_ID=_TYPE,
        TIME_ALIGNABLE="true",
    )
    indent(document, "    ")
    text = _NOT_XML.sub("\ufffd", tostring(document, encoding="unicode"))
    write_lines(path, ['<?xml version="1.0" encoding="UTF-8"?>', text])


def _add_tiers(document: Element, tiers: Sequence[Tier]) -> int:
    """Add the time slots, in order of time, and the tiers. Return the number of annotations."""
    time_order = SubElement(document, "TIME_ORDER")
    slots, numbers = [], count(1)
    for tier in tiers:
        element = SubElement(document, "TIER", LINGUISTIC_TYPE_REF=_TYPE, TIER_ID=tier.name or "_")
        if tier.unit and speaker_of(tier.name):
            element.set("PARTICIPANT", speaker_of(tier.name))
        for start, end, text in _in_milliseconds(tier):
            wrapper = SubElement(element, "ANNOTATION")
            annotation = SubElement(
                wrapper, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{next(numbers)}"
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = text
            slots += [(start, annotation, "TIME_SLOT_REF1"), (end, annotation, "TIME_SLOT_REF2")]
    slots.sort(key=lambda slot: slot[0])
    for number, (time, annotation, reference) in enumerate(slots, 1):
        SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
        annotation.set(reference, f"ts{number}")
    return len(slots) // 2


def _in_milliseconds(tier: Tier) -> Iterator[tuple[int, int, str]]:
    """ELAN has no negative times, overlaps or points, so each interval gets a millisecond."""
    end = 0
    for interval in tier.intervals:
        start = max(round(1000 * interval.start), end)
        end = max(round(1000 * interval.end), start + 1)
        yield start, end, interval.text


def _media_attributes(media: Path, folder: Path) -> dict[str, str]:
    suffix, media = media.suffix.lower(), media.parent.resolve() / media.name
    attributes = {
        "MEDIA_URL": f"file:///{_url_path(media).lstrip('/')}",
        "MIME_TYPE": _MIME_TYPES.get(suffix, "video/*" if suffix in VIDEO_SUFFIXES else "audio/*"),
    }
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        relative = _url_path(Path(os.path.relpath(media, folder.resolve())))
        attributes["RELATIVE_MEDIA_URL"] = (
            relative if relative.startswith("../") else f"./{relative}"
        )
    return attributes


def _url_path(path: Path) -> str:
    """ELAN leaves spaces and letters as they are, so escape only what would spoil a URL."""
    return re.sub(r"[%#?\[\]]", lambda mark: f"%{ord(mark[0]):02X}", path.as_posix())
