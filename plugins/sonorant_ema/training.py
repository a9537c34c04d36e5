"""The steps of `sonorant ema train`: read, mend, check, train, measure, and train on everything."""

from collections.abc import Sequence
from pathlib import Path

from sonorant import registry
from sonorant.asr.recordings import require_most
from sonorant.data.track import EmaRecording
from sonorant.evaluation.results import Section, Table
from sonorant.interfaces.inversion import EmaSource, InversionMethod, TrainedInversion
from sonorant.options import Settings, apply_settings, refuse_unknown
from sonorant.runtime.workspace import Workspace
from sonorant_ema.assessment import Assessment
from sonorant_ema.dropouts import without_dropouts
from sonorant_ema.formats.folder import mocha_speakers
from sonorant_ema.preparation import Preparation, in_one_unit, in_pieces, track_rate
from sonorant_ema.reading import EmaReader, audio_checksums
from sonorant_ema.synchrony import synchronous


def train(
    data: EmaSource, method: str, settings: Settings, workspace: Workspace
) -> TrainedInversion:
    """Hold out a tenth of the speech to measure the errors, and then learn that tenth too."""
    learner: InversionMethod = apply_settings(registry.create("inversion", method), settings)
    reader = apply_settings(EmaReader(), settings)
    refuse_unknown(settings, [learner, reader])
    faults: dict[str, str] = {}
    recordings = reader.read(data, faults)
    checksums = audio_checksums(recordings)
    recordings, quality = checked(recordings, faults, workspace)

    pieces = in_pieces(recordings)
    dev, test = pieces[1::10], pieces[3::10]
    training = [piece for piece in pieces if piece.position % 10 not in (1, 3)]
    with workspace.timed("train"):
        inverter = learner.train(training, dev, workspace)
        predicted = list(workspace.map(inverter.invert, [piece.samples for piece in test]))
    with workspace.timed("train on everything"):
        inverter = learner.refit(inverter, pieces, workspace)

    name = data.resolve().name if isinstance(data, Path) else "the speaker"
    speakers = mocha_speakers([recordings[0].id]) or [reader.speaker or name]
    assessment = Assessment(test, predicted, training)
    channels = Section("Channels", "The quality of the measured tracks.", [quality])
    return TrainedInversion(
        speaker=speakers[0],
        rate=recordings[0].rate,
        track_rate=track_rate(pieces),
        inverter=inverter,
        reading=reader.lasting_settings,
        checksums=checksums,
        quality=quality,
        score=assessment.score(faults),
        report=[*assessment.sections(faults), channels],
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
