"""The clean-up of mislabelled data: a synthetic example, and labels flipped on purpose."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from sonorant_recipes.dissertation.figures import draw_classes, trained_on
from sonorant_recipes.experiments.recognition import Experiment

from sonorant.asr.training_features import training_features
from sonorant.evaluation.results import Picture, Section, Table
from sonorant.runtime.workspace import Workspace
from sonorant_systems.audit import Aligned, CleanUp

_SHARES = (0.0, 0.01, 0.05, 0.1)
_POINTS, _FLIPPED = 300, 12


@dataclass(frozen=True)
class Mislabelled:
    """How many wrong labels the clean-up finds, and how many right ones it accuses."""

    def run(self, experiment: Experiment) -> Section:
        workspace, system = experiment.workspace, experiment.system("sat")
        recogniser = experiment.models(system)[0].recogniser
        data = experiment.splits[0].data
        batches = training_features(data, system.features, workspace, data.train).batches
        with workspace.timed("clean-up"):
            aligned = next(CleanUp().blocks(recogniser, batches, workspace, {}))
            rows = [_detection(aligned, share, workspace) for share in _SHARES]
        text = (
            f"{len(aligned.classes)} training segments of {experiment.label}, aligned by sat. Some "
            "labels are replaced by those of other segments. Precision is a lower bound, since the "
            "alignments have errors of their own: see the first row. The picture is synthetic: two "
            f"classes of {_POINTS} points in all, of which {_FLIPPED} are mislabelled. Rings are "
            "support vectors, and crosses are the examples that were dropped."
        )
        table = Table(["% flipped", "flipped", "reported", "precision %", "recall %"], rows)
        return Section("Mislabelled data", text, [table], [_synthetic_example(workspace)])


def _detection(aligned: Aligned, share: float, workspace: Workspace) -> list[object]:
    random, true = np.random.default_rng(0), aligned.classes
    labels = np.where(random.random(len(true)) < share, random.permutation(true), true)
    reported = CleanUp().cleaned(aligned.vectors, labels, true.max() + 1, workspace).doubts > 0
    counts = int((labels != true).sum()), int(reported.sum())
    hits = int((reported & (labels != true)).sum())
    rates = [100 * hits / count if all(counts) else None for count in reversed(counts)]
    return [100 * counts[0] / len(true), *counts, *rates]


def _synthetic_example(workspace: Workspace) -> Picture:
    random, classes = np.random.default_rng(0), np.arange(_POINTS) % 2
    x, gap = random.uniform(-2, 2, _POINTS), random.uniform(0.15, 1.3, _POINTS)
    points = np.column_stack([x, 0.6 * np.sin(1.5 * x) + gap * (2 * classes - 1)])
    classes[:_FLIPPED] ^= 1
    figure = Figure((9, 4.4), layout="constrained")
    for axes, title, passes in zip(figure.subplots(1, 2), ("all", "cleaned"), (0, 3), strict=True):
        trained = trained_on(points, classes, workspace, C=100.0, gamma=0.5, clean_up=passes)
        draw_classes(axes, trained, points, classes)
        axes.scatter(*points[np.flatnonzero(trained.doubts)].T, marker="x", c="k", linewidths=0.9)
        axes.set_title(f"{title}: {len(trained.machine.vectors)} support vectors")
    return Picture.of(figure, "Synthetic classes before and after the clean-up")
