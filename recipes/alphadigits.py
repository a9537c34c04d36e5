"""The experiment of Ganapathiraju's dissertation (2002) on OGI Alphadigits.

Callers say six letters and digits over the telephone, and an open loop of those 36 words is
searched. `Dissertation` is its hybrid HMM/SVM system, and our other systems run beside it. Without
--corpus, the experiment runs on a small corpus of synthetic speech.

To try an idea, copy this file to any folder, change a line, and run:

    python alphadigits.py --out out --set systems=tri,dissertation

Each `part(kind, name, help, **options)` below chooses a plugin and sets its options.
"""

import logging
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from sonorant_recipes.experiments.recognition import SYSTEMS, RecognitionRecipe

from sonorant.cli import run_recipe
from sonorant.data.corpus import Corpus
from sonorant.data.training import TrainingData
from sonorant.interfaces.acoustics import AcousticTrainer
from sonorant.interfaces.rescoring import Calibrator, Classifier, SegmentFeatures
from sonorant.interfaces.systems import CorpusReader, Recogniser, System
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_systems import steps
from sonorant_systems.options import SvmOptions
from sonorant_systems.systems import HmmSystem
from sonorant_systems.training_run import TrainingRun

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class Dissertation(HmmSystem):
    """The dissertation's hybrid: triphone HMMs, whose N-best lists segmental SVMs rescore."""

    tri: AcousticTrainer = part("acoustic-model", "triphones", "the baseline HMMs")
    # A phone's vector is the mean frame of three regions, split 3:4:3, and its log duration.
    segments: SegmentFeatures = part(
        "segments", "regions", "makes a vector of each phone", proportions=(3, 4, 3), context=0
    )
    classifier: Classifier = part(
        "classifier", "svc", "one against all, for each phone", kernel="rbf", gamma=0.7
    )
    calibrator: Calibrator = part("calibrator", "sigmoid", "turns distances into posteriors")

    def train(self, data: TrainingData, workspace: Workspace) -> Recogniser:
        run = TrainingRun(data, workspace, self.common)

        # The baseline has cross-word triphones on 39 MFCCs. It makes the N-best lists.
        monophones = steps.train_monophones(run)
        triphones = steps.train_triphones(run, monophones, self.tri)
        hmms = steps.tune_search(run, steps.build_recogniser(run, triphones))

        # The SVMs train on the forced alignment's segments, and on none from wrong hypotheses
        # (rivals=0). Their sigmoids are fitted on held-out speech. In rescoring, each hypothesis
        # keeps its own phone boundaries; "first" would impose those of the 1-best on all.
        options = SvmOptions(
            self.segments, self.classifier, self.calibrator, segmentation="own", rivals=0
        )
        svms = steps.train_svms(run, hmms, options)

        # A hypothesis's score is SVM score + HMM score / factor. Held-out speech tunes the factor.
        hybrid = steps.tune_combination(run, hmms, svms, with_hmm_scores=True)

        # With the weights fixed, the HMMs are re-estimated with the held-out speech added, unless
        # that is the corpus's development set.
        return steps.retrain_with_held_out(run, hybrid, self.tri)


@dataclass(frozen=True)
class Alphadigits(RecognitionRecipe):
    """The dissertation's system and ours on OGI Alphadigits, or on the synthetic demo corpus."""

    corpus: CorpusReader = part("corpus", "alphadigits", "reads the folder")
    systems: tuple[str, ...] = option(("dissertation", *SYSTEMS), "the systems to train and test")

    def read(self, folder: Path | None) -> Corpus:
        if folder is None:
            log.warning("No --corpus was given, so this runs on the synthetic demo corpus.")
        return self.corpus.read(folder or Path(str(files("sonorant_recipes") / "demo")))

    def system(self, name: str) -> System:
        return Dissertation() if name == "dissertation" else super().system(name)


if __name__ == "__main__":
    run_recipe(Alphadigits)
