"""How far predicted tracks are from measured ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track


@dataclass(frozen=True)
class TrackErrors:
    """Each channel's root mean square error in mm, and Pearson's r. NaN where it is undefined."""

    rmse: Array
    r: Array

    @classmethod
    def of(cls, recordings: Sequence[EmaRecording], predicted: Sequence[Track]) -> "TrackErrors":
        """Compare all measured frames between the silences at the recordings' ends."""
        times = (r.track.times[r.in_speech(r.track.times)] for r in recordings)
        estimates = np.vstack([t.at(at, None) for t, at in zip(predicted, times, strict=True)])
        truth = np.ma.masked_invalid(
            np.vstack([recording.spoken_values for recording in recordings])
        )
        guess = np.ma.array(estimates, mask=np.ma.getmaskarray(truth))
        rmse = np.ma.sqrt(((guess - truth) ** 2).mean(axis=0))
        product = ((guess - guess.mean(axis=0)) * (truth - truth.mean(axis=0))).mean(axis=0)
        spread = np.ma.masked_less(guess.std(axis=0), 1e-9) * truth.std(axis=0)
        return cls(rmse.filled(np.nan), (product / spread).filled(np.nan))

    @classmethod
    def of_the_mean(
        cls, recordings: Sequence[EmaRecording], training: Sequence[EmaRecording]
    ) -> "TrackErrors":
        """Return the errors of always guessing the mean of the `training` recordings."""
        values = np.ma.masked_invalid(np.vstack([r.spoken_values for r in training]))
        guess = Track(values.mean(axis=0).filled(np.nan)[None], training[0].track.channels, 1)
        return cls.of(recordings, [guess] * len(recordings))

    @property
    def rows(self) -> list[list[float | None]]:
        """The RMSE and r of each channel, and then their averages."""
        table = np.ma.masked_invalid(np.column_stack([self.rmse, self.r]))
        return np.ma.vstack([table, table.mean(axis=0)]).tolist()
