"""Plugins for file formats: those that read annotations, and those that write results."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

from sonorant.data.corpus import Faults, Utterance
from sonorant.data.tiers import Tier
from sonorant.data.transcript import Transcript
from sonorant.data.word_lattice import WordLattice
from sonorant.runtime.outputs import OutputFolder

Result = tuple[Utterance, Transcript]
Passed = Generator[Result, None, None]
DOUBTFUL = 1.0  # A transcript's doubt is scaled so that above this it is probably wrong.


def is_flagged(alignment: Transcript) -> bool:
    """Whether its words probably do not match its speech, or some of either was skipped."""
    return alignment.doubt > DOUBTFUL or bool(alignment.unspoken or alignment.untranscribed)


class AnnotationFormat(Protocol):
    """Kind `annotation`. It reads the files that end in one of its lower-case `suffixes`."""

    suffixes: ClassVar[tuple[str, ...]]

    def read(self, path: Path, audio: Path | None) -> list[Tier]:
        """Return the tiers in the file's order, with times in seconds from the start of `audio`."""


@dataclass(frozen=True)
class ExportJob:
    """One run of `align` or `decode`, with its `sonorant.Model`.

    `utterances` are by id, and have their tokens as they were typed. An export notes in `faults`
    why it could not write a file. Without `with_phones`, the user wants only words.
    """

    output: OutputFolder
    model: Any
    utterances: Mapping[str, Utterance]
    faults: Faults
    is_alignment: bool
    with_phones: bool = True


class Export(Protocol):
    """Kind `export`. It writes alignments or hypotheses in `job.output.path`."""

    def files(self, job: ExportJob) -> list[str]:
        """Return the names of the files that `write` may make."""

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        """Write the results through `formats.files`, and yield each one for the next export."""


@runtime_checkable
class LatticeExport(Export, Protocol):
    """An export for which `decode` keeps each transcript's lattice, and which reads them back."""

    def read_lattices(
        self, job: ExportJob, files: Sequence[Path], words: Path | None
    ) -> dict[str, WordLattice]:
        """Return lattices by utterance id. `words` is the symbol table, if the user gave one."""
