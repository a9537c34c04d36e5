"""The exports that write each recording's tiers."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sonorant.asr.results import LONG_SECONDS
from sonorant.data.corpus import Utterance
from sonorant.errors import SonorantError
from sonorant.formats import audio
from sonorant.interfaces.annotations import ExportJob, Passed, Result
from sonorant.options import option
from sonorant_annotations.elan_writing import write_eaf
from sonorant_annotations.praat import write_textgrid
from sonorant_annotations.recording_files import recording_names, write_each_recording
from sonorant_annotations.recording_tiers import recording_tiers


@dataclass(frozen=True)
class TextGridExport:
    """A TextGrid for each recording, with the user's own tiers and then the words and phones."""

    short: bool = option(True, "also for recordings that are short and have no annotations")

    def files(self, job: ExportJob) -> list[str]:
        # Hypotheses are still worth writing if all the TextGrids must be kept.
        return list(recording_names(job, ".TextGrid").values()) if job.is_alignment else []

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        def write_file(path: Path, results: list[Result]) -> None:
            write_textgrid(path, recording_tiers(job, results), _seconds(results[0][0]))

        return write_each_recording(job, results, ".TextGrid", write_file, self._is_wanted)

    def _is_wanted(self, results: list[Result]) -> bool:
        return self.short or any(u.annotation or t.seconds > LONG_SECONDS for u, t in results)


@dataclass(frozen=True)
class ElanExport:
    """An `.eaf` file for each recording, with the tiers of its TextGrid and a link to its audio."""

    def files(self, job: ExportJob) -> list[str]:
        return list(recording_names(job, ".eaf").values())

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        def write_file(path: Path, results: list[Result]) -> None:
            first, _ = results[0]
            is_file = first.kind == "audio" and Path(first.audio).is_file()
            write_eaf(path, recording_tiers(job, results), Path(first.audio) if is_file else None)

        return write_each_recording(job, results, ".eaf", write_file)


def _seconds(utterance: Utterance) -> float:
    with suppress(SonorantError):  # Features have no recording to measure.
        return audio.audio_info(replace(utterance, start=0.0, end=None)).seconds
    return 0.0
