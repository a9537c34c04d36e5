"""The sections of a recognition report."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sonorant_recipes.experiments import plots
from sonorant_recipes.experiments.outcome import Outcome

from sonorant.data.alignment import LABEL
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.data.transcript import Transcript
from sonorant.evaluation import wer
from sonorant.evaluation.results import AlignedErrors, Section, Table

_MOST_LISTED_WORDS = 1500  # of wrong utterances shown for each system
_FACTORS = np.geomspace(0.1, 10_000, 16).tolist()


class Published(NamedTuple):
    """The dissertation's WER % on a `corpus`, for those of our systems that reproduce its own."""

    corpus: str
    wer: Mapping[str, float]


def error_rates(
    outcomes: Mapping[str, Outcome], setting: str, published: Published | None = None
) -> Section:
    columns = ["system", "WER %", "95 % interval", "errors", "words", "sub", "del", "ins"]
    rows = [
        [name, o.total.wer, "{:.1f} to {:.1f}".format(*o.interval), *_counts(o.total)]
        for name, o in outcomes.items()
    ]
    table = Table(columns, rows)
    if published:
        setting += (
            f" The last column quotes the dissertation's WER % on {published.corpus}, beside our "
            "runs of its baseline and its hybrids."
        )
        for name, row in zip(outcomes, rows, strict=True):
            row += ["dissertation" if name in published.wer else "ours", published.wer.get(name)]
        heading = f"published, {published.corpus}"
        table = Table([*columns, "method", heading], rows, {heading: 1})
    quality = [
        [name, o.oracle.total.wer, o.normalised_cross_entropy] for name, o in outcomes.items()
    ]
    return Section(
        "Word errors",
        f"{setting} Intervals come from resampling speakers, or utterances if there are under "
        "five speakers. NCE is the normalised cross entropy "
        "of the word confidences: 0 is no better than a constant, and 1 is perfect.",
        [table, Table(["system", "WER % of the best in each list", "NCE"], quality)],
    )


def _counts(total: wer.Errors) -> list[int]:
    return [total.errors, total.words, total.substitutions, total.deletions, total.insertions]


def aligned_errors(outcomes: Mapping[str, Outcome]) -> Section:
    lists = []
    for name, outcome in outcomes.items():
        wrong = [u for u, count in zip(outcome.utterances, outcome.errors, strict=True) if count]
        title = f"{name}: {len(wrong)} of {len(outcome.utterances)} utterances have errors"
        count = int(
            (np.cumsum([1 + len(u.words or ()) for u in wrong]) <= _MOST_LISTED_WORDS).sum()
        )
        if count < len(wrong):
            title += f" (the first {count} are shown)"
        lists.append(AlignedErrors(title, {u.id: outcome.pairs(u) for u in wrong[:count]}))
    return Section("Aligned errors", "Each reference stands above its hypothesis.", errors=lists)


def combination(outcomes: Mapping[str, Outcome]) -> list[Section]:
    """Return a section with a curve for each system that adds a score to the HMM's, if any does."""
    combined = {name: outcome for name, outcome in outcomes.items() if outcome.factors}
    if not combined:
        return []
    lines, chosen = {}, {}
    for name, outcome in combined.items():
        tuned = float(np.median(outcome.factors))
        factors = sorted([*_FACTORS, tuned])
        lines[name] = factors, [outcome.at_factor(factor).total.wer for factor in factors]
        chosen[name] = tuned, outcome.total.wer
    rows = [[name, tuned_factors(o), o.total.wer] for name, o in combined.items()]
    text = (
        "Hypotheses are ranked by the rescorer's score + HMM score / factor. Each score has its "
        "own part of the LM's score and the word penalty, so no factor removes those. The ring "
        "marks the factor that was tuned on held-out speech, in which these curves played no part."
    )
    pictures = [plots.curves(lines, chosen, ("factor", "WER %"))]
    table = Table(["system", "tuned factor", "WER %"], rows)
    return [Section("Score combination", text, [table], pictures)]


def tuned_factors(outcome: Outcome) -> str:
    """With folds, each has a factor of its own."""
    return ", ".join(f"{factor:.1f}" for factor in outcome.factors)


def phone_confusions(
    name: str, outcome: Outcome, references: Mapping[str, Transcript], phones: Sequence[str]
) -> Section:
    gap = len(phones)
    counts = np.zeros((gap + 1, gap + 1), int)
    for key in references.keys() & outcome.transcripts.keys():
        labels = (t.phone_segments[:, LABEL] for t in (references[key], outcome.transcripts[key]))
        reference, hypothesis = ((row[row != PAUSE] // WORD_POSITIONS).tolist() for row in labels)
        for pair in wer.align(reference, hypothesis):
            counts[tuple(gap if phone is None else phone for phone in pair)] += 1
    used = np.flatnonzero(counts.any(axis=0) | counts.any(axis=1))
    names = [[*phones, "none"][n] for n in used]
    text = (
        f"The phones that {name} recognised, against those of each transcript's forced alignment."
    )
    pictures = [plots.confusions(counts[np.ix_(used, used)], names)] if names else []
    return Section("Phone confusions", text, pictures=pictures)
