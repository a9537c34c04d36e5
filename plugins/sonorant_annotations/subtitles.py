"""The exports that write subtitles: SubRip (SRT), and the W3C's WebVTT."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sonorant.formats.files import write_lines
from sonorant.interfaces.annotations import ExportJob, Passed, Result
from sonorant_annotations.cues import Cue, CueLayout
from sonorant_annotations.recording_files import recording_names, write_each_recording
from sonorant_annotations.recording_tiers import words_by_speaker

# SRT has no escapes, so an invisible word joiner keeps text from reading as a tag or an arrow.
_SRT_MARKUP = re.compile(r"<(?=[^\s\u2060])|\{|\\|--(?=>)|&(?=#?\w+;)")


@dataclass(frozen=True)
class SrtExport(CueLayout):
    """An `.srt` file for each recording. With several speakers, a turn starts with its name."""

    def files(self, job: ExportJob) -> list[str]:
        return list(recording_names(job, ".srt").values())

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        def write_file(path: Path, results: list[Result]) -> None:
            cues = self.cues(words_by_speaker(job, results), _end(results), labelled=True)
            write_lines(path, _srt_lines(cues))

        return write_each_recording(job, results, ".srt", write_file)


@dataclass(frozen=True)
class VttExport(CueLayout):
    """A `.vtt` file for each recording. With several speakers, each cue has a voice tag."""

    def files(self, job: ExportJob) -> list[str]:
        return list(recording_names(job, ".vtt").values())

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        def write_file(path: Path, results: list[Result]) -> None:
            cues = self.cues(words_by_speaker(job, results), _end(results), labelled=False)
            write_lines(path, _vtt_lines(cues))

        return write_each_recording(job, results, ".vtt", write_file)


def _end(results: list[Result]) -> float:
    return max(utterance.start + transcript.seconds for utterance, transcript in results)


def _srt_lines(cues: list[Cue]) -> Iterator[str]:
    for number, cue in enumerate(cues, 1):
        yield f"{number}\n{_timing(cue, ',')}"
        yield from (_SRT_MARKUP.sub("\\g<0>\u2060", line) for line in cue.lines)
        yield ""


def _vtt_lines(cues: list[Cue]) -> Iterator[str]:
    yield "WEBVTT\n"
    for cue in cues:
        name = html.escape(" ".join(cue.speaker.split()), quote=False)
        text = html.escape("\n".join(cue.lines), quote=False)
        yield _timing(cue, ".")
        yield f"<v {name}>{text}\n" if name else f"{text}\n"


def _timing(cue: Cue, point: str) -> str:
    return f"{_timestamp(cue.start, point)} --> {_timestamp(cue.end, point)}"


def _timestamp(time: float, point: str) -> str:
    seconds, milliseconds = divmod(round(1000 * time), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{milliseconds:03}"
