"""The plugin behind `--export htk`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from sonorant.data.word_lattice import WordLattice
from sonorant.interfaces.annotations import ExportJob, Passed, Result
from sonorant.runtime.outputs import file_name
from sonorant_htk.mlf import write_mlf
from sonorant_htk.slf import read_slf, write_slf
from sonorant_htk.word_alignment import word_lattice


@dataclass(frozen=True)
class HtkExport:
    """`words.mlf` and `phones.mlf` of alignments, or an SLF lattice for each hypothesis."""

    def files(self, job: ExportJob) -> list[str]:
        if job.is_alignment:
            return ["words.mlf", "phones.mlf"]
        return [file_name(key, ".slf") for key in job.utterances]

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        job.output.claim(self.files(job))
        yield from (_write_labels if job.is_alignment else _write_lattices)(job, results)

    def read_lattices(
        self, job: ExportJob, files: Sequence[Path], words: Path | None
    ) -> dict[str, WordLattice]:
        by_id = {unquote(file.name.rpartition(".slf")[0]): file for file in files}
        return {key: read_slf(file) for key, file in by_id.items() if key in job.utterances}


def _write_labels(job: ExportJob, results: Iterable[Result]) -> Passed:
    ordered = sorted(results, key=lambda result: result[0].id)
    write_mlf(job.output.path / "words.mlf", {u.id: t.word_intervals() for u, t in ordered})
    phones = job.model.recogniser.lexicon.phones
    intervals = {u.id: t.phone_intervals(phones, pauses=True) for u, t in ordered}
    write_mlf(job.output.path / "phones.mlf", intervals)
    yield from ordered


def _write_lattices(job: ExportJob, results: Iterable[Result]) -> Passed:
    lexicon = job.model.recogniser.lexicon
    job.output.discard(file_name(key, ".slf") for key in job.utterances)
    for utterance, transcript in results:
        if transcript.lattice:
            in_frames = word_lattice(transcript.lattice, lexicon, transcript.weights, shift=1)
            times = transcript.seconds_at(np.array(in_frames.times)).tolist()
            path = job.output.path / file_name(utterance.id, ".slf")
            write_slf(path, utterance.id, replace(in_frames, times=times))
        yield utterance, transcript
