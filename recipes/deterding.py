"""The dissertation's static classification experiment, on Deterding's vowels.

One-against-all SVMs learn 11 vowels from 8 speakers, and are tested on 7 others. The talk's sweeps
are rerun as it ran them, on the test set. Two further systems choose their settings by leaving out
one training speaker at a time, and meet the test set once.
"""

import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from sonorant import SonorantError, registry
from sonorant.cli import main
from sonorant.data.vectors import LabelledVectors
from sonorant.evaluation.results import Results, Section, Table
from sonorant.experiment.classification import chosen_by_speakers, error_percent
from sonorant.experiment.workspace import Workspace
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import Settings, describe, option, part, plugin_name, refuse_unknown

# The talk's error %: for each γ at C = 10, and for each C at γ = 0.5.
GAMMAS = {0.2: 45, 0.3: 40, 0.4: 35, 0.5: 36, 0.6: 35, 0.7: 35, 0.8: 36, 0.9: 36, 1.0: 37}
COSTS = {1: 58, 2: 43, 3: 43, 4: 43, 5: 39, 8: 37, 10: 37, 20: 36, 50: 36, 100: 36}
ORDERS = (2, 3, 4, 5, 6)
BEST_RBF, BEST_POLYNOMIAL, BEST_KNOWN = 35, 49, 29.6


@dataclass(frozen=True)
class Deterding:
    """The talk's sweeps on Deterding's vowels, and SVMs tuned on training speakers alone."""

    corpus: CorpusReader = part("corpus", "deterding", "reads the folder")
    classifiers: tuple[str, ...] = option(("svc", "svc-pairs"), "the tuning chooses among these")
    gammas: tuple[float, ...] = option((0.1, 0.2, 0.35, 0.5, 0.7, 1.0), "and these", above=0)
    costs: tuple[float, ...] = option((0.3, 1.0, 3.0, 10.0), "and these values of C", above=0)

    def run(
        self, corpus: Path | None, out: Path, settings: Settings, workspace: Workspace
    ) -> Results:
        refuse_unknown(settings, [self])
        if corpus is None or not (self.classifiers and self.gammas and self.costs):
            raise SonorantError("Give the vowels' folder with --corpus, and leave no option empty.")
        data = self.corpus.read(corpus)
        plain = data.train, data.test
        with workspace.timed("sweeps"):
            sweeps = _sweeps(*plain, workspace)
        with workspace.timed("tuning"):
            centred = data.train.centred_by_speaker(), data.test.centred_by_speaker()
            tuned = {"tuned": self._tuned(*plain, workspace), "tuned-centred": self._tuned(*centred, workspace)}
        rbf, polynomial = (min(row[1] for row in sweeps[n].rows) for n in (0, 2))
        rows = [
            ["rbf", rbf, BEST_RBF, "the best of a sweep on the test set"],
            ["polynomial", polynomial, BEST_POLYNOMIAL, "the best of a sweep on the test set"],
            *([name, error, BEST_KNOWN, choice] for name, (error, choice) in tuned.items()),
        ]
        text = (
            f"Error % on the {len(data.test.classes)} test frames. The tuned systems stand beside "
            "the best result that the talk knew. tuned-centred subtracts each speaker's mean frame, "
            "which needs no labels but more than the one frame that the classic task allows."
        )
        sections = [
            Section("Classification errors", text, [Table(["system", "error %", "talk", "settings"], rows)]),
            Section("Sweeps", "Test error % of one-against-all SVMs, beside the talk's.", sweeps),
        ]
        figures = {name: {"error": error, "settings": choice} for name, error, _, choice in rows}
        return Results(data.name, figures, sections, {k: v for k, v, _ in describe(self)})

    def _tuned(
        self, train: LabelledVectors, test: LabelledVectors, workspace: Workspace
    ) -> tuple[float, str]:
        grid = product(self.classifiers, self.gammas, self.costs)
        candidates = [_svm(name, gamma=gamma, C=cost) for name, gamma, cost in grid]
        best: Any
        best, expected = chosen_by_speakers(candidates, train, workspace)
        choice = f"{plugin_name(best)}, γ = {best.gamma:g}, C = {best.C:g}; {expected:.1f} % on folds"
        return error_percent(best, train, test, workspace), choice


def _svm(name: str, **options: object) -> Any:
    return registry.create("classifier", name, standardise=False, tolerance=1e-3, **options)


def _sweeps(train: LabelledVectors, test: LabelledVectors, workspace: Workspace) -> list[Any]:
    def error(**options: object) -> float:
        return error_percent(_svm("svc", **options), train, test, workspace)

    gammas = [[x, error(gamma=x, C=10), talk] for x, talk in GAMMAS.items()]
    costs = [[x, error(gamma=0.5, C=x), talk] for x, talk in COSTS.items()]
    orders = [[x, error(kernel="poly", degree=x, gamma=0.1, C=10)] for x in ORDERS]
    return [
        Table(["γ, at C = 10", "error %", "talk"], gammas),
        Table(["C, at γ = 0.5", "error %", "talk"], costs),
        Table(["order of (x·y / 10 + 1), at C = 10", "error %"], orders),
    ]


if __name__ == "__main__":
    sys.exit(main(["run", "deterding", *sys.argv[1:]]))
