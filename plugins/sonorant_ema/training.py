"""The steps of `sonorant ema train`: read, mend, check, train, measure, and train on everything."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sonorant import registry
from sonorant.asr.recordings import require_most
from sonorant.data.track import EmaRecording, Track
from sonorant.evaluation.results import Table
from sonorant.interfaces.inversion import InversionMethod, TrainedInversion
from sonorant.options import Settings, apply_settings, refuse_unknown
from sonorant.runtime.workspace import Workspace
from sonorant_ema.dropouts import without_dropouts
from sonorant_ema.errors import TrackErrors, TrackScores
from sonorant_ema.formats.folder import mocha_speakers
from sonorant_ema.preparation import Preparation, in_one_unit, in_pieces, track_rate
from sonorant_ema.reading import EmaReader
from sonorant_ema.synchrony import synchronous

log = logging.getLogger("sonorant")


def train(folder: Path, method: str, settings: Settings, workspace: Workspace) -> TrainedInversion:
    """Hold out a tenth of the speech to measure the errors, and then learn that tenth too."""
    learner: InversionMethod = apply_settings(registry.create("inversion", method), settings)
    reader = apply_settings(EmaReader(), settings)
    refuse_unknown(settings, [learner, reader])
    faults: dict[str, str] = {}
    recordings, quality = checked(reader.read(folder, faults), faults, workspace)

    pieces = in_pieces(recordings)
    dev, test = pieces[1::10], pieces[3::10]
    training = [piece for piece in pieces if piece.position % 10 not in (1, 3)]
    with workspace.timed("train"):
        inverter = learner.train(training, dev, workspace)
        predicted = list(workspace.map(inverter.invert, [piece.samples for piece in test]))
    with workspace.timed("train on everything"):
        inverter = learner.refit(inverter, pieces, workspace)

    speakers = mocha_speakers([recordings[0].id]) or [reader.speaker or folder.resolve().name]
    errors = _held_out_errors(test, predicted, training)
    rate = recordings[0].rate
    return TrainedInversion(
        speakers[0], rate, track_rate(pieces), inverter, quality, errors, faults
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


def _held_out_errors(
    test: Sequence[EmaRecording], predicted: Sequence[Track], train: Sequence[EmaRecording]
) -> Table:
    scores = TrackScores.of(test, predicted, train)
    errors, baseline = scores.raw, TrackErrors.of_the_mean(test, train)
    correlation = errors.rows[-1][1] or 0.0
    if correlation < 0.1 or np.nansum(errors.rmse) > 0.97 * np.nansum(baseline.rmse):
        log.warning(
            "On held-out speech, the model follows the tracks no better than guessing the mean. "
            "Add more speech, and check that each track belongs to its audio."
        )
    return scores.table(baseline)
