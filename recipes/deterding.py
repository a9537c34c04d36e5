"""The dissertation's static classification experiment, on Deterding's vowels.

One-against-all SVMs learn 11 vowels from 8 speakers, and are tested on 7 others. The talk's sweeps
are rerun as it ran them, on the test set. Three further systems choose their settings by leaving
out one training speaker at a time, and meet the test set once.
"""

import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from sonorant_recipes.deterding_method import Method, chosen_by_speakers

from sonorant import SonorantError, registry
from sonorant.cli import main
from sonorant.data import Array
from sonorant.data.vectors import LabelledVectors, VectorCorpus
from sonorant.evaluation.results import Results, Section, Table
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import Settings, apply_settings, option, part, recorded, refuse_unknown
from sonorant.runtime.workspace import Workspace

# The talk's error %: for each γ at C = 10, and for each C at γ = 0.5.
GAMMAS = {0.2: 45, 0.3: 40, 0.4: 35, 0.5: 36, 0.6: 35, 0.7: 35, 0.8: 36, 0.9: 36, 1.0: 37}
COSTS = {1: 58, 2: 43, 3: 43, 4: 43, 5: 39, 8: 37, 10: 37, 20: 36, 50: 36, 100: 36}
ORDERS = (2, 3, 4, 5, 6)
BEST_RBF, BEST_POLYNOMIAL, BEST_KNOWN = 35, 49, 29.6
# Each system's shifted copies of the training data, and whether it adapts to a test speaker.
TUNED = {"tuned": (0, False), "augmented": (3, False), "adapted": (0, True)}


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
        names = [str(settings["classifier"])] if "classifier" in settings else self.classifiers
        own = {k.partition(".")[2]: v for k, v in settings.items() if k.startswith("classifier.")}
        classifiers = {name: apply_settings(_classifier(name), own) for name in names}
        refuse_unknown(own, classifiers.values())
        refuse_unknown(
            {k: v for k, v in settings.items() if k.split(".")[0] != "classifier"}, [self]
        )
        if corpus is None or not (self.classifiers and self.gammas and self.costs):
            raise SonorantError("Give the vowels' folder with --corpus, and leave no option empty.")
        data = self.corpus.read(corpus)
        with workspace.timed("sweeps"):
            sweeps = _sweeps(data.train, data.test, workspace)
        with workspace.timed("tuning"):
            tuned = {
                name: self._tuned(classifiers, data, workspace, *how) for name, how in TUNED.items()
            }
        rbf, polynomial = (min(row[1] for row in sweeps[n].rows) for n in (0, 2))
        rows: list[list[Any]] = [
            ["rbf", rbf, BEST_RBF, "the best of a sweep on the test set"],
            ["polynomial", polynomial, BEST_POLYNOMIAL, "the best of a sweep on the test set"],
            *([name, 100 * wrong.mean(), BEST_KNOWN, how] for name, (wrong, how) in tuned.items()),
        ]
        text = (
            f"Error % on the {len(data.test.classes)} test frames. The tuned systems stand beside "
            "the best result that the talk knew. tuned and augmented see one test frame at a "
            "time, as in the classic task. adapted has an easier one: it sees all of a speaker's "
            "frames, without labels, and takes the vowels to be equally common."
        )
        sections = [
            Section(
                "Classification errors",
                text,
                [Table(["system", "error %", "talk", "settings"], rows)],
            ),
            Section("Sweeps", "Test error % of one-against-all SVMs, beside the talk's.", sweeps),
        ]
        figures = {name: {"error": error, "settings": choice} for name, error, _, choice in rows}
        errors, speakers = (
            {n: wrong.tolist() for n, (wrong, _) in tuned.items()},
            data.test.speakers,
        )
        items = {"ids": [*range(len(speakers))], "speakers": speakers.tolist(), "errors": errors}
        options = recorded({"recipe": self, **classifiers})
        return Results(data.name, figures, sections, options, items=items)

    def _tuned(
        self, classifiers: dict[str, Any], data: VectorCorpus, workspace: Workspace, *how: Any
    ) -> tuple[Array, str]:
        names = {}
        for (name, classifier), gamma, C in product(classifiers.items(), self.gammas, self.costs):
            chosen = apply_settings(classifier, {"gamma": gamma, "C": C})
            names[Method(chosen, *how)] = name + f", γ = {gamma}, C = {C}" * hasattr(chosen, "C")
        best, expected = chosen_by_speakers(list(names), data.train, workspace)
        wrong = best.mistakes(data.train, data.test, workspace)
        return wrong, f"{names[best]}; {expected:.1f} % on the folds"


def _classifier(name: str, **options: object) -> Any:
    usual = {"standardise": False, "tolerance": 1e-3}
    return apply_settings(registry.create("classifier", name), usual | options)


def _sweeps(train: LabelledVectors, test: LabelledVectors, workspace: Workspace) -> list[Any]:
    def error(**options: object) -> float:
        return Method(_classifier("svc", **options)).error(train, test, workspace)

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
