"""The work of `sonorant ema score`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sonorant.asr.recordings import require_most
from sonorant.data.track import EmaRecording
from sonorant.ema.model import EmaModel
from sonorant.errors import SonorantError, listing
from sonorant.evaluation.results import Section
from sonorant.formats.audio import resample
from sonorant.formats.folder import files_under
from sonorant.interfaces.inversion import EmaSource, InversionScore
from sonorant.options import Settings, apply_settings, refuse_unknown
from sonorant.runtime.workspace import Workspace
from sonorant_ema.assessment import Assessment
from sonorant_ema.dropouts import without_dropouts
from sonorant_ema.formats.checking import channel_key
from sonorant_ema.formats.folder import mocha_speakers
from sonorant_ema.preparation import Preparation, in_one_unit
from sonorant_ema.reading import EmaReader, audio_checksums


def score(
    model: EmaModel, data: EmaSource, settings: Settings, illustrated: bool, workspace: Workspace
) -> tuple[InversionScore, list[Section]]:
    """Tracks are mended as in training, but none is left out for fitting its audio badly."""
    faults: dict[str, str] = {}
    recordings = _read(model, data, settings, faults)
    cautions = _cautions(model, recordings)
    test = _mended(recordings, model.rate, faults)
    with workspace.timed("predict"):
        tracks = list(workspace.map(model.inverter.invert, [r.samples for r in test]))
    scored = test[0].track.channels
    if absent := [channel for channel in tracks[0].channels if channel not in scored]:
        cautions.append(
            f"Only {len(scored)} of the model's {len(tracks[0].channels)} channels are scored. The "
            f"tracks lack {listing(absent)}, or those do not move. Check that the folder is of the "
            "model's speaker, with the same coils and axes."
        )
    assessment = Assessment(test, [track.with_channels(scored) for track in tracks], test, cautions)
    return assessment.score(faults), assessment.sections(faults) if illustrated else []


def _read(
    model: EmaModel, data: EmaSource, settings: Settings, faults: dict[str, str]
) -> list[EmaRecording]:
    """Return the recordings with the model's channels. Files are read as in its training."""
    trained = dict(model.reading)
    if not isinstance(data, Path):
        trained.pop("scale", None)
    elif model.speaker in mocha_speakers(file.stem for file in files_under(data)):
        trained["speaker"] = model.speaker
    reader: EmaReader = apply_settings(EmaReader(), {**trained, **settings})
    refuse_unknown(settings, [reader])
    recordings = reader.read_whole(data, faults)
    spellings = {channel_key(channel): channel for channel in model.channels}
    try:
        recordings = [replace(r, track=reader.selected(r.track)) for r in recordings]
    except SonorantError:
        # Tracks that lack the coils of training may have the model's own names for them.
        if "sensors" in settings or "axes" in settings:
            raise
    present = recordings[0].track.channels
    measured = {channel_key(channel): channel for channel in present}
    names = {measured[key]: name for key, name in spellings.items() if key in measured}
    if not names:
        raise SonorantError(
            f"The model predicts {listing(spellings.values())}, and the tracks have "
            f"{listing(present)}. Give their coils the model's names, as in --set sensors=tt:ch3."
        )
    tracks = (r.track.with_channels(list(names)) for r in recordings)
    return [
        replace(recording, track=replace(track, channels=tuple(names.values())))
        for recording, track in zip(recordings, tracks, strict=True)
    ]


def _cautions(model: EmaModel, recordings: Sequence[EmaRecording]) -> list[str]:
    learnt = set(model.checksums)
    count = sum(checksum in learnt for checksum in audio_checksums(recordings))
    caution = (
        f"The model has learnt {count} of these {len(recordings)} recordings, so its errors on new "
        "speech will be larger. Score it on others."
    )
    return [caution] if count else []


def _mended(
    recordings: Sequence[EmaRecording], rate: int, faults: dict[str, str]
) -> list[EmaRecording]:
    """Return those recordings that can be scored, with their audio at `rate`."""
    ids = [*faults, *(recording.id for recording in recordings)]
    resampled = []
    for recording in in_one_unit(without_dropouts(recordings), faults):
        try:
            samples = resample(recording.samples, recording.rate, rate, recording.id)
            resampled.append(replace(recording, samples=samples, rate=rate))
        except SonorantError as error:
            faults[recording.id] = str(error)
    require_most(ids, faults)
    mended = list(map(replace(Preparation.of(resampled), rate=rate).apply, resampled))
    for recording in mended:
        if not np.isfinite(recording.spoken_values).any():
            faults[recording.id] = "Its track has no value during the speech. Check its times."
    require_most(ids, faults)
    return [recording for recording in mended if recording.id not in faults]
