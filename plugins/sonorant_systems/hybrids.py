"""The hybrid systems: an HMM first pass whose N-best lists are rescored by segmental SVMs."""

from dataclasses import dataclass, replace

from sonorant.experiment.training import TrainingData
from sonorant.experiment.workspace import Workspace
from sonorant.interfaces.rescoring import Calibrator, Classifier, SegmentFeatures
from sonorant.options import option, part
from sonorant_systems.hmm import Mono, Sat, Tri
from sonorant_systems.recogniser import HmmRecogniser
from sonorant_systems.rescorer import SCORE, Segmentation
from sonorant_systems.segmental import train_rescorer
from sonorant_systems.tuning import tuned_weights


@dataclass(frozen=True)
class Hybrid(Mono):
    """Adds segmental SVMs to the system that follows it in a list of base classes."""

    segments: SegmentFeatures = part("segments", "regions", "makes a vector of each phone segment")
    classifier: Classifier = part("classifier", "svc", "scores the vectors for each phone")
    calibrator: Calibrator = part("calibrator", "sigmoid", "turns the scores into posteriors")
    segmentation: Segmentation = option("own", "each hypothesis's own segments, or the first's")
    combine: bool = option(True, "add the HMM's score to the SVMs'")
    rivals: int = option(
        20, "hypotheses that supply wrong segments to train on; 0 is none", least=0
    )
    examples: int = option(40_000, "most segments to train on; time grows as the square", least=10)
    priors: float = option(0.0, "power of the phone priors that divide the posteriors", least=0)

    def tuned(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        first = super().tuned(data, workspace)
        train, held_out = (
            self.batches(data, workspace),
            data.batches(workspace, self.features, True),
        )
        parts = self.segments, self.classifier, self.calibrator, self.rivals, self.examples
        rescorer = workspace.stage("train SVMs", train_rescorer, first, train, held_out, *parts)
        rescorer = replace(
            rescorer, segmentation=self.segmentation, log_priors=self.priors * rescorer.log_priors
        )
        lm_weight = first.weights.lm_weight if self.combine else None
        start = replace(first.weights, lm_weight=lm_weight, extra={SCORE: 1.0})
        hybrid = replace(first, rescorers=(rescorer,), weights=start)
        return replace(
            hybrid, weights=workspace.stage("tune weights", tuned_weights, hybrid, held_out)
        )


@dataclass(frozen=True)
class TriSvm(Hybrid, Tri):
    """Triphones, with SVM and HMM scores combined."""


@dataclass(frozen=True)
class TriSvmAlone(TriSvm):
    """Triphone lists ranked by SVM scores alone, on the first hypothesis's segmentation."""

    segmentation: Segmentation = option("first", "each hypothesis's own segments, or the first's")
    combine: bool = option(False, "add the HMM's score to the SVMs'")


@dataclass(frozen=True)
class SatSvm(Hybrid, Sat):
    """Speaker-adapted triphones, with SVM and HMM scores combined."""
