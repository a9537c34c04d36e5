"""A format in which `align` and `decode` write their results."""

from collections.abc import Iterable
from dataclasses import dataclass

from sonorant.formats.files import write_lines
from sonorant.interfaces.annotations import ExportJob, Passed, Result
from sonorant.options import option
from sonorant.runtime.outputs import file_name


@dataclass(frozen=True)
class Example:
    """A file for each utterance, which Audacity imports as a track of labels."""

    decimals: int = option(3, "of the times in seconds", least=0)

    def files(self, job: ExportJob) -> list[str]:
        return [file_name(key, ".labels.txt") for key in job.utterances]

    def write(self, job: ExportJob, results: Iterable[Result]) -> Passed:
        for utterance, transcript in results:
            lines = (
                f"{start:.{self.decimals}f}\t{end:.{self.decimals}f}\t{word}"
                for start, end, word in transcript.word_intervals(utterance.start)
            )
            write_lines(job.output.path / file_name(utterance.id, ".labels.txt"), lines)
            yield utterance, transcript
