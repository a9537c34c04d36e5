"""Other speakers' models as a front end, so that a new speaker needs less speech.

A donor's tracks say where its own articulators would be for the same sounds. They are features
like any others: members learn the new speaker's tracks from them, and cross-validation gives those
members their weights. So the two speakers need share no coil, name, axis or unit, and a donor that
does not help is dropped.

The donor's voice and microphone differ too. Its features are therefore standardised anew on the new
speech (CMVN), which it hears at the speed that makes the two vocal tracts most alike (VTLN).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import soxr

from sonorant.asr.fitting import first_seconds
from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.data.track import EmaRecording, Track
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.inversion import Inverter
from sonorant.runtime.workspace import Workspace
from sonorant_ema.ensemble import Ensemble
from sonorant_ema.mapping import View
from sonorant_ema.members import Material, all_learners
from sonorant_ema.smoothing import CutOffs

_SHIFT = 0.01  # seconds between frames
_SPEEDS = (1.0, 0.92, 1.09, 0.84, 1.19)  # A woman's formants are about 1.19 times a man's.
_SMALL_DONOR, _SMALL_DONOR_HZ = "tapered network", 10.0
_SAMPLE_SECONDS = 60.0  # This much speech chooses the speed and gives the features' statistics.


@dataclass(frozen=True)
class Donor:
    """Another speaker's inverter, which hears audio at `rate` Hz, played `speed` times as fast."""

    inverter: Inverter
    rate: int
    speed: float = 1.0

    def played(self, samples: Array, rate: int) -> Array:
        return soxr.resample(samples, rate * self.speed, self.rate)

    def track(self, samples: Array, rate: int) -> Track:
        """Return the donor's tracks, at the times of the original samples."""
        track = self.inverter.invert(self.played(samples, rate))
        return replace(track, rate=track.rate / self.speed, start=track.start * self.speed)


@dataclass(frozen=True)
class DonorTracks:
    """A feature extractor whose frames are the tracks of all donors, side by side."""

    donors: tuple[Donor, ...]

    def extract(self, samples: Array, rate: int) -> Features:
        times = _SHIFT * np.arange(int(len(samples) / rate / _SHIFT) + 1)
        frames = [donor.track(samples, rate).at(times, None) for donor in self.donors]
        return Features(np.hstack(frames, dtype=np.float32), _SHIFT, 0.0)


def small_donor(
    recordings: Sequence[EmaRecording], features: FeatureExtractor, workspace: Workspace
) -> Donor:
    """Return one network of a speaker, which is small enough for every other speaker to keep."""
    learner = all_learners()[_SMALL_DONOR]
    material = Material.of(recordings, {learner.front_end: features}, workspace)
    with workspace.timed("train donors"):
        mapping = learner.fit_once(material, workspace)
    smoother = CutOffs(np.full(len(mapping.channels), _SMALL_DONOR_HZ))
    return Donor(Ensemble.of_one(_SMALL_DONOR, mapping, smoother), recordings[0].rate)


def borrowed_share(ensemble: Ensemble) -> float:
    """Return the share of an ensemble's weights that went to members that learn from donors."""
    borrows = [isinstance(member.view.features, DonorTracks) for member in ensemble.members]
    return float(ensemble.weights[borrows].sum() / max(ensemble.weights.sum(), 1e-9))


def fitted_donors(
    donors: Sequence[Donor], recordings: Sequence[EmaRecording], workspace: Workspace
) -> DonorTracks:
    """Give each donor the statistics of these recordings, and the speed that fits them best."""
    sample = first_seconds(recordings, lambda recording: recording.seconds, _SAMPLE_SECONDS)

    def fitted(donor: Donor) -> Donor:
        candidates = [_standardised(replace(donor, speed=speed), sample) for speed in _SPEEDS]
        return min(candidates, key=lambda candidate: _linear_error(candidate, sample))

    with workspace.timed("fit donors"):
        return DonorTracks(tuple(workspace.map(fitted, donors)))


def _standardised(donor: Donor, recordings: Sequence[EmaRecording]) -> Donor:
    """Only an ensemble shows its features. Another plugin's inverter stays as it is."""
    if not isinstance(donor.inverter, Ensemble):
        return donor
    sounds = [donor.played(recording.samples, recording.rate) for recording in recordings]
    members = []
    features = zip(*map(donor.inverter.features, sounds), strict=True)
    for member, parts in zip(donor.inverter.members, features, strict=True):
        frames, old = np.vstack([part.frames for part in parts]), member.view
        members.append(replace(member, view=View.of(old.features, old.rate, frames, old.window)))
    return replace(donor, inverter=replace(donor.inverter, members=tuple(members)))


def _linear_error(donor: Donor, recordings: Sequence[EmaRecording]) -> float:
    """Return the squared error of a linear regression from the donor's tracks to the measured."""
    tracks = [donor.track(recording.samples, recording.rate) for recording in recordings]
    pairs = zip(recordings, tracks, strict=True)
    targets = np.vstack([recording.track.at(track.times) for recording, track in pairs])
    inputs = np.vstack([track.values for track in tracks])
    inputs = inputs - inputs.mean(axis=0)
    centred = np.ma.masked_invalid(targets).anom(axis=0).filled(0)
    residuals = centred - inputs @ np.linalg.lstsq(inputs, centred)[0]
    return float((residuals**2).mean())
