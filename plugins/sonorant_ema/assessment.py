"""A model's errors on recordings that it has not learnt, and what may be concluded from them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sonorant.data.track import EmaRecording, Track
from sonorant.evaluation.results import Section, Table
from sonorant.interfaces.inversion import InversionScore
from sonorant_ema.chance import chance_correlation, measured_seconds
from sonorant_ema.errors import EXPLANATION, RAW_COLUMNS, TrackErrors, TrackScores
from sonorant_ema.illustrations import illustrations

# With less speech than this, chance is as large as the differences between good and poor models.
ENOUGH_SECONDS = 15.0
_WEAKEST_R = 0.1
_FAR = 3.0  # times the error of the mean

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class Assessment:
    """The `predicted` tracks of the `test` recordings. `reference` gives the mean and the trend.

    `cautions` are further sentences that a reader of the figures should know.
    """

    test: Sequence[EmaRecording]
    predicted: Sequence[Track]
    reference: Sequence[EmaRecording]
    cautions: Sequence[str] = ()

    def score(self, faults: dict[str, str]) -> InversionScore:
        """Return the figures, and log the warnings that go with them."""
        for warning in self._warnings:
            log.warning(warning)
        scores, names = self._scores, list(self._scores.figures)
        rows = zip(scores.channels, scores.raw.rows, scores.processed.rows, strict=False)
        return InversionScore(
            **scores.figures,
            channels={c: dict(zip(names, [*raw, *rest], strict=True)) for c, raw, rest in rows},
            seconds=self._seconds,
            chance_r=self._chance,
            enough_speech=self._seconds >= ENOUGH_SECONDS,
            warnings=self._warnings,
            errors=scores.table(self._baseline),
            faults=faults,
        )

    def sections(self, faults: dict[str, str]) -> list[Section]:
        """Return the report: the verdict and errors, one recording's pictures, and each's error."""
        rmse, r = Table(RAW_COLUMNS, self._scores.raw.rows[-1:]).cells[0]
        extent = (
            f"On {self._seconds:.1f} s of speech, the average RMSE is {rmse} mm and r is {r}. "
            f"Once in 100 tests, unrelated audio would reach r = {self._chance:.2f}."
        )
        skipped = Table(["recording", "cause"], sorted(faults.items()))
        return [
            *([Section("Caution", " ".join(self._warnings))] if self._warnings else []),
            Section("Errors", f"{extent} {EXPLANATION}", [self._scores.table(self._baseline)]),
            *illustrations(self.test, self.predicted, "the model"),
            Section("Recordings", "The largest errors come first.", [self._by_recording()]),
            *([Section("Skipped", "These recordings were not used.", [skipped])] if faults else []),
        ]

    @cached_property
    def _scores(self) -> TrackScores:
        return TrackScores.of(self.test, self.predicted, self.reference)

    @cached_property
    def _baseline(self) -> TrackErrors:
        return TrackErrors.of_the_mean(self.test, self.reference)

    @cached_property
    def _seconds(self) -> float:
        return measured_seconds(self.test)

    @cached_property
    def _chance(self) -> float:
        return chance_correlation(self.test, self.predicted)

    @cached_property
    def _warnings(self) -> list[str]:
        warnings = list(self.cautions)
        if self._seconds < ENOUGH_SECONDS:
            warnings.append(
                f"There is too little held-out speech to judge the model by: {self._seconds:.1f} "
                f"s, where {ENOUGH_SECONDS:g} s are needed. On so little, unrelated audio can "
                f"score r = {self._chance:.2f}. Add more recordings."
            )
        return warnings + self._failure()

    def _failure(self) -> list[str]:
        """Return a warning if the predictions do not follow the tracks."""
        correlation = self._scores.figures["r"] or 0.0
        is_related = correlation > max(_WEAKEST_R, self._chance)
        error, baseline = np.nansum(self._scores.raw.rmse), np.nansum(self._baseline.rmse)
        is_closer = error <= 0.97 * baseline
        if is_related and is_closer:
            return []
        rival = "chance" if is_closer and correlation > _WEAKEST_R else "guessing the mean"
        remedy = "Train on more speech, and check that each track belongs to its audio."
        if (is_related and error > baseline) or error > _FAR * baseline:
            remedy = (
                "They lie away from its predictions, so check that the speaker, the units, the "
                "axes and the coils' places are those of training."
            )
        return [
            f"On held-out speech, the model follows the tracks no better than {rival}. {remedy}"
        ]

    def _by_recording(self) -> Table:
        """Training cuts long recordings into pieces, and those of one recording share a row."""
        pairs: dict[str, list[tuple[EmaRecording, Track]]] = {}
        for recording, track in zip(self.test, self.predicted, strict=True):
            pairs.setdefault(recording.id, []).append((recording, track))
        rows = []
        for key, own in pairs.items():
            recordings, tracks = zip(*own, strict=True)
            errors = TrackErrors.of(recordings, tracks).rows[-1]
            rows.append((key, measured_seconds(recordings), errors[0], errors[1]))
        rows.sort(key=lambda row: -(row[2] or 0.0))
        return Table(["recording", "speech, s", *RAW_COLUMNS], rows)
