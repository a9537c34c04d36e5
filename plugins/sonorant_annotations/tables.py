"""The exports that write CSV files."""

from collections.abc import Iterable
from dataclasses import dataclass

from sonorant.data.transcript import Transcript
from sonorant.formats.spreadsheet import write_rows
from sonorant.interfaces.annotations import ExportJob, Passed, Result, is_flagged

_FLAGGED_COLUMNS = (
    "utterance",
    "doubt",
    "recording",
    "worst second",
    "transcript",
    "speech without text",
    "text not spoken",
)


@dataclass(frozen=True)
class FlaggedExport:
    """`flagged.csv`, which lists the transcripts that do not match their speech, worst first."""

    def files(self, job: ExportJob) -> list[str]:
        return ["flagged.csv"] if job.is_alignment else []

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        flagged = []
        for utterance, transcript in results:
            if is_flagged(transcript):
                flagged.append((utterance, transcript))
            yield utterance, transcript
        flagged.sort(key=lambda result: (-result[1].doubt, result[0].id))
        rows = (
            [
                u.id,
                round(t.doubt, 2),
                u.source,
                round(u.start + _worst_time(t), 2),
                " ".join(u.words or ()),
                "; ".join(f"{u.start + a:.2f} to {u.start + b:.2f}" for a, b in t.untranscribed),
                "; ".join(
                    f"at {u.start + run.time:.2f}: {' '.join(run.words)}" for run in t.unspoken
                ),
            ]
            for u, t in flagged
        )
        for name in self.files(job):
            write_rows(job.output.path / name, _FLAGGED_COLUMNS, rows)


def _worst_time(transcript: Transcript) -> float:
    """Return where the first thing was skipped, or else where the words fit worst."""
    skips = [start for start, _ in transcript.untranscribed]
    skips += [run.time for run in transcript.unspoken]
    return min(skips, default=transcript.doubt_at)
