"""The method of Toutios and Margaritis (2008), with the paper's settings as defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from sonorant.asr.fitting import fitted_to_tracks
from sonorant.data.track import EmaRecording
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.inversion import Inverter, Regressor, Smoother, TrainedSmoother
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_ema.ensemble import Ensemble
from sonorant_ema.mapping import Mapping, extract_features, fit_mapping, training_set
from sonorant_ema.preparation import without_trend
from sonorant_ema.window import Window

PLP = {"targetkind": "PLP_E", "windowsize": 160_000.0, "targetrate": 50_000.0, "usepower": True}


@dataclass(frozen=True)
class Paper:
    """Support vector regression from 17 frames of MF-PLPs, then a low-pass filter."""

    features: FeatureExtractor = part("features", "htk", "12 MF-PLPs and log energy", **PLP)
    context: int = option(8, "frames on each side, 10 ms apart", least=0, most=100)
    every: int = option(5, "train on one frame in this many", least=1, most=1000)
    trim: bool = option(True, "leave out the silence at both ends of each recording")
    detrend: bool = option(True, "remove the slow trend in the recordings' means")
    regressor: Regressor = part("regressor", "svr", "maps the frames to all channels")
    smoother: Smoother = part(
        "smoother", "low-pass", "chosen on the development recordings", step_hz=0.1
    )

    def train(
        self, recordings: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        extractor = fitted_to_tracks(self.features, recordings, workspace)
        mapping = self._mapping(extractor, recordings, workspace)
        if self.detrend:
            dev = without_trend(dev, recordings)
        smoother = fit_smoother(self.smoother, mapping, dev, workspace)
        return Ensemble.of_one("paper", mapping, smoother)

    def refit(
        self, inverter: Inverter, recordings: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        ensemble = cast(Ensemble, inverter)
        extractor = ensemble.members[0].view.features
        return replace(ensemble, members=(self._mapping(extractor, recordings, workspace),))

    def _mapping(
        self, extractor: FeatureExtractor, recordings: Sequence[EmaRecording], workspace: Workspace
    ) -> Mapping:
        if self.detrend:
            recordings = without_trend(recordings, recordings)
        analysis = extract_features(extractor, recordings, workspace)
        window = Window(((0.01, self.context),))
        data = training_set(
            recordings, analysis, window, workspace, every=self.every, trim=self.trim
        )
        return fit_mapping(self.regressor, data, workspace)


def fit_smoother(
    smoother: Smoother, mapping: Mapping, dev: Sequence[EmaRecording], workspace: Workspace
) -> TrainedSmoother:
    """Choose the smoothing from the mapping's errors on the speech of the `dev` recordings."""
    predicted = list(workspace.map(mapping.predict, [recording.samples for recording in dev]))
    measured = []
    for recording, track in zip(dev, predicted, strict=True):
        in_speech = recording.in_speech(track.times)[:, None]
        measured.append(np.where(in_speech, recording.track.at(track.times), np.nan))
    return smoother.fit(predicted, measured)
