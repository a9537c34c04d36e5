"""A recipe. Describe its experiment here."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from sonorant_recipes.experiments.recognition import RecognitionRecipe

from sonorant import registry
from sonorant.data.corpus import Corpus
from sonorant.options import Settings, option


@dataclass(frozen=True)
class Example(RecognitionRecipe):
    """Monophones against triphones, with variance normalisation."""

    systems: tuple[str, ...] = option(("mono", "tri"), "the systems to train and test")
    method: ClassVar[Settings] = {"normalise.variance": True}

    def read(self, folder: Path | None) -> Corpus:
        return registry.create("recipe", "alphadigits").read(folder)
