"""How far predicted tracks are from measured ones.

Every report gives two figures. The raw one compares with the tracks as they were measured. The
processed one compares, as Toutios and Margaritis (2008) do, with tracks that have lost the coils'
noise and their slow trend.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.track import EmaRecording, Track
from sonorant.evaluation.results import Table
from sonorant_ema.filters import NOISE_HZ, low_passed
from sonorant_ema.preparation import without_trend

RAW_COLUMNS = ("raw RMSE, mm", "raw r")
PROCESSED_COLUMNS = ("processed RMSE, mm", "processed r")
EXPLANATION = (
    "Raw figures compare with the tracks as measured. Processed figures compare, as Toutios and "
    f"Margaritis (2008) do, with tracks that are low-passed at {NOISE_HZ:g} Hz and have lost their "
    "slow trend. Both leave out the silences at the recordings' ends."
)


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


@dataclass(frozen=True)
class TrackScores:
    """The errors of the `channels` against the raw tracks, and against the processed ones."""

    channels: tuple[str, ...]
    raw: TrackErrors
    processed: TrackErrors

    @classmethod
    def of(
        cls,
        recordings: Sequence[EmaRecording],
        predicted: Sequence[Track],
        training: Sequence[EmaRecording],
    ) -> "TrackScores":
        """The trend is that of `training`. For a new session, give `recordings` there too."""
        versions = recordings, processed(recordings, training)
        return cls(recordings[0].track.channels, *(TrackErrors.of(v, predicted) for v in versions))

    @classmethod
    def of_the_mean(
        cls, recordings: Sequence[EmaRecording], training: Sequence[EmaRecording]
    ) -> "TrackScores":
        """Return the errors of always guessing the mean of the `training` recordings."""
        versions = recordings, processed(recordings, training)
        errors = (TrackErrors.of_the_mean(version, training) for version in versions)
        return cls(recordings[0].track.channels, *errors)

    @property
    def figures(self) -> dict[str, float | None]:
        """The averages over channels, raw and then processed, under their names in JSON files."""
        names = "rmse", "r", "rmse_without_trend", "r_without_trend"
        return dict(zip(names, [*self.raw.rows[-1], *self.processed.rows[-1]], strict=True))

    def table(self, baseline: TrackErrors) -> Table:
        """Return a row for each channel and the average. `baseline` has the mean's raw errors."""
        parts = [*self.channels, "average"], self.raw.rows, baseline.rows, self.processed.rows
        rows = [[name, *raw, mean[0], *rest] for name, raw, mean, rest in zip(*parts, strict=True)]
        return Table(["channel", *RAW_COLUMNS, "raw RMSE of the mean", *PROCESSED_COLUMNS], rows)


def processed(
    recordings: Sequence[EmaRecording], training: Sequence[EmaRecording]
) -> list[EmaRecording]:
    """Low-pass the tracks, and subtract the slow trend of the `training` recordings' means."""
    detrended = without_trend(recordings, training)
    return [replace(r, track=low_passed(r.track, NOISE_HZ)) for r in detrended]
