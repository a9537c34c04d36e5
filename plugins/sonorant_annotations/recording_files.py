"""Writes a file for each recording, as soon as the results of all its utterances are in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from sonorant.errors import SonorantError
from sonorant.interfaces.annotations import ExportJob, Passed, Result
from sonorant.runtime.outputs import file_name
from sonorant_annotations.earlier_runs import FLAGGED


def recording_names(job: ExportJob, suffix: str) -> dict[str, str]:
    """Return each recording's file name, unless its id cannot name a file."""
    names = {}
    for recording in dict.fromkeys(utterance.source for utterance in job.utterances.values()):
        with suppress(SonorantError):
            names[recording] = file_name(recording, suffix)
    return names


def write_each_recording(
    job: ExportJob,
    results: Iterable[Result],
    suffix: str,
    write: Callable[[Path, list[Result]], None],
    is_wanted: Callable[[list[Result]], bool] = bool,
) -> Passed:
    """A file that cannot be written, as when the user has edited it, is its recording's fault."""
    expected = Counter(u.source for key, u in job.utterances.items() if key not in job.faults)
    pending = defaultdict[str, list[Result]](list)
    unheard = recording_names(job, suffix)

    def finish(recording: str) -> None:
        unheard.pop(recording, None)
        recording_results = sorted(pending.pop(recording), key=lambda result: result[0].id)
        if is_wanted(recording_results):
            try:
                write(job.output.path / file_name(recording, suffix), recording_results)
            except SonorantError as error:
                job.faults[recording] = f"{job.faults.get(recording, '')} {error}".strip()

    for utterance, transcript in results:
        pending[utterance.source].append((utterance, transcript))
        if len(pending[utterance.source]) == expected[utterance.source]:
            finish(utterance.source)
        yield utterance, transcript
    for recording in list(pending):
        finish(recording)
    job.output.discard(unheard[recording] for recording in unheard.keys() & _replaceable(job))


def _replaceable(job: ExportJob) -> set[str]:
    """Return the recordings whose earlier files cannot be the last copy of their transcripts."""
    if job.is_alignment:
        return {u.source for u in job.utterances.values() if any(map(_is_word, u.words or ()))}
    return set() if FLAGGED in job.output.written else {u.source for u in job.utterances.values()}


def _is_word(token: str) -> bool:
    return any(map(str.isalnum, token))
