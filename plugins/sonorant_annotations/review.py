"""The page on which to listen to the doubtful places of an alignment."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sonorant.data.corpus import Utterance
from sonorant.data.tiers import Interval
from sonorant.data.transcript import Transcript
from sonorant.data.words import is_note
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Clip, Section, Table
from sonorant.formats.files import write_lines
from sonorant.interfaces.annotations import DOUBTFUL, ExportJob, Passed, Result
from sonorant.options import option
from sonorant_annotations.skips import clock, unspoken, untranscribed

_TITLE = "Doubtful places in the alignment"
_NOTHING_DOUBTFUL = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{_TITLE}</title>
<body style="font: 16px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto">
<h1>{_TITLE}</h1><p>There are none in the utterances that were aligned.</p></body></html>"""
_UNTRANSCRIBED, _UNSPOKEN = "Speech without text", "Text that was not spoken"
_FLAGGED, _WORDS = "Transcripts that fit badly", "Least confident words"
_ADVICE = {
    _UNTRANSCRIBED: "No words were put here. Add them to the transcript if you need them.",
    _UNSPOKEN: "These words were left out. Each clip has the place where they would have stood.",
    _FLAGGED: "Each clip has the second in which the words fit their speech worst.",
    _WORDS: "Check the spelling, the pronunciation and the boundaries of each.",
}
_CONTEXT = 1.5  # seconds on each side of a place
_LONGEST_CLIP = 12.0  # seconds
_MOST_LISTED = 100  # places of each kind
_LONGEST_NOTE = 200  # characters


class _Place(NamedTuple):
    """The `span` has times in the recording, and says what is wrong. The worst weighs most."""

    kind: str
    weight: float
    span: Interval
    result: Result


@dataclass(frozen=True)
class ReviewExport:
    """`review.html`, which holds its own sound, and so works offline."""

    confidence: float = option(0.5, "words below it are doubtful", least=0, most=1)
    clips: int = option(8, "most clips of each kind; the other places are only listed", least=0)

    def files(self, job: ExportJob) -> list[str]:
        return ["review.html"] if job.is_alignment else []

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        places = list[_Place]()
        for result in results:
            places += self._places(*result)
            yield result
        places.sort(key=lambda place: (-place.weight, place.result[0].id, place.span))
        for name in self.files(job):
            if places:
                self._write_page(
                    job.output.path / name, places, job.model.recogniser.lexicon.phones
                )
            else:
                write_lines(job.output.path / name, [_NOTHING_DOUBTFUL])

    def _places(self, utterance: Utterance, transcript: Transcript) -> Iterator[_Place]:
        result = utterance, transcript
        for span in untranscribed(*result):
            seconds = span.end - span.start
            yield _Place(_UNTRANSCRIBED, seconds, span._replace(text=f"{seconds:.1f} s"), result)
        for span in unspoken(*result):
            yield _Place(_UNSPOKEN, len(span.text), span, result)
        if transcript.doubt > DOUBTFUL:
            start = utterance.start + transcript.doubt_at
            span = Interval(start, start + 1, f"doubt {transcript.doubt:.2f}")
            yield _Place(_FLAGGED, transcript.doubt, span, result)
        confidences = transcript.confidences
        low = np.flatnonzero(confidences < self.confidence).tolist()
        # A note has no spelling or pronunciation to check.
        if doubtful := [n for n in low if not is_note(transcript.words[n])]:
            words = transcript.word_intervals(utterance.start)
            for n in doubtful:
                span = words[n]._replace(text=f"{words[n].text} (confidence {confidences[n]:.2f})")
                yield _Place(_WORDS, -confidences[n], span, result)

    def _write_page(self, path: Path, places: list[_Place], phones: Sequence[str]) -> None:
        # These load the libraries for sound, pictures and templates, which a clean run can spare.
        from sonorant.evaluation.clips import MOST_BYTES
        from sonorant.evaluation.report import write_page

        by_kind = {kind: [place for place in places if place.kind == kind] for kind in _ADVICE}
        by_kind = {kind: chosen for kind, chosen in by_kind.items() if chosen}
        sections = []
        for kind, chosen in by_kind.items():
            clips = _clips(chosen[: self.clips], phones, MOST_BYTES // len(by_kind))
            rows = [
                [place.result[0].source, clock(place.span.start), _shortened(place.span.text)]
                for place in chosen[:_MOST_LISTED]
            ]
            text = _ADVICE[kind]
            if len(rows) < len(chosen):
                text += f" These are the worst {len(rows)} of {len(chosen)}."
            if clips:
                text += " Click a label in a clip to hear it."
            table = Table(["recording", "time", "what"], rows)
            sections.append(Section(kind, text, [table], clips=clips))
        write_page(path, _TITLE, sections)


def _clips(places: list[_Place], phones: Sequence[str], bytes_left: int) -> list[Clip]:
    from sonorant.evaluation.clips import byte_size, make_clip

    clips = []
    for place in places:
        utterance, transcript = place.result
        start = max(place.span.start - _CONTEXT, utterance.start)
        end = min(
            place.span.end + _CONTEXT, start + _LONGEST_CLIP, utterance.start + transcript.seconds
        )
        if bytes_left <= 0 or end <= start or utterance.kind == "matrix":
            continue
        mark = Interval(place.span.start - 0.05, place.span.end + 0.05, "here")
        tiers = {
            "place": _excerpt([mark], start, end),
            "words": _excerpt(transcript.word_intervals(utterance.start), start, end),
            "phones": _excerpt(transcript.phone_intervals(phones, utterance.start), start, end),
        }
        name = f"{utterance.source} at {clock(place.span.start)}: {_shortened(place.span.text)}"
        with suppress(SonorantError):  # The place is still listed if its audio has since gone.
            clip = make_clip(replace(utterance, start=start, end=end), tiers, [])
            clips.append(replace(clip, name=name))
            bytes_left -= byte_size(clip)
    return clips


def _excerpt(intervals: Iterable[Interval], start: float, end: float) -> list[Interval]:
    """Return what lies between two times, with times from the first."""
    return [
        Interval(round(max(a, start) - start, 3), round(min(b, end) - start, 3), _shortened(text))
        for a, b, text in intervals
        if a < end and b > start
    ]


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_NOTE else f"{text[:_LONGEST_NOTE]}…"
