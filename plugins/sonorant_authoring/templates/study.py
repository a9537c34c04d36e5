"""A further table in a recognition recipe's report."""

from dataclasses import dataclass

from sonorant_recipes.experiments.recognition import Experiment

from sonorant.evaluation.results import Section, Table


@dataclass(frozen=True)
class Example:
    """The errors of mono against its number of Gaussians."""

    def run(self, experiment: Experiment) -> Section:
        systems = {n: experiment.system("mono", {"mono.gaussians": n}) for n in (200, 2000)}
        rows = [[n, experiment.outcome(system).total.wer] for n, system in systems.items()]
        text = f"Measured on {experiment.label}."
        return Section("Gaussians", text, [Table(["Gaussians", "WER %"], rows)])
