"""The exports that write CSV files. Times are seconds from the start of the recording."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sonorant.data.corpus import Utterance
from sonorant.data.tiers import Interval
from sonorant.data.transcript import Transcript
from sonorant.errors import listing
from sonorant.formats.spreadsheet import write_rows
from sonorant.interfaces.annotations import ExportJob, Passed, Result, is_flagged
from sonorant_annotations.earlier_runs import FLAGGED
from sonorant_annotations.recording_tiers import words_by_speaker
from sonorant_annotations.skips import clock, unspoken, untranscribed

_LABEL_COLUMNS = ("recording", "utterance", "speaker", "tier", "label")
_NUMBER_COLUMNS = ("start", "end", "duration", "confidence")
_FLAGGED_COLUMNS = ("utterance", "doubt", "recording", "worst second", "transcript")
_SKIP_COLUMNS = ("speech without text", "text not spoken")
_LONGEST_CELL = 32_000  # characters; Excel takes 32,767
_MOST_NOTED = 5  # places on the terminal

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class CsvExport:
    """`intervals.csv`, with a row for each word and then for each of its phones."""

    def files(self, job: ExportJob) -> list[str]:
        return ["intervals.csv"]

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        by_recording = defaultdict(list)
        for utterance, transcript in results:
            by_recording[utterance.source].append((utterance, transcript))
            yield utterance, transcript
        rows = (row for name in sorted(by_recording) for row in _rows(job, by_recording[name]))
        columns = (*_LABEL_COLUMNS, *_NUMBER_COLUMNS, "word")
        write_rows(job.output.path / "intervals.csv", columns, rows)


def _rows(job: ExportJob, results: list[Result]) -> Iterator[list[object]]:
    """A phone has the confidence of its word."""
    pairs = [(name, word) for name, words in words_by_speaker(job, results) for word in words]
    for name, word in sorted(pairs, key=lambda pair: pair[1].start):
        utterance = job.utterances[word.turn[0]]
        place = utterance.source, utterance.id, name.strip() or utterance.speaker
        for tier, intervals in (("word", [Interval(*word[:3])]), ("phone", word.phones)):
            for start, end, label in intervals:
                numbers = start, end, round(end - start, 4), round(word.confidence, 3)
                yield [*place, tier, label, *numbers, word.word]


@dataclass(frozen=True)
class FlaggedExport:
    """`flagged.csv`, which lists the transcripts that do not match their speech, worst first."""

    def files(self, job: ExportJob) -> list[str]:
        return [FLAGGED] if job.is_alignment else []

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        flagged = []
        for utterance, transcript in results:
            if is_flagged(transcript):
                flagged.append((utterance, transcript))
            yield utterance, transcript
        flagged.sort(key=lambda result: (-result[1].doubt, result[0].id))
        rows = (_flagged_row(*result) for result in flagged)
        for name in self.files(job):
            write_rows(job.output.path / name, (*_FLAGGED_COLUMNS, *_SKIP_COLUMNS), rows)
        _note_skips(flagged)


def _flagged_row(utterance: Utterance, transcript: Transcript) -> list[object]:
    """The worst second is where the first thing was skipped, or else where the words fit worst."""
    stretches, runs = untranscribed(utterance, transcript), unspoken(utterance, transcript)
    skips = [skip.start for skip in (*stretches, *runs)]
    return [
        utterance.id,
        round(transcript.doubt, 2),
        utterance.source,
        round(min(skips, default=utterance.start + transcript.doubt_at), 2),
        _cell(" ".join(utterance.words or ())),
        _cell("; ".join(f"{start:.2f} to {end:.2f}" for start, end, _ in stretches)),
        _cell("; ".join(f"at {time:.2f}: {text}" for time, _, text in runs)),
    ]


def _cell(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"


def _note_skips(flagged: list[Result]) -> None:
    stretches = [
        f"{result[0].source} from {clock(start)} to {clock(end)}"
        for result in flagged
        for start, end, _ in untranscribed(*result)
    ]
    runs = [
        f"{len(text.split())} in {result[0].source} at {clock(time)}"
        for result in flagged
        for time, _, text in unspoken(*result)
    ]
    if stretches:
        log.warning("Skipped speech that has no text: %s.", listing(stretches, _MOST_NOTED))
    if runs:
        log.warning("Left out words that were not spoken: %s.", listing(runs, _MOST_NOTED))
