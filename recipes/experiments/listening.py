"""The section of a report in which wrong utterances can be heard and seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from sonorant_recipes.experiments.outcome import Outcome

from sonorant.data.tiers import Interval
from sonorant.data.transcript import Transcript
from sonorant.evaluation.clips import MOST_BYTES, byte_size, make_clip
from sonorant.evaluation.results import Section

_LONGEST_SECONDS = 60.0


def listening(
    outcomes: Mapping[str, Outcome], references: Mapping[str, Transcript], phones: Sequence[str]
) -> Section:
    """The last system's wrong utterances come first, and the shortest first among them."""
    name, last = list(outcomes.items())[-1]
    bytes_left = MOST_BYTES
    clips = []
    wrong_in_any = np.any([outcome.errors for outcome in outcomes.values()], axis=0)
    wrong = sorted(
        (not last_errors, last.transcripts[u.id].seconds, u.id, u)
        for u, last_errors, any_errors in zip(
            last.utterances, last.errors, wrong_in_any, strict=True
        )
        if any_errors and u.id in last.transcripts and u.kind != "matrix"
    )
    for _, seconds, key, utterance in wrong:
        if bytes_left > 0 and seconds <= _LONGEST_SECONDS:
            reference = references.get(key)
            hypotheses = {system: o.transcripts.get(key) for system, o in outcomes.items()}
            clips.append(
                make_clip(
                    utterance,
                    dict(_tiers(reference, hypotheses, name, phones)),
                    last.pairs(utterance),
                )
            )
            bytes_left -= byte_size(clips[-1])
    text = (
        f"{len(clips)} of the {len(wrong)} utterances with an error, those of {name} first. "
        "Below the forced alignment of each transcript are its rivals. Click a label to hear it."
    )
    return Section("Listen to the errors", text, clips=clips)


def _tiers(
    reference: Transcript | None,
    hypotheses: Mapping[str, Transcript | None],
    last: str,
    phones: Sequence[str],
) -> Iterator[tuple[str, list[Interval]]]:
    """Each distinct word string appears once, and the runner-up of the last system too."""
    rivals = {"reference": reference, last: hypotheses[last]} | dict(hypotheses)
    if (best := hypotheses[last]) and len(best.nbest) > 1:
        rivals[f"{last}, second best"] = replace(best, nbest=best.nbest.take([1]), posteriors=None)
    shown = set()
    for name, transcript in rivals.items():
        if transcript and (name == last or tuple(map(str.casefold, transcript.words)) not in shown):
            shown.add(tuple(map(str.casefold, transcript.words)))
            yield name, transcript.word_intervals()
            if name in ("reference", last):
                yield f"{name}: phones", transcript.phone_intervals(phones)
