"""The Switchboard experiment on LibriSpeech: read audiobooks, with its own lexicon and trigram.

Weights and sigmoids are fitted on the development speakers.
"""

from dataclasses import dataclass

from sonorant_recipes.switchboard import Switchboard

from sonorant.cli import run_recipe
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import option, part


@dataclass(frozen=True)
class Librispeech(Switchboard):
    """The large-vocabulary systems on LibriSpeech."""

    corpus: CorpusReader = part("corpus", "librispeech", "reads the folder")
    systems: tuple[str, ...] = option(
        ("tri", "sat", "sat+svm", "best"), "the systems to train and test"
    )
    tables: tuple[str, ...] = option((), "studies to add to the report, or all")


if __name__ == "__main__":
    run_recipe(Librispeech)
