"""Aligns a recording in one piece again, where its TextGrid has cut it into phrases.

A corrected boundary is told from an untouched one by making the alignment once more. Without the
text file from which it was first made, the words come from the TextGrid a phrase at a time, and
that moves many boundaries a little.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sonorant.asr.model import Model
from sonorant.asr.results import Result
from sonorant.data.corpus import Faults, Utterance
from sonorant.formats.folder import Reading, read_data
from sonorant.runtime.workspace import Workspace


def whole_alignments(
    model: Model, alignments: Sequence[Result], data: Path, workspace: Workspace
) -> list[Result]:
    """Return unrefined alignments of whole recordings, or none if no TextGrid divided any."""
    phrases, utterances = defaultdict[str, list[Utterance]](list), []
    for utterance, _ in sorted(alignments, key=lambda result: result[0].start):
        if utterance.annotation:
            phrases[utterance.source].append(utterance)
        else:
            utterances.append(utterance)  # A speaker's recordings are normalised together.
    if not phrases:
        return []
    for recording in read_data(data, False, Faults(), Reading(whole=True)):
        if parts := phrases[recording.id]:
            words = tuple(word for part in parts for word in part.words or ())
            utterances.append(replace(recording, words=words, annotation=parts[0].annotation))
    utterances.sort(key=lambda utterance: utterance.id)
    return list(replace(model, refine=False).align(utterances, workspace, Faults()))
