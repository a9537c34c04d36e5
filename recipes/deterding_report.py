"""The report of the deterding recipe, with the figures that Ganapathiraju (2002) gives."""

from dataclasses import dataclass
from typing import Any

from sonorant_recipes.deterding_method import Tuned

from sonorant.evaluation.results import Results, Section, Table
from sonorant_corpora.vectors import VectorCorpus

# The dissertation's error % for each γ at C = 10, and for each C at γ = 0.5.
_BY_GAMMA = {0.2: 45, 0.3: 40, 0.4: 35, 0.5: 36, 0.6: 35, 0.7: 35, 0.8: 36, 0.9: 36, 1.0: 37}
_BY_COST: dict[float, int] = {
    1: 58,
    2: 43,
    3: 43,
    4: 43,
    5: 39,
    8: 37,
    10: 37,
    20: 36,
    50: 36,
    100: 36,
}
_BEST_RBF = 35
_BEST_POLYNOMIAL = 49
_BEST_KNOWN = 29.6
_TEST_FRAMES = 476


@dataclass(frozen=True)
class Sweeps:
    """The test error % at each value of γ, of C, and of a polynomial kernel's order."""

    gammas: dict[float, float]
    costs: dict[float, float]
    orders: dict[int, float]


def report(
    data: VectorCorpus, sweeps: Sweeps, tuned: dict[str, Tuned], options: dict[str, Any]
) -> Results:
    swept = "the best of a sweep on the test set"
    rows: list[list[Any]] = [
        ["rbf", min(sweeps.gammas.values()), _BEST_RBF, swept],
        ["polynomial", min(sweeps.orders.values()), _BEST_POLYNOMIAL, swept],
        *([name, 100 * x.mistakes.mean(), _BEST_KNOWN, x.settings] for name, x in tuned.items()),
    ]
    text = (
        f"Error % on the {len(data.test.classes)} test frames. The dissertation gives "
        f"{_TEST_FRAMES} as their number, but the public test set has 462: 7 speakers say 11 "
        "vowels, with 6 frames from each. The tuned systems stand beside "
        "the best result that the dissertation knew. tuned and augmented see one test frame at a "
        "time, as in the classic task. adapted has an easier one: it sees all of a speaker's "
        "frames, without labels, and takes the vowels to be equally common."
    )
    table = Table(["system", "error %", "dissertation", "settings"], rows)
    sections = [Section("Classification errors", text, [table]), _sweep_section(sweeps)]
    figures = {name: {"error": error, "settings": choice} for name, error, _, choice in rows}
    items = {
        "ids": list(range(len(data.test.speakers))),
        "speakers": data.test.speakers.tolist(),
        "errors": {name: system.mistakes.tolist() for name, system in tuned.items()},
    }
    return Results(data.name, figures, sections, options, items=items)


def _sweep_section(sweeps: Sweeps) -> Section:
    gammas = [[gamma, error, _BY_GAMMA.get(gamma)] for gamma, error in sweeps.gammas.items()]
    costs = [[cost, error, _BY_COST.get(cost)] for cost, error in sweeps.costs.items()]
    tables = [
        Table(["γ, at C = 10", "error %", "dissertation"], gammas),
        Table(["C, at γ = 0.5", "error %", "dissertation"], costs),
        Table(["order of (x·y / 10 + 1), at C = 10", "error %"], list(sweeps.orders.items())),
    ]
    text = "Test error % of one-against-all SVMs, beside the dissertation's."
    return Section("Sweeps", text, tables)
