"""The dissertation's future work, each idea measured against the system without it."""

from dataclasses import dataclass

from sonorant_recipes.experiments.recognition import Experiment

from sonorant.evaluation.results import Section, Table
from sonorant.options import Settings
from sonorant_scoring.significance import compared

_PHONES_ONLY: Settings = {"word_svms": 0}
_CONTEXT: Settings = {"rivals": 0}
# Each idea's settings, and those that it is compared with. No settings means the defaults.
_IDEAS: dict[str, tuple[Settings, Settings]] = {
    "frames beyond the segment's edges": (_CONTEXT, {**_CONTEXT, "segments.context": 0}),
    "training on alternative segmentations": ({}, _CONTEXT),
    "re-estimating segments and SVMs in turn": ({"resegment": 1}, {}),
    "softmax posteriors": ({"calibrator": "softmax"}, {}),
    "Bayesian posteriors, with no held-out set": ({"calibrator": "bayes"}, {}),
    "dividing by phone priors, to the power 0.3": ({}, {"priors": 0}),
    "Fisher scores": ({"segments": "fisher"}, {}),
}


@dataclass(frozen=True)
class FutureWork:
    """The effect of each proposal on the errors and confidences of tri+svm."""

    def run(self, experiment: Experiment) -> Section:
        rows = []
        for idea, pair in _IDEAS.items():
            systems = (experiment.system("tri+svm", {**_PHONES_ONLY, **s}) for s in pair)
            new, old = map(experiment.outcome, systems)
            speakers = [utterance.speaker for utterance in new.utterances]
            change = compared(new.errors.tolist(), old.errors.tolist(), speakers)
            verdict = "helps" if change.change < 0 else "hurts"
            verdict = verdict if change.significant else "no clear effect"
            counts = old.total.errors, new.total.errors
            interval = f"{change.change:+.0f} ({change.interval_text})"
            rows.append([idea, *counts, interval, verdict, new.normalised_cross_entropy])
        columns = ["idea", "errors without", "with", "change % (95 % interval)", "verdict", "NCE"]
        text = (
            f"tri+svm without its word SVMs, on {experiment.label}. The first two ideas are added "
            "in turn. They and the priors are defaults. Each other row changes one thing."
        )
        return Section("The dissertation's future work", text, [Table(columns, rows)])
