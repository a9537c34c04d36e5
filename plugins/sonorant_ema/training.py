"""The steps of `sonorant ema train`: read, mend, check, train, measure, and train on everything."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import cast

from sonorant import registry
from sonorant.asr.recordings import require_most
from sonorant.data.track import EmaRecording
from sonorant.ema.model import EmaModel
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Section, Table
from sonorant.interfaces.inversion import EmaSource, InversionMethod, TrainedInversion
from sonorant.options import Settings, apply_settings, refuse_unknown
from sonorant.runtime.workspace import Workspace
from sonorant_ema.assessment import Assessment
from sonorant_ema.best import Best
from sonorant_ema.donors import Donor, borrowed_share, small_donor
from sonorant_ema.dropouts import without_dropouts
from sonorant_ema.ensemble import Ensemble
from sonorant_ema.formats.folder import mocha_speakers
from sonorant_ema.preparation import Preparation, in_one_unit, in_pieces, track_rate
from sonorant_ema.reading import EmaReader, audio_checksums
from sonorant_ema.synchrony import synchronous


@dataclass(frozen=True)
class Speaker:
    """One speaker's checked recordings, in `pieces`, and what was learnt about them on the way."""

    name: str
    pieces: list[EmaRecording]
    checksums: tuple[int, ...]
    quality: Table
    faults: dict[str, str]


def train(
    data: Sequence[EmaSource],
    method: str,
    settings: Settings,
    from_model: EmaModel | None,
    workspace: Workspace,
) -> list[TrainedInversion]:
    """Train a model of each speaker, with the help of the others and of any `from_model`."""
    learner: InversionMethod = apply_settings(registry.create("inversion", method), settings)
    reader = apply_settings(EmaReader(), settings)
    refuse_unknown(settings, [learner, reader])
    if (from_model or len(data) > 1) and not isinstance(learner, Best):
        raise SonorantError(
            f"The method '{method}' learns one speaker alone. Use --method best to learn from "
            "other speakers too."
        )
    speakers = [_read_speaker(source, reader, len(data) > 1, workspace) for source in data]
    _refuse_shared_audio(speakers, from_model)

    given = [Donor(from_model.inverter, from_model.rate)] if from_model else []
    peers = []
    if len(speakers) > 1:
        peers = [small_donor(speaker.pieces, Best().features, workspace) for speaker in speakers]
    return [
        _trained(speaker, learner, [*given, *peers[:n], *peers[n + 1 :]], reader, workspace)
        for n, speaker in enumerate(speakers)
    ]


def _read_speaker(
    data: EmaSource, reader: EmaReader, among_others: bool, workspace: Workspace
) -> Speaker:
    faults: dict[str, str] = {}
    try:
        recordings = reader.read(data, faults)
        checksums = audio_checksums(recordings)
        recordings, quality = checked(recordings, faults, workspace)
        pieces = in_pieces(recordings)
    except SonorantError as error:
        if among_others and isinstance(data, Path):
            raise SonorantError(f"In {data}: {error}") from error
        raise
    name = data.resolve().name if isinstance(data, Path) else "the speaker"
    names = mocha_speakers([recordings[0].id]) or [reader.speaker or name]
    return Speaker(names[0], pieces, checksums, quality, faults)


def _refuse_shared_audio(speakers: Sequence[Speaker], from_model: EmaModel | None) -> None:
    """Held-out speech cannot judge a donor that has learnt it."""
    owners: list[Speaker | EmaModel] = [*speakers, *([from_model] if from_model else [])]
    for speaker, other in combinations(owners, 2):
        if shared := len(set(speaker.checksums) & set(other.checksums)):
            raise SonorantError(
                f"The model of --from has already learnt {shared} of these recordings, so they "
                "cannot show how much it helps. Train on all of them without --from."
                if other is from_model
                else f"Two of the folders have {shared} recordings in common. Give one folder for "
                "each speaker."
            )


def _trained(
    speaker: Speaker,
    learner: InversionMethod,
    donors: Sequence[Donor],
    reader: EmaReader,
    workspace: Workspace,
) -> TrainedInversion:
    """Hold out a tenth of the speech to measure the errors, and then learn that tenth too."""
    pieces = speaker.pieces
    dev, test = pieces[1::10], pieces[3::10]
    training = [piece for piece in pieces if piece.position % 10 not in (1, 3)]
    if isinstance(learner, Best):
        inverter, predicted = learner.train_and_test(training, dev, test, donors, workspace)
    else:
        with workspace.timed("train"):
            key = learner, training, dev
            first = workspace.cached(key, lambda: learner.train(training, dev, workspace))
            predicted = list(workspace.map(first.invert, [piece.samples for piece in test]))
        with workspace.timed("train on everything"):
            inverter = learner.refit(first, pieces, workspace)

    assessment = Assessment(test, predicted, training)
    channels = Section("Channels", "The quality of the measured tracks.", [speaker.quality])
    return TrainedInversion(
        speaker=speaker.name,
        rate=pieces[0].rate,
        track_rate=track_rate(pieces),
        inverter=inverter,
        reading=reader.lasting_settings,
        checksums=speaker.checksums,
        quality=speaker.quality,
        score=assessment.score(speaker.faults),
        report=[*assessment.sections(speaker.faults), channels],
        borrowed=borrowed_share(cast(Ensemble, inverter)) if donors else None,
    )


def checked(
    recordings: Sequence[EmaRecording], faults: dict[str, str], workspace: Workspace
) -> tuple[list[EmaRecording], Table]:
    """Return the mended recordings whose tracks fit their audio, and a report on each channel."""
    ids = [*faults, *(recording.id for recording in recordings)]
    measured = in_one_unit(without_dropouts(recordings), faults)
    require_most(ids, faults)
    preparation = Preparation.of(measured)
    with workspace.timed("check"):
        usable = synchronous(list(map(preparation.apply, measured)), faults, workspace)
    require_most(ids, faults)
    return usable, preparation.report(measured, usable)
