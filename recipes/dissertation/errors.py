"""The dissertation's analyses of errors: by class of word, and by kind of segmentation."""

import string
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from sonorant_recipes.dissertation import COMBINED, OWN, SOURCE
from sonorant_recipes.experiments.outcome import Outcome
from sonorant_recipes.experiments.recognition import Experiment

from sonorant.data import Array
from sonorant.data.alignment import LABEL, START
from sonorant.data.phones import PAUSE
from sonorant.evaluation.results import Section, Table

_DIGITS = ("zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# Each class's words, and the dissertation's WER % for HMMs and for SVMs.
_CLASSES = {
    "a-set": ((*"ahjk", "eight"), "13.5", "11.5"),
    "e-set": ((*"bcdegptvz", "three"), "23.1", "22.4"),
    "digits": (_DIGITS, "5.1", "6.4"),
    "alphabets": (tuple(string.ascii_lowercase), "15.1", "14.3"),
    "nasals": (tuple("mn"), "12.1", "12.9"),
    "plosives": (tuple("bdpt"), "22.6", "21.0"),
}
_TOLERANCE = 0.03  # seconds
_KINDS = ("alike", "type A", "type B")


@dataclass(frozen=True)
class WordClasses:
    """Errors of HMMs, of SVMs and of their combination by class of word."""

    def run(self, experiment: Experiment) -> Section:
        outcomes = [experiment.outcome(experiment.system(name)) for name in ("tri", OWN, COMBINED)]
        rows = [
            [name, *(class_wer(outcome, words) for outcome in outcomes), *published]
            for name, (words, *published) in _CLASSES.items()
        ]
        rows.append(["overall", *(outcome.total.wer for outcome in outcomes), "11.9", "11.8"])
        members = "; ".join(f"{name}: {' '.join(words)}" for name, (words, *_) in _CLASSES.items())
        text = (
            f"WER % on {experiment.label}, with the systems tri, {OWN} and {COMBINED}. An error "
            "belongs to the reference word, and an insertion to the recognised word. "
            f"The dissertation does not list its classes. Ours are {members}."
        )
        columns = ["class", "HMM", "SVM", "combined", f"HMM: {SOURCE}", f"SVM: {SOURCE}"]
        return Section("Errors by word class", text, [Table(columns, rows)])


def class_wer(outcome: Outcome, words: Collection[str]) -> float | None:
    pairs = [pair for utterance in outcome.utterances for pair in outcome.pairs(utterance)]
    spoken = sum(reference in words for reference, _ in pairs)
    wrong = sum(
        reference != hypothesis and (reference or hypothesis) in words
        for reference, hypothesis in pairs
    )
    return 100 * wrong / spoken if spoken else None


@dataclass(frozen=True)
class SegmentationErrors:
    """How the segments of hypotheses differ from those of the reference."""

    def run(self, experiment: Experiment) -> Section:
        system = experiment.system("tri")
        outcome, truths = (
            experiment.outcome(system),
            experiment.references(experiment.models(system)),
        )
        firsts, every = Counter[str](), Counter[str]()
        for key in truths.keys() & outcome.transcripts.keys():
            nbest, truth = outcome.transcripts[key].nbest, truths[key]
            kinds = [
                difference(truth.phone_segments, nbest.segments_of(n), _TOLERANCE / truth.shift)
                for n in range(len(nbest))
            ]
            firsts[kinds[0]] += 1
            every.update(kinds)
        counts = {"first hypotheses": firsts, "all in the N-best lists": every}
        rows = [[name, *(by_kind[kind] for kind in _KINDS)] for name, by_kind in counts.items()]
        text = (
            f"Counts on {experiment.label}, against forced alignments, without pauses. A type "
            f"A error has as many phones, but a boundary that is over {1000 * _TOLERANCE:.0f} ms "
            "away. A type B error has another number of phones. The original figure is lost, "
            "so these definitions are ours. It is said only that type B is common on Alphadigits."
        )
        return Section("Segmentation errors", text, [Table(["hypotheses", *_KINDS], rows)])


def difference(truth: Array, hypothesis: Array, tolerance: float) -> str:
    """Name the way in which two (N, 3) segmentations differ. `tolerance` is in frames."""
    wanted, actual = (rows[rows[:, LABEL] != PAUSE, START:] for rows in (truth, hypothesis))
    if len(wanted) != len(actual):
        return "type B"
    return "type A" if (abs(wanted - actual) > tolerance + 1e-6).any() else "alike"
