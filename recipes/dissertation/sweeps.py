"""The dissertation's sweeps: segment proportions, kernels, and the factor that combines scores."""

from dataclasses import dataclass

import numpy as np
from sonorant_recipes.dissertation import COMBINED, FIRST, SOURCE
from sonorant_recipes.dissertation.oracles import informed
from sonorant_recipes.experiments.recognition import Experiment
from sonorant_recipes.experiments.sections import tuned_factors

from sonorant.evaluation.results import Section, Table
from sonorant.options import Settings

# The dissertation's WER %: with RBF and polynomial kernels, then on hypothesis and reference
# segments.
_PROPORTIONS = {"2-4-2": ("11.0", "11.3"), "3-4-3": ("11.0", "11.5"), "4-4-4": ("11.1", "11.4")}
_GAMMAS = {
    "0.1": ("13.2", "9.2"),
    "0.4": ("11.1", "7.2"),
    "0.5": ("11.1", "7.1"),
    "0.6": ("11.1", "7.0"),
    "0.7": ("11.0", "7.0"),
    "1.0": ("11.0", "7.0"),
    "5.0": ("12.7", "8.1"),
}
_ORDERS = {
    "3": ("11.6", "7.7"),
    "4": ("11.4", "7.6"),
    "5": ("11.5", "7.5"),
    "6": ("11.5", "7.5"),
    "7": ("11.9", "7.8"),
}
_RBF: Settings = {"classifier.kernel": "rbf"}
# The table of proportions names no order. Its 11.5 % at 3-4-3 is that of the orders 5 and 6.
_POLY: Settings = {"classifier.kernel": "poly", "classifier.degree": 5}
_FACTORS = {
    "100000": "11.8",
    "10000": "11.4",
    "1000": "10.9",
    "500": "10.8",
    "200": "10.6",
    "100": "10.7",
    "50": "10.8",
    "0.0001": "11.9",
}


@dataclass(frozen=True)
class Proportions:
    """The three ways of dividing a segment, with both kernels."""

    def run(self, experiment: Experiment) -> Section:
        def wer(proportions: str, kernel: Settings) -> float:
            changes = {"segments.proportions": proportions.split("-"), **kernel}
            return experiment.outcome(experiment.system(FIRST, changes)).total.wer

        rows = [[key, wer(key, _RBF), wer(key, _POLY), *t] for key, t in _PROPORTIONS.items()]
        columns = ["proportions", "RBF", "polynomial", f"RBF: {SOURCE}", f"polynomial: {SOURCE}"]
        text = f"WER % on {experiment.label}, with the system {FIRST}. The polynomial has order 5."
        return Section("Segment proportions", text, [Table(columns, rows)])


@dataclass(frozen=True)
class Kernels:
    """The RBF kernel's γ and the polynomial's order, on hypothesis and reference segments."""

    def run(self, experiment: Experiment) -> Section:
        def wers(changes: Settings) -> tuple[float, float]:
            system = experiment.system(FIRST, changes)
            fair, true = experiment.outcome(system), informed(experiment, system, segments=True)
            return fair.total.wer, true.total.wer

        def table(
            title: str, kernel: str, key: str, published: dict[str, tuple[str, str]]
        ) -> Table:
            rows = [
                [x, *wers({"classifier.kernel": kernel, key: x}), *published[x]] for x in published
            ]
            sides = ["hypothesis", "reference"]
            return Table([title, *sides, *(f"{side}: {SOURCE}" for side in sides)], rows)

        tables = [
            table("RBF γ", "rbf", "classifier.gamma", _GAMMAS),
            table("polynomial order", "poly", "classifier.degree", _ORDERS),
        ]
        whole, kept = (_list_size(experiment, name) for name in ("tri", FIRST))
        text = (
            f"WER % on {experiment.label}, with the system {FIRST}, on the segments of the first "
            "hypothesis and on those of the reference. The dissertation does not say how it scaled "
            "its vectors, so equal values of γ need not be equal kernels. It found that one "
            f"segmentation hardly shortens the lists. Here it keeps {kept:.1f} of {whole:.1f} "
            "hypotheses on average."
        )
        return Section("Kernel parameters", text, tables)


@dataclass(frozen=True)
class Factor:
    """SVM score + HMM score / factor, for the dissertation's factors."""

    def run(self, experiment: Experiment) -> Section:
        outcome = experiment.outcome(experiment.system(COMBINED))
        rows = [[x, outcome.at_factor(float(x)).total.wer, t] for x, t in _FACTORS.items()]
        rows.append([f"{tuned_factors(outcome)} (tuned)", outcome.total.wer, None])
        text = (
            f"WER % on {experiment.label}, with the system {COMBINED}, which ranks by SVM score + "
            "HMM score / factor. Each score has its own LM weight and word penalty. So the largest "
            "factor gives the SVMs alone, and the smallest the HMMs alone, as in the table of word "
            "classes. The last row's factor was tuned on held-out speech."
        )
        return Section("Normalisation factor", text, [Table(["factor", "WER %", SOURCE], rows)])


def _list_size(experiment: Experiment, system: str) -> float:
    transcripts = experiment.outcome(experiment.system(system)).transcripts.values()
    return float(np.mean([len(transcript.nbest) for transcript in transcripts] or [0]))
