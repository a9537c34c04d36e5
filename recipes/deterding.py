"""The static classification experiment of Ganapathiraju (2002), on Deterding's vowels.

One-against-all SVMs learn 11 vowels from 8 speakers, and are tested on 7 others. The dissertation's
sweeps are rerun as it ran them, on the test set. Three further systems choose their settings by
leaving out one training speaker at a time, and meet the test set once.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

from sonorant_recipes.deterding_method import Method, Tuned, configured_classifier, tune
from sonorant_recipes.deterding_report import Sweeps, report

from sonorant import SonorantError
from sonorant.cli import run_recipe
from sonorant.evaluation.results import Results
from sonorant.interfaces.rescoring import Classifier
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import Settings, apply_settings, option, part, recorded, refuse_unknown
from sonorant.runtime.workspace import Workspace
from sonorant_corpora.vectors import VectorCorpus

GAMMAS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
COSTS = (1, 2, 3, 4, 5, 8, 10, 20, 50, 100)
ORDERS = (2, 3, 4, 5, 6)


def sweeps(data: VectorCorpus, workspace: Workspace) -> Sweeps:
    """Vary the RBF kernel's γ, its C, and the order of a polynomial kernel."""

    def error(**options: object) -> float:
        return Method(configured_classifier("svc", options)).error(data.train, data.test, workspace)

    return Sweeps(
        gammas={gamma: error(gamma=gamma, C=10) for gamma in GAMMAS},
        costs={C: error(gamma=0.5, C=C) for C in COSTS},
        orders={order: error(kernel="poly", degree=order, gamma=0.1, C=10) for order in ORDERS},
    )


def tuned_systems(
    candidates: dict[Classifier, str], data: VectorCorpus, workspace: Workspace
) -> dict[str, Tuned]:
    return {
        "tuned": tune(candidates, data, workspace),
        "augmented": tune(candidates, data, workspace, copies=3),
        "adapted": tune(candidates, data, workspace, adapted=True),
    }


@dataclass(frozen=True)
class Deterding:
    """The dissertation's sweeps on Deterding's vowels, and SVMs tuned on training speakers."""

    corpus: CorpusReader = part("corpus", "deterding", "reads the folder")
    classifiers: tuple[str, ...] = option(("svc", "svc-pairs"), "the tuning chooses among these")
    gammas: tuple[float, ...] = option((0.1, 0.2, 0.35, 0.5, 0.7, 1.0), "and these", above=0)
    costs: tuple[float, ...] = option((0.3, 1.0, 3.0, 10.0), "and these values of C", above=0)

    def run(
        self, corpus: Path | None, out: Path, settings: Settings, workspace: Workspace
    ) -> Results:
        classifiers = self._classifiers(settings)
        if corpus is None or not (self.classifiers and self.gammas and self.costs):
            raise SonorantError("Give the vowels' folder with --corpus, and leave no option empty.")
        data = self.corpus.read(corpus)
        with workspace.timed("sweeps"):
            swept = sweeps(data, workspace)
        with workspace.timed("tuning"):
            tuned = tuned_systems(self._candidates(classifiers), data, workspace)
        return report(data, swept, tuned, recorded({"recipe": self, **classifiers}))

    def _classifiers(self, settings: Settings) -> dict[str, Classifier]:
        """`classifier=NAME` tries only that classifier, and `classifier.KEY` sets its options."""
        names = [str(settings["classifier"])] if "classifier" in settings else self.classifiers
        options = {
            k.partition(".")[2]: v for k, v in settings.items() if k.startswith("classifier.")
        }
        classifiers = {name: configured_classifier(name, options) for name in names}
        refuse_unknown(options, classifiers.values())
        others = {k: v for k, v in settings.items() if k.partition(".")[0] != "classifier"}
        refuse_unknown(others, [self])
        return classifiers

    def _candidates(self, classifiers: dict[str, Classifier]) -> dict[Classifier, str]:
        """Return each classifier at each γ and C, if it has them, with a description."""
        candidates = {}
        for (name, classifier), gamma, C in product(classifiers.items(), self.gammas, self.costs):
            has_cost = "C" in recorded(classifiers)[name]
            candidate = apply_settings(classifier, {"gamma": gamma, "C": C})
            candidates[candidate] = f"{name}, γ = {gamma}, C = {C}" if has_cost else name
        return candidates


if __name__ == "__main__":
    run_recipe(Deterding)
