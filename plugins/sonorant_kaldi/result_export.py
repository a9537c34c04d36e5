"""The plugin behind `--export kaldi`. Its archives count frames, as Kaldi does, and not seconds."""

import gzip
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonorant.asr.exports import kaldi_ids
from sonorant.data import Array
from sonorant.data.word_lattice import WordLattice
from sonorant.errors import SonorantError
from sonorant.formats.files import replacing
from sonorant.formats.kaldi.ark import write_alignments
from sonorant.formats.kaldi.lang import read_symbols
from sonorant.interfaces.annotations import ExportJob, Passed, Result
from sonorant_kaldi.lattice_file import lattice_lines, read_lattices


@dataclass(frozen=True)
class KaldiExport:
    """`ali.gz` of alignments, or `lat.gz` of hypotheses."""

    def files(self, job: ExportJob) -> list[str]:
        return ["ali.gz" if job.is_alignment else "lat.gz"]

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        return (_write_alignments if job.is_alignment else _write_lattices)(job, results)

    def read_lattices(
        self, job: ExportJob, files: Sequence[Path], words: Path | None
    ) -> dict[str, WordLattice]:
        symbols = read_symbols(words) if words else kaldi_ids(job.model).words
        return read_lattices(files, symbols, job.utterances)


def _write_alignments(job: ExportJob, results: Iterable[Result]) -> Passed:
    ids = kaldi_ids(job.model)
    ordered = sorted(results, key=lambda result: result[0].id)
    rows = ((u.id, ids.transition_ids(t.phone_segments, _required(t.steps))) for u, t in ordered)
    write_alignments(job.output.path / "ali.gz", rows)
    yield from ordered


def _write_lattices(job: ExportJob, results: Iterable[Result]) -> Passed:
    """Write each lattice as it comes, since together they may not fit in memory."""
    ids, words = kaldi_ids(job.model), job.model.recogniser.lexicon.words
    id_of = {word: n for n, word in enumerate(ids.words)}
    numbers = np.array([*(id_of.get(word, -1) for word in words), 0])
    with (
        replacing(job.output.path / "lat.gz") as temporary,
        gzip.open(temporary, "wt", compresslevel=4, encoding="utf-8", newline="") as file,
    ):
        for utterance, transcript in results:
            if lattice := transcript.lattice:
                word_ids = numbers[lattice.links["word"]]
                if word_ids.min() < 0:
                    word = words[lattice.links["word"][word_ids.argmin()]]
                    raise SonorantError(
                        f"Kaldi's words.txt for this model lacks '{word}'. Export to htk."
                    )
                segments = lattice.segments[lattice.links["label"] >= 0]
                transitions = ids.transition_ids(segments, _required(transcript.steps))
                lines = lattice_lines(utterance.id, lattice, word_ids, transitions)
                file.writelines(f"{line}\n" for line in lines)
            yield utterance, transcript


def _required(hmm_states: Array | None) -> Array:
    if hmm_states is None:
        raise SonorantError("This model's system does not give HMM states. Export to htk.")
    return hmm_states
