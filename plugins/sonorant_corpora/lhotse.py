"""Manifests of lhotse (github.com/lhotse-speech/lhotse): cuts, or recordings with supervisions.

Each supervision is an utterance. In a cut, its start counts from the cut's. A recording numbers its
channels across all its sources, and each source is a file or a command with some of them.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from sonorant.data.corpus import Faults, Utterance
from sonorant.data.words import as_id
from sonorant.errors import SonorantError
from sonorant.formats.files import beside
from sonorant_corpora.rows import json_rows

Item = dict[str, Any]
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, RecursionError)
_TOLERANCE = 0.001  # seconds by which lhotse's durations may be rounded


def kind_of(manifest: Path) -> str | None:
    """Return "cuts", "recordings" or "supervisions", or None if the file is not lhotse's."""
    _, first = next(json_rows(manifest), (0, {}))
    if str(first.get("type")).endswith("Cut"):
        return "cuts"
    if "sources" in first:
        return "recordings"
    return "supervisions" if {"recording_id", "start", "duration"} <= first.keys() else None


def read_lhotse(manifest: Path, faults: Faults, allow_pipes: bool) -> list[Utterance]:
    """Read cuts, or either of a pair of manifests whose names differ only in their kind."""
    if kind_of(manifest) == "recordings" and (other := _partner(manifest, "supervisions")):
        manifest = other
    kind = kind_of(manifest)
    recordings = _recordings_of(manifest) if kind == "supervisions" else {}
    utterances = dict[str, Utterance]()
    for number, item in json_rows(manifest):
        key = as_id(str(item.get("id", f"{manifest.name}:{number}")))
        try:
            for utterance in _of_item(manifest.parent, kind, item, recordings):
                _add(utterances, utterance)
        except SonorantError as error:
            faults[key] = f"{manifest}, line {number}: {error}"
        except _MALFORMED as error:
            faults[key] = (
                f"{manifest}, line {number} is not one of lhotse's {kind} ({error!r}). "
                "Write the manifest again with lhotse."
            )
    if not allow_pipes and (piped := [u.id for u in utterances.values() if u.kind == "command"]):
        raise SonorantError(
            f"{manifest}: the audio of '{piped[0]}' is a command, and commands are never run "
            "unless you trust this file and add --allow-pipes."
        )
    return [utterance for key, utterance in utterances.items() if key not in faults]


def _partner(manifest: Path, kind: str) -> Path | None:
    other_kind = "recordings" if kind == "supervisions" else "supervisions"
    before, match, after = manifest.name.rpartition(other_kind)
    name = (before + kind + after).removesuffix(".gz")
    files = (manifest.with_name(name + packing) for packing in (".gz", ""))
    return next((file for file in files if match and file.is_file()), None)


def _recordings_of(supervisions: Path) -> dict[str, Item]:
    if not (manifest := _partner(supervisions, "recordings")):
        raise SonorantError(
            f"{supervisions} needs its recordings. Put them beside it, with names that differ only "
            "in the words `supervisions` and `recordings`, or give a manifest of cuts."
        )
    return {str(item.get("id")): item for _, item in json_rows(manifest)}


def _add(utterances: dict[str, Utterance], utterance: Utterance) -> None:
    """A supervision that crosses the edge of a cut is listed again in the next one."""
    if utterances.setdefault(utterance.id, utterance) != utterance:
        raise SonorantError(f"the id '{utterance.id}' is used twice. Rename one.")


def _of_item(
    folder: Path, kind: str | None, item: Item, recordings: dict[str, Item]
) -> Iterator[Utterance]:
    if kind == "cuts":
        yield from _of_cut(folder, item)
    elif kind == "recordings":
        channels = [channel for source in item["sources"] for channel in source["channels"]]
        yield _stretch(folder, item, {**item, "start": 0}, channels)
    elif recording := recordings.get(str(item["recording_id"])):
        yield _stretch(folder, recording, item, _as_list(item.get("channel", 0)))
    else:
        raise SonorantError(f"there is no recording '{item['recording_id']}'. Add it.")


def _of_cut(folder: Path, cut: Item) -> Iterator[Utterance]:
    if cut["type"] == "MixedCut":
        tracks = [{"type": track["type"], **track["cut"]} for track in cut["tracks"]]
        audible = [track for track in tracks if track["type"] != "PaddingCut"]
        if len(audible) > 1:
            raise SonorantError("this cut mixes several. Write its audio with `save_audios` first.")
        for track in audible:
            yield from _of_cut(folder, track)
        return
    if not cut.get("recording"):
        raise SonorantError("this cut has no recording. Give cuts that keep their audio.")
    channels = _as_list(cut["channel"])
    if not cut.get("supervisions"):
        yield _stretch(folder, cut["recording"], cut, channels)
    for supervision in cut.get("supervisions") or ():
        placed = {**supervision, "start": cut["start"] + supervision["start"]}
        supervised = [n for n in _as_list(supervision.get("channel", 0)) if n in channels]
        yield _stretch(folder, cut["recording"], placed, supervised or channels)


def _as_list(channel: int | list[int]) -> list[int]:
    return channel if isinstance(channel, list) else [channel]


def _stretch(folder: Path, recording: Item, span: Item, channels: list[int]) -> Utterance:
    """Return the utterance of a `span`, whose start counts from the recording's."""
    start, end = round(span["start"], 6), round(span["start"] + span["duration"], 6)
    if not -_TOLERANCE <= start < end < math.inf:
        raise SonorantError(f"'{span['id']}' runs from {start:g} to {end:g} s. Correct its times.")
    key, name = as_id(str(span["id"])), as_id(str(recording["id"]))
    is_whole = start <= 0 and abs(end - recording["duration"]) <= _TOLERANCE
    speaker, text = span.get("speaker"), span.get("text")
    return replace(
        _source(folder, recording, channels),
        id=key,
        speaker=key if speaker in (None, "") else as_id(str(speaker)),
        words=None if text is None else tuple(str(text).split()),
        start=max(float(start), 0.0),
        end=None if is_whole else end,
        recording=None if name == key else name,
    )


def _source(folder: Path, recording: Item, channels: list[int]) -> Utterance:
    """Of several channels the first is used, unless they are all the channels of one file."""
    for transform in recording.get("transforms") or ():
        if transform["name"] != "Resample":
            raise SonorantError(
                f"lhotse would apply {transform['name']} to this audio. Write it with "
                "`save_audios` first, or give the manifest without augmentation."
            )
    source = next((s for s in recording["sources"] if channels[0] in s["channels"]), None)
    if source is None:
        raise SonorantError(f"'{recording['id']}' has no channel {channels[0]}. Correct it.")
    takes_all = set(source["channels"]) <= set(channels)
    channel = None if takes_all else source["channels"].index(channels[0])
    side = str(channels[0] + 1) if len(recording["sources"]) > 1 else None
    if source["type"] == "command":
        return Utterance("", "", str(source["source"]), channel=channel, side=side, kind="command")
    if source["type"] != "file":
        raise SonorantError(
            f"its audio is of the type '{source['type']}', and only files and commands are read. "
            "Write it to files with `save_audios`."
        )
    return Utterance("", "", str(beside(folder, source["source"])), channel=channel, side=side)
