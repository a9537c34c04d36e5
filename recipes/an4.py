"""The hybrid HMM/SVM experiment on CMU's AN4: spelled letters, digits and a few words.

Models are trained from a flat start on the 948 training utterances, and weights are tuned on
speakers held out of those. The 130 test utterances are decoded with AN4's own lexicon and its
uniform language model.
"""

from dataclasses import dataclass
from pathlib import Path

from sonorant_recipes.experiments.recognition import RecognitionRecipe

from sonorant import SonorantError
from sonorant.cli import run_recipe
from sonorant.data.corpus import Corpus
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import part


@dataclass(frozen=True)
class An4(RecognitionRecipe):
    """Every system on AN4."""

    corpus: CorpusReader = part("corpus", "an4", "reads the folder")

    def read(self, folder: Path | None) -> Corpus:
        if folder is None:
            raise SonorantError("AN4 is not bundled. Give its folder with --corpus.")
        return self.corpus.read(folder)


if __name__ == "__main__":
    run_recipe(An4)
