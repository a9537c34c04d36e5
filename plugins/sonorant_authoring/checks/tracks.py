"""The check of a format of articulograph tracks."""

from dataclasses import replace
from typing import Any

import numpy as np

from sonorant.data.track import Track
from sonorant.interfaces.tracks import RecognisingFormat, TrackHints, WritableFormat
from sonorant.runtime.outputs import output_folder
from sonorant_authoring.checks.annotations import sample_files
from sonorant_authoring.checks.harness import Cases, Harness, require, require_array
from sonorant_authoring.miniature import tone_takes


def _track_format(plugin: Any, harness: Harness) -> None:
    """The files in the `corpus` folder that are of the plugin's format are its samples."""
    files = sample_files(plugin, harness, TrackHints())
    if isinstance(plugin, RecognisingFormat):
        transcript = harness.folder / f"transcript{plugin.suffixes[0]}"
        transcript.write_bytes(b"She had 2 dark suits.\n\xff")
        claimed = harness.once(plugin, "recognises", "a transcript", transcript)
        require(not claimed, "It recognises a transcript. Look for what marks its own files.")
        files = list(filter(plugin.recognises, files))
    cases: Cases = {str(file): (file, TrackHints()) for file in files}
    for case, track in harness.results(plugin, "read", cases).items():
        _require_track(track, case)
    if isinstance(plugin, WritableFormat):
        _round_trip(plugin, harness)


def _require_track(track: Any, case: str) -> None:
    require(isinstance(track, Track), f"Return a Track for {case}.")
    values = np.nan_to_num(track.values) if isinstance(track.values, np.ndarray) else track.values
    require_array(values, (None, len(track.channels)), f"The values for {case}")
    require(len(set(track.channels)) == len(track.channels), f"Name the channels of {case} apart.")
    require(track.rate > 1, f"The rate of {case} is {track.rate}. Return rows a second.")


def _round_trip(plugin: Any, harness: Harness) -> None:
    recording = tone_takes(1)[0]
    written = replace(recording.track, channels=("tt_x", "tt_y"), start=0.0)
    with output_folder(harness.folder / "out") as output:
        path = output.path / f"written{plugin.suffixes[0]}"
        harness.once(plugin, "write", "a track", path, replace(recording, track=written))
        require(
            path.name in output.written, "Write with `formats.files`, which keeps users' files."
        )
    hints = TrackHints(rate=written.rate)
    track = harness.results(plugin, "read", {"its own file": (path, hints)})["its own file"]
    _require_track(track, "its own file")
    require(
        track.values.shape == written.values.shape
        and np.allclose(track.values, written.values, atol=0.01)
        and np.allclose(track.times, written.times, atol=1e-3),
        "It reads back another track than it wrote. Keep millimetres, seconds and their order.",
    )


CHECKS = {"track-format": _track_format}
