"""The work of `sonorant ema predict`."""

from collections.abc import Sequence, Set
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from sonorant.asr.recordings import noting
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.track import EmaRecording, Track
from sonorant.ema.model import EmaModel
from sonorant.errors import SonorantError, suggestion
from sonorant.formats import audio
from sonorant.formats.folder import Reading, files_under, input_files, read_data
from sonorant.interfaces.commands import TrackRequest
from sonorant.interfaces.tracks import WritableFormat
from sonorant.runtime.outputs import file_name, output_folder
from sonorant.runtime.workspace import Workspace
from sonorant_ema.formats.folder import read_sound
from sonorant_ema.formats.tracks import track_formats
from sonorant_ema.kinematics import with_lip_aperture, with_velocities


def predict_tracks(
    model: EmaModel, data: Path, request: TrackRequest, jobs: int | None
) -> tuple[dict[str, Track], Faults]:
    """Tracks that go to a folder are not kept, so that memory does not grow with the data."""
    out, writers = request.out, _writers(request.formats)
    if request.lip_aperture:  # A model without lips fails here once, and not for each recording.
        channels = model.channels
        with_lip_aperture(Track(np.zeros((1, len(channels))), channels, 1))
    utterances = read_data(data, how=Reading(suffixes=_speech_suffixes(data), whole=True))
    names = {u.id: [file_name(u.id, w.suffixes[0]) for w in writers] for u in utterances if out}
    faults = Faults()

    def predict(utterance: Utterance) -> Track | None:
        with noting(faults, utterance):
            recording = _predicted(model, utterance, request)
            if not out:
                return recording.track
            for writer, name in zip(writers, names[utterance.id], strict=True):
                writer.write(out / name, recording)
        return None

    claimed = (name for own in names.values() for name in own)
    folder = output_folder(out, claimed, input_files(data, utterances)) if out else nullcontext()
    with folder as output, Workspace(jobs=jobs) as workspace, workspace.timed("predict"):
        tracks = list(workspace.map(predict, utterances))
        if output:
            output.discard(name for key in names if key in faults for name in names[key])
    return {u.id: track for u, track in zip(utterances, tracks, strict=True) if track}, faults


def _predicted(model: EmaModel, utterance: Utterance, request: TrackRequest) -> EmaRecording:
    samples, rate, phones = read_sound(utterance)
    track = model.predict(samples / audio.FULL_SCALE, rate, utterance.audio)
    track = with_lip_aperture(track) if request.lip_aperture else track
    track = with_velocities(track) if request.velocities else track
    return EmaRecording(utterance.id, samples, rate, track, phones)


def _writers(names: Sequence[str]) -> list[WritableFormat]:
    writable = {name: f for name, f in track_formats().items() if isinstance(f, WritableFormat)}
    for name in names or [""]:
        if name not in writable:
            raise SonorantError(
                f"Tracks cannot be written as '{name}'. {suggestion(name, writable)}"
            )
    return [writable[name] for name in dict.fromkeys(names)]


def _speech_suffixes(data: Path) -> Set[str]:
    """Speech is taken from MVIEW's `.mat` files only if there is no audio file."""
    present = {file.suffix.lower() for file in files_under(data)}
    return {".mat"} if ".mat" in present and present.isdisjoint(audio.SUFFIXES) else audio.SUFFIXES
