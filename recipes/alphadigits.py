"""The experiment of Ganapathiraju's dissertation (2002) on OGI Alphadigits.

Callers say six letters and digits over the telephone, and an open loop of those 36 words is
searched. `Dissertation` is its hybrid HMM/SVM system, in three forms, and ours follow. Without
--corpus, the experiment runs on a small corpus of synthetic speech.

To try an idea, copy this file to any folder, change a line, and run:

    python alphadigits.py --out out --set systems=tri,dissertation

Each `part(kind, name, help, **options)` below chooses a plugin and sets its options.
"""

import logging
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import ClassVar

from sonorant_recipes.experiments.recognition import RecognitionRecipe
from sonorant_recipes.experiments.sections import Published

from sonorant.cli import run_recipe
from sonorant.data.corpus import Corpus
from sonorant.data.training import TrainingData
from sonorant.interfaces.acoustics import AcousticTrainer
from sonorant.interfaces.rescoring import Calibrator, Classifier, SegmentFeatures
from sonorant.interfaces.systems import CorpusReader, Recogniser, System
from sonorant.options import group, option, part
from sonorant.runtime.workspace import Workspace
from sonorant_combine.factor import NormalisationFactor
from sonorant_systems import steps
from sonorant_systems.options import CommonOptions, SvmOptions
from sonorant_systems.rescorer import Segmentation
from sonorant_systems.systems import HmmSystem
from sonorant_systems.training_run import TrainingRun

log = logging.getLogger("sonorant")


# A phone's vector is the mean frame of three regions, split 3:4:3, and its log duration.
SEGMENTS = {"proportions": (3, 4, 3), "context": 0}
# γ is the dissertation's best. It names no C for speech, so this is the one that it used on vowels.
SVMS = {"kernel": "rbf", "gamma": 0.7, "C": 10.0, "standardise": True}
SVMS |= {"negatives": 1e6, "clean_up": 0}  # each SVM keeps all examples of the other phones


@dataclass(frozen=True)
class Dissertation(HmmSystem):
    """The dissertation's best hybrid: SVM score + HMM score / factor ranks the N-best lists."""

    segmentation: ClassVar[Segmentation] = "own"
    combine: ClassVar[bool] = True

    common: CommonOptions = group(CommonOptions, nbest=50, combiner=NormalisationFactor())
    tri: AcousticTrainer = part("acoustic-model", "triphones", "the baseline HMMs")
    segments: SegmentFeatures = part("segments", "regions", "a vector for each phone", **SEGMENTS)
    classifier: Classifier = part("classifier", "svc", "one against all, for each phone", **SVMS)
    calibrator: Calibrator = part("calibrator", "sigmoid", "distances to posteriors", pooling=2.0)
    examples: int = option(40_000, "most segments to train on; time grows as the square", least=10)
    priors: float | None = option(1.0, "power of the priors that divide the posteriors", least=0)

    def train(self, data: TrainingData, workspace: Workspace) -> Recogniser:
        run = TrainingRun(data, workspace, self.common)

        # The baseline has cross-word triphones on 39 MFCCs. It makes N-best lists, not lattices.
        monophones = steps.train_monophones(run)
        triphones = steps.train_triphones(run, monophones, self.tri)
        hmms = steps.tune_search(run, steps.build_recogniser(run, triphones))
        hmms = replace(hmms, ranking=replace(hmms.ranking, rescoring_beam=0.0))

        # The SVMs' sigmoids are fitted on held-out speech. A posterior over its phone's prior
        # stands for a likelihood.
        options = SvmOptions(
            segments=self.segments,
            classifier=self.classifier,
            calibrator=self.calibrator,
            segmentation=self.segmentation,
            combine=self.combine,
            examples=self.examples,
            priors=self.priors,
            rivals=0,  # train on the forced alignment's segments, and on none of wrong hypotheses
            word_svms=0,  # classify phones, and no whole words
            resegment=0,  # keep the HMMs' boundaries
        )
        svms = steps.train_svms(run, hmms, options)

        # Held-out speech tunes the SVMs' LM weight and word penalty, and then any factor.
        hybrid = steps.tune_combination(run, hmms, svms, with_hmm_scores=self.combine)

        # With the weights fixed, the HMMs are re-estimated with the held-out speech added, unless
        # that is the corpus's development set.
        return steps.retrain_with_held_out(run, hybrid, self.tri)


@dataclass(frozen=True)
class FirstSegmentation(Dissertation):
    """The dissertation's basic hybrid: SVM scores alone, on the first hypothesis's segments."""

    segmentation: ClassVar[Segmentation] = "first"
    combine: ClassVar[bool] = False


@dataclass(frozen=True)
class OwnSegmentations(Dissertation):
    """The dissertation's N segmentations: SVM scores alone, on each hypothesis's own segments."""

    combine: ClassVar[bool] = False


HYBRIDS = {
    "dissertation-first": FirstSegmentation,
    "dissertation-own": OwnSegmentations,
    "dissertation": Dissertation,
}
# The dissertation's WER % for its baseline and its hybrids. Our other systems follow them.
PUBLISHED = {
    "tri": 11.9,
    "dissertation-first": 11.0,
    "dissertation-own": 11.8,
    "dissertation": 10.6,
}
OURS = ("hmmlearn", "mono", "tri-svm", "tri+svm", "sat", "sat+svm", "best")


@dataclass(frozen=True)
class Alphadigits(RecognitionRecipe):
    """The dissertation's systems and ours on OGI Alphadigits, or on the synthetic demo corpus."""

    corpus: CorpusReader = part("corpus", "alphadigits", "reads the folder")
    systems: tuple[str, ...] = option((*PUBLISHED, *OURS), "the systems to train and test")
    published: ClassVar[Published | None] = Published("OGI Alphadigits", PUBLISHED)

    def read(self, folder: Path | None) -> Corpus:
        if folder is None:
            log.warning("No --corpus was given, so this runs on the synthetic demo corpus.")
        return self.corpus.read(folder or Path(str(files("sonorant_recipes") / "demo")))

    def system(self, name: str) -> System:
        return HYBRIDS[name]() if name in HYBRIDS else super().system(name)


if __name__ == "__main__":
    run_recipe(Alphadigits)
