"""How far predicted tracks are from measured ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track
from sonorant.interfaces.inversion import TrainedSmoother


@dataclass(frozen=True)
class TrackErrors:
    """Each channel's root mean square error in mm, and Pearson's r. NaN where it is undefined."""

    rmse: Array
    r: Array

    @classmethod
    def of(cls, takes: Sequence[EmaRecording], predicted: Sequence[Track]) -> "TrackErrors":
        """Compare all measured frames between the silences at the takes' ends."""
        times = (take.track.times[take.in_speech(take.track.times)] for take in takes)
        found = np.vstack([t.at(at, None) for t, at in zip(predicted, times, strict=True)])
        truth = np.ma.masked_invalid(np.vstack([take.spoken_values for take in takes]))
        guess = np.ma.array(found, mask=np.ma.getmaskarray(truth))
        rmse = np.ma.sqrt(((guess - truth) ** 2).mean(axis=0))
        product = ((guess - guess.mean(axis=0)) * (truth - truth.mean(axis=0))).mean(axis=0)
        spread = np.ma.masked_less(guess.std(axis=0), 1e-9) * truth.std(axis=0)
        return cls(rmse.filled(np.nan), (product / spread).filled(np.nan))

    @classmethod
    def of_the_mean(
        cls, takes: Sequence[EmaRecording], training: Sequence[EmaRecording]
    ) -> "TrackErrors":
        values = np.ma.masked_invalid(np.vstack([take.spoken_values for take in training]))
        guess = Track(values.mean(axis=0).filled(np.nan)[None], training[0].track.channels, 1)
        return cls.of(takes, [guess] * len(takes))

    @property
    def rows(self) -> list[list[float | None]]:
        """The RMSE and r of each channel, and then their averages."""
        table = np.ma.masked_invalid(np.column_stack([self.rmse, self.r]))
        return np.ma.vstack([table, table.mean(axis=0)]).tolist()


@dataclass(frozen=True)
class Trial:
    """One system's tracks of a speaker's `test` takes, before and after its `smoother`.

    `steady` is those takes without the coils' noise and their slow trend.
    """

    train: Sequence[EmaRecording]
    test: Sequence[EmaRecording]
    steady: Sequence[EmaRecording]
    rough: Sequence[Track]
    smooth: Sequence[Track]
    smoother: TrainedSmoother

    @property
    def figures(self) -> dict[str, float | None]:
        averages = (TrackErrors.of(t, self.smooth).rows[-1] for t in (self.test, self.steady))
        names = "rmse", "r", "rmse_without_trend", "r_without_trend"
        return dict(zip(names, (x for pair in averages for x in pair), strict=True))


def paired_items(trials: Mapping[str, Mapping[str, Trial]]) -> dict[str, Any]:
    """Return each test take's mean RMSE under each system, given trials by speaker and system."""
    takes, errors = [], defaultdict[str, list[float]](list)
    for speaker, own in trials.items():
        takes += [(take.id, speaker) for take in next(iter(own.values())).test]
        for name, trial in own.items():
            pairs = zip(trial.test, trial.smooth, strict=True)
            errors[name] += [TrackErrors.of([take], [t]).rows[-1][0] or 0.0 for take, t in pairs]
    ids, speakers = zip(*takes, strict=True)
    return {"ids": ids, "speakers": speakers, "errors": dict(errors)}
