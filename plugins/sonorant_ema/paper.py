"""The method of Toutios and Margaritis (2008), with the paper's settings as defaults."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from sonorant.asr.fitting import fitted_to_tracks
from sonorant.data.track import EmaRecording
from sonorant.ema.preparation import without_trend
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.inversion import Inverter, Regressor, Smoother
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_ema.ensemble import Ensemble
from sonorant_ema.mapping import Learner
from sonorant_ema.window import Window

PLP = {"targetkind": "PLP_E", "windowsize": 160_000.0, "targetrate": 50_000.0, "usepower": True}


@dataclass(frozen=True)
class Paper:
    """Support vector regression from 17 frames of MF-PLPs, then a low-pass filter."""

    features: FeatureExtractor = part("features", "htk", "12 MF-PLPs and log energy", **PLP)
    context: int = option(8, "frames on each side, 10 ms apart", least=0, most=100)
    every: int = option(5, "train on one frame in this many", least=1, most=1000)
    trim: bool = option(True, "leave out the silence at both ends of each take")
    detrend: bool = option(True, "remove the slow trend in the takes' means")
    regressor: Regressor = part("regressor", "svr", "maps the frames to all channels")
    smoother: Smoother = part("smoother", "low-pass", "chosen on the development takes")

    def _learner(self, features: FeatureExtractor) -> Learner:
        window = Window(((0.01, self.context),))
        return Learner(features, window, self.regressor, self.every, self.trim, self.detrend)

    def train(
        self, takes: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        features = fitted_to_tracks(self.features, takes, workspace)
        mapping = self._learner(features).fit(takes, workspace)
        dev = without_trend(takes, dev) if self.detrend else dev
        predicted = list(workspace.map(mapping.predict, [take.samples for take in dev]))
        measured = [
            np.where(take.in_speech(track.times)[:, None], take.track.at(track.times), np.nan)
            for take, track in zip(dev, predicted, strict=True)
        ]
        count, smoother = len(mapping.channels), self.smoother.fit(predicted, measured)
        unchanged = np.zeros(count), np.ones((1, count)), np.eye(count)
        return Ensemble(("paper",), (mapping,), *unchanged, smoother)

    def refit(
        self, inverter: Inverter, takes: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        ensemble = cast(Ensemble, inverter)
        learner = self._learner(ensemble.members[0].view.features)
        return replace(ensemble, members=(learner.fit(takes, workspace),))
