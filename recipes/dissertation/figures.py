"""The dissertation's pictures of its classifiers: their margins, and their posteriors."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sonorant_recipes.dissertation import OWN
from sonorant_recipes.experiments.recognition import Experiment

from sonorant import registry
from sonorant.asr.training_features import training_features
from sonorant.data import Array
from sonorant.data.alignment import LABEL, START
from sonorant.data.features import Batch
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.evaluation.results import Picture, Section
from sonorant.runtime.workspace import Workspace
from sonorant_svm.classifiers import ScaledMachine
from sonorant_svm.kernels import KernelMachine
from sonorant_systems.recogniser import HmmRecogniser, bundled
from sonorant_systems.rescorer import SegmentRescorer
from sonorant_systems.tuning import some_batches

_COLOURS = np.array(["#24598f", "#c2452d"])
# The dissertation's example: no line parts the inner four points from the outer four.
_INNER = np.array([(-1.0, 0.0), (0.0, 1.0), (0.0, -1.0), (1.0, 0.0)])
_ENOUGH_FRAMES = 100_000
_SHOWN_PHONES = 3


def draw_classes(
    axes: Axes, trained: ScaledMachine, points: Array, classes: Array, margins: bool = False
) -> None:
    """Draw (N, 2) points of two classes, their boundary, and rings around the support vectors."""
    reach = 1.05 * abs(points).max()
    grid = np.stack(np.meshgrid(*[np.linspace(-reach, reach, 120)] * 2), axis=-1)
    scores = trained.scores(grid.reshape(-1, 2))[:, 1].reshape(grid.shape[:2])
    axes.contour(*grid.transpose(2, 0, 1), scores, [0], colors="k")
    if margins:
        axes.contour(*grid.transpose(2, 0, 1), scores, [-1, 1], colors="k", linestyles=":")
    axes.scatter(points[:, 0], points[:, 1], c=_COLOURS[classes], s=9)
    x, y = cast(KernelMachine, trained.machine).vectors.T
    axes.scatter(x, y, s=55, facecolors="none", edgecolors="#5a6875", linewidths=0.7)
    axes.set(xticks=[], yticks=[], aspect="equal")


def trained_on(
    points: Array, classes: Array, workspace: Workspace, **options: object
) -> ScaledMachine:
    classifier = registry.create("classifier", "svc", standardise=False, **options)
    return classifier.fit(points, classes, 2, workspace)


@dataclass(frozen=True)
class Margins:
    """The optimal hyperplane, a soft margin, and the example that needs a kernel."""

    def run(self, experiment: Experiment) -> Section:
        classes, scatter = np.arange(40) % 2, np.random.default_rng(0).normal(size=(40, 2))
        sides, rings = 2.0 * classes[:, None] - 1, np.vstack([_INNER, 3 * _INNER])
        panels: dict[str, tuple[Array, Array, dict[str, object]]] = {
            "optimal hyperplane": (sides + 0.4 * scatter, classes, {"kernel": "linear", "C": 1e3}),
            "soft margin, C = 1": (sides + scatter, classes, {"kernel": "linear", "C": 1.0}),
            "quadratic kernel": (rings, np.arange(8) // 4, {"kernel": "poly", "degree": 2}),
        }
        figure = Figure((9, 3.3), layout="constrained")
        for axes, title in zip(figure.subplots(1, 3), panels, strict=True):
            points, labels, options = panels[title]
            trained = trained_on(points, labels, experiment.workspace, tolerance=1e-3, **options)
            draw_classes(axes, trained, points, labels, margins=True)
            axes.set_title(title)
        text = (
            "Our solver on synthetic points. The third picture has the dissertation's own eight. "
            "Dotted lines are the margins, and rings are support vectors."
        )
        return Section(
            "Margins", text, pictures=[Picture.of(figure, "Three SVMs on synthetic data")]
        )


@dataclass(frozen=True)
class Posteriors:
    """The distances of held-out segments, and the sigmoids that were fitted to them."""

    def run(self, experiment: Experiment) -> Section:
        system, data = experiment.system(OWN), experiment.splits[0].data
        recogniser = bundled(experiment.models(system)[0].recogniser)
        (svms,) = (r for r in recogniser.ranking.rescorers if isinstance(r, SegmentRescorer))
        held_out = training_features(data, system.features, experiment.workspace, data.held_out)
        batches = some_batches(held_out.batches, _ENOUGH_FRAMES)
        parts = [part for batch in batches for part in _distances(recogniser, svms, batch)]
        text = (
            f"The commonest phones in the held-out speech of {experiment.label}. The histograms "
            "have the SVM's distances for that phone (red) and for all others (blue), each scaled "
            "to its peak. The line is the posterior."
        )
        if not parts:
            return Section("Posterior estimation", "No held-out utterance could be aligned.")
        distances, labels = map(np.concatenate, zip(*parts, strict=True))
        phones = labels // WORD_POSITIONS
        commonest = np.argsort(-np.bincount(phones[labels != PAUSE]))[:_SHOWN_PHONES]
        edges = np.linspace(-3, 3, 61)
        grid = np.repeat(edges[:, None], distances.shape[1], axis=1)
        posteriors = np.exp(svms.calibration.log_posteriors(grid))
        figure = Figure((9, 3), layout="constrained")
        for axes, phone in zip(figure.subplots(1, _SHOWN_PHONES), commonest, strict=False):
            for is_phone, colour in enumerate(_COLOURS):
                counts, _ = np.histogram(distances[(phones == phone) == is_phone, phone], edges)
                axes.stairs(counts / max(counts.max(), 1), edges, fill=True, fc=colour, alpha=0.5)
            axes.plot(edges, posteriors[:, phone], "k")
            axes.set_title(recogniser.lexicon.phones[phone], parse_math=False)
            axes.set_xlabel("distance")
        pictures = [Picture.of(figure, "Distances and sigmoids of three phones")]
        return Section("Posterior estimation", text, pictures=pictures)


def _distances(
    recogniser: HmmRecogniser, svms: SegmentRescorer, batch: Batch
) -> list[tuple[Array, Array]]:
    """Return each utterance's (N, phones) SVM distances, and the labels of its N true segments."""
    parts = []
    for (_, frames), truth in zip(*recogniser.searcher.scored_references(batch), strict=True):
        if truth:
            vectors = svms.segments.describe(frames, truth.segments[:, START:], svms.model)
            parts.append((svms.classifier.scores(vectors), truth.segments[:, LABEL]))
    return parts
