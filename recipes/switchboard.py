"""The dissertation's experiment on Switchboard: telephone conversations, with a large vocabulary.

Features are 39 variance-normalised MFCCs, and cross-word triphones have 12 Gaussians a state where
their data allow. The language model is a trigram of the training text. Of the 114,000 training
utterances, 90,000 serve the SVMs and 24,000 their sigmoids. eval2000 is scored by NIST's rules.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from sonorant_recipes.experiments.recognition import RecognitionRecipe
from sonorant_recipes.experiments.sections import Published

from sonorant import SonorantError
from sonorant.cli import run_recipe
from sonorant.data.corpus import Corpus
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import Settings, option, part

# The dissertation's WER % for its baseline and its hybrids, which `alphadigits.py` spells out.
PUBLISHED = {"tri": 41.6, "dissertation-first": 40.6, "dissertation-own": 42.1}
_SYSTEMS = (*PUBLISHED, "tri-svm", "tri+svm", "sat", "sat+svm", "best")


@dataclass(frozen=True)
class Switchboard(RecognitionRecipe):
    """The large-vocabulary systems on Switchboard."""

    corpus: CorpusReader = part("corpus", "switchboard", "reads the folder")
    systems: tuple[str, ...] = option(_SYSTEMS, "the systems to train and test")
    tables: tuple[str, ...] = option(("oracles",), "studies to add to the report, or all")
    method: ClassVar[Settings] = {"normalise.variance": True, "tri.mixed": 12}
    held_out: ClassVar[float | None] = 24_000 / 114_000
    published: ClassVar[Published | None] = Published("Switchboard", PUBLISHED)

    def read(self, folder: Path | None) -> Corpus:
        if folder is None:
            raise SonorantError("This corpus is not bundled. Give its folder with --corpus.")
        return self.corpus.read(folder)


if __name__ == "__main__":
    run_recipe(Switchboard)
