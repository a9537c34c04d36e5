"""The hybrid HMM/SVM experiment on your own data: `--train DATA --test DATA`."""

from dataclasses import dataclass
from pathlib import Path

from sonorant_recipes.experiments.recognition import RecognitionRecipe

from sonorant import SonorantError
from sonorant.cli import run_recipe
from sonorant.data.corpus import Corpus
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import part


@dataclass(frozen=True)
class Custom(RecognitionRecipe):
    """Every system on your own training and test data."""

    corpus: CorpusReader = part("corpus", "custom", "reads the data")

    def read(self, folder: Path | None) -> Corpus:
        if folder is None and self.corpus == type(self.corpus)():
            raise SonorantError("Give your data as --train DATA --test DATA.")
        return self.corpus.read(folder or Path())


if __name__ == "__main__":
    run_recipe(Custom)
