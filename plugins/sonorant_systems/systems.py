"""The bundled systems. Each lists its options, and then its training steps in order.

To add a system, copy the nearest one and change its list. The steps are in `steps.py`.
"""

from dataclasses import dataclass, replace

from sonorant.data.training import TrainingData
from sonorant.interfaces.acoustics import AcousticTrainer
from sonorant.interfaces.exchange import GmmSystem
from sonorant.interfaces.features import FeatureExtractor, LearningExtractor
from sonorant.interfaces.systems import Recogniser
from sonorant.options import group, part
from sonorant.runtime.workspace import Workspace
from sonorant_systems import imported, steps
from sonorant_systems.options import (
    CommonOptions,
    NetworkOptions,
    SatOptions,
    SvmOptions,
    TdnnOptions,
)
from sonorant_systems.recogniser import HmmRecogniser
from sonorant_systems.training_run import TrainingRun


@dataclass(frozen=True)
class HmmSystem:
    """The options that every system has. A system adds its own options, and `train`."""

    common: CommonOptions = group(CommonOptions)

    @property
    def features(self) -> FeatureExtractor:
        return self.common.features


@dataclass(frozen=True)
class Mono(HmmSystem):
    """Monophone GMM-HMMs from a flat start."""

    def train(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        run = TrainingRun(data, workspace, self.common)
        monophones = steps.train_monophones(run)
        recogniser = steps.tune_search(run, steps.build_recogniser(run, monophones))
        return steps.retrain_with_held_out(run, recogniser, self.common.mono)


@dataclass(frozen=True)
class Hmmlearn(HmmSystem):
    """The baseline: hmmlearn trains each phone's HMM, on the segments that mono finds."""

    baseline: AcousticTrainer = part("acoustic-model", "hmmlearn", "the model after mono")

    def train(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        run = TrainingRun(data, workspace, self.common)
        monophones = steps.train_monophones(run)
        baseline = steps.train_from_alignments(run, monophones, self.baseline, "hmmlearn")
        recogniser = steps.tune_search(run, steps.build_recogniser(run, baseline))
        return steps.retrain_with_held_out(run, recogniser, self.baseline)


@dataclass(frozen=True)
class Tri(HmmSystem):
    """Cross-word triphones, tied by decision trees."""

    tri: AcousticTrainer = part("acoustic-model", "triphones", "the model after mono")

    def train(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        run = TrainingRun(data, workspace, self.common)
        monophones = steps.train_monophones(run)
        triphones = steps.train_triphones(run, monophones, self.tri)
        recogniser = steps.tune_search(run, steps.build_recogniser(run, triphones))
        return steps.retrain_with_held_out(run, recogniser, self.tri)


@dataclass(frozen=True)
class Sat(HmmSystem):
    """Triphones on LDA and MLLT features, with speaker-adaptive training and two-pass decoding."""

    tri: AcousticTrainer = part("acoustic-model", "triphones", "the model after mono")
    sat: SatOptions = group(SatOptions)

    def train(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        run = TrainingRun(data, workspace, self.common)
        monophones = steps.train_monophones(run)
        triphones = steps.train_triphones(run, monophones, self.tri)
        projected = steps.train_lda_mllt(run, triphones, self.sat)
        adapted = steps.train_sat(run, projected, self.sat)
        recogniser = steps.tune_search(run, steps.build_recogniser(run, adapted, self.sat.rough))
        return steps.retrain_with_held_out(run, recogniser, self.sat.sat)


@dataclass(frozen=True)
class TriSvm(HmmSystem):
    """Triphones, with SVM and HMM scores combined."""

    tri: AcousticTrainer = part("acoustic-model", "triphones", "the model after mono")
    svm: SvmOptions = group(SvmOptions)

    def train(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        run = TrainingRun(data, workspace, self.common)
        monophones = steps.train_monophones(run)
        triphones = steps.train_triphones(run, monophones, self.tri)
        hmms = steps.tune_search(run, steps.build_recogniser(run, triphones))
        svms = steps.train_svms(run, hmms, self.svm)
        hybrid = steps.tune_combination(run, hmms, svms, self.svm.combine)
        return steps.retrain_with_held_out(run, hybrid, self.tri)

    def assemble(self, gmms: GmmSystem) -> HmmRecogniser:
        """Build a recogniser from imported GMMs."""
        return imported.assemble(gmms, self.common)

    def tune(
        self,
        recogniser: Recogniser,
        features: FeatureExtractor,
        data: TrainingData,
        workspace: Workspace,
        svm_weight: float | None,
    ) -> HmmRecogniser:
        """Tune an imported model, and train SVMs for it if they have a weight to start from."""
        run = TrainingRun(data, workspace, replace(self.common, features=features))
        return imported.tune(run, recogniser, self.svm, svm_weight)


@dataclass(frozen=True)
class TriSvmAlone(TriSvm):
    """Triphones, whose N-best lists the SVM scores alone rank, on the 1-best's segmentation."""

    svm: SvmOptions = group(SvmOptions, segmentation="first", combine=False)


@dataclass(frozen=True)
class SatSvm(HmmSystem):
    """Speaker-adapted triphones, with SVM and HMM scores combined."""

    tri: AcousticTrainer = part("acoustic-model", "triphones", "the model after mono")
    sat: SatOptions = group(SatOptions)
    svm: SvmOptions = group(SvmOptions)

    def train(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        run = TrainingRun(data, workspace, self.common)
        monophones = steps.train_monophones(run)
        triphones = steps.train_triphones(run, monophones, self.tri)
        projected = steps.train_lda_mllt(run, triphones, self.sat)
        adapted = steps.train_sat(run, projected, self.sat)
        hmms = steps.tune_search(run, steps.build_recogniser(run, adapted, self.sat.rough))
        svms = steps.train_svms(run, hmms, self.svm)
        hybrid = steps.tune_combination(run, hmms, svms, self.svm.combine)
        return steps.retrain_with_held_out(run, hybrid, self.sat.sat)


@dataclass(frozen=True)
class Best(HmmSystem):
    """Adapted GMMs and networks search together, and segmental SVMs rescore what they find."""

    tri: AcousticTrainer = part("acoustic-model", "triphones", "the model after mono")
    sat: SatOptions = group(SatOptions)
    svm: SvmOptions = group(SvmOptions)
    network: NetworkOptions = group(NetworkOptions)

    def train(self, data: TrainingData, workspace: Workspace) -> HmmRecogniser:
        run = TrainingRun(data, workspace, self.common)
        monophones = steps.train_monophones(run)
        triphones = steps.train_triphones(run, monophones, self.tri)
        projected = steps.train_lda_mllt(run, triphones, self.sat)
        adapted = steps.train_sat(run, projected, self.sat)
        # With pretrained features, SAT and triphones often do not help, so the held-out WER picks
        # among tri, mono and SAT.
        pretrained = isinstance(self.features, LearningExtractor)
        candidates = [triphones, monophones, adapted] if pretrained else [adapted]
        untuned = (steps.build_recogniser(run, gmm, self.sat.rough) for gmm in candidates)
        hmms = steps.choose_recogniser([steps.tune_search(run, each) for each in untuned])
        with_networks = steps.tune_search(run, steps.train_networks(run, hmms, self.network))
        svms = steps.train_svms(run, hmms, self.svm)
        hybrid = steps.tune_combination(run, with_networks, svms, self.svm.combine)
        return steps.retrain_with_held_out(run, hybrid, self.sat.sat, self.network)


@dataclass(frozen=True)
class Neural(Best):
    """The steps of best, with a time-delay network that torch trains by lattice-free MMI."""

    network: NetworkOptions = group(TdnnOptions)
