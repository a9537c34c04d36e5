"""The hybrid systems: an HMM first pass whose N-best lists are rescored by segmental SVMs."""

from dataclasses import dataclass, replace

from sonorant.asr.training import TrainingData
from sonorant.interfaces.rescoring import Calibrator, Classifier, SegmentFeatures
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_systems.hmm import Mono, Sat, Tri
from sonorant_systems.recogniser import HmmRecogniser
from sonorant_systems.rescorer import SCORE, Segmentation, SegmentRescorer
from sonorant_systems.segmental import SegmentLearner, train_rescorer

_SEGMENTATION = "score each hypothesis on its own segments, or on the first's"
# Rivals in a lattice often differ in their number of phones, and posteriors alone favour few.
_LIST_PRIORS, _LATTICE_PRIORS = 0.3, 1.0
_COMBINE = "add the HMM's score to the SVMs'"


@dataclass(frozen=True)
class Hybrid(Mono):
    """Adds segmental SVMs to the system that follows it in a list of base classes."""

    segments: SegmentFeatures = part("segments", "regions", "makes a vector of each segment")
    classifier: Classifier = part("classifier", "svc", "scores the vectors for each phone")
    calibrator: Calibrator = part("calibrator", "sigmoid", "turns the scores into posteriors")
    segmentation: Segmentation = option("own", _SEGMENTATION)
    combine: bool = option(True, _COMBINE)
    rivals: int = option(10, "hypotheses that supply wrong segments to train on", least=0)
    examples: int = option(40_000, "most segments to train on; time grows as the square", least=10)
    resegment: int = option(0, "times that the SVMs move boundaries and train again", least=0)
    priors: float | None = option(
        None, "power of the phone priors that divide the posteriors; auto suits the search", least=0
    )

    def tuned(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        return self.with_svms(super().tuned(data, workspace), data, workspace)

    def with_svms(
        self, gmm: HmmRecogniser, data: TrainingData, workspace: Workspace
    ) -> HmmRecogniser:
        rescorer, first = self.rescorer(gmm, data, workspace), self.first_pass(gmm, data, workspace)
        lm_weight = first.weights.lm_weight if self.combine else None
        start = replace(first.weights, lm_weight=lm_weight, extra={SCORE: 1.0})
        beam = first.rescoring_beam if self.segmentation == "own" else 0.0
        hybrid = replace(first, rescorers=(rescorer,), weights=start, rescoring_beam=beam)
        return self.with_tuned_weights(hybrid, data, workspace)

    def first_pass(
        self, gmm: HmmRecogniser, data: TrainingData, workspace: Workspace
    ) -> HmmRecogniser:
        """Return the recogniser whose lists are rescored."""
        return gmm

    def rescorer(
        self, gmm: HmmRecogniser, data: TrainingData, workspace: Workspace
    ) -> SegmentRescorer:
        parts = self.segments, self.classifier, self.calibrator
        learner = SegmentLearner(*parts, self.rivals, self.examples, self.resegment)
        speech = self.batches(data, workspace), self.held_out(data, workspace)
        trained = workspace.stage("train SVMs", train_rescorer, learner, gmm, *speech)
        usual = _LATTICE_PRIORS if gmm.rescoring_beam else _LIST_PRIORS
        log_priors = (usual if self.priors is None else self.priors) * trained.log_priors
        return replace(trained, segmentation=self.segmentation, log_priors=log_priors)


@dataclass(frozen=True)
class TriSvm(Hybrid, Tri):
    """Triphones, with SVM and HMM scores combined."""


@dataclass(frozen=True)
class TriSvmAlone(TriSvm):
    """Triphone lists ranked by SVM scores alone, on the first hypothesis's segmentation."""

    segmentation: Segmentation = option("first", _SEGMENTATION)
    combine: bool = option(False, _COMBINE)


@dataclass(frozen=True)
class SatSvm(Hybrid, Sat):
    """Speaker-adapted triphones, with SVM and HMM scores combined."""
