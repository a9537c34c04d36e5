"""The dissertation's experiment on OGI Alphadigits: six letters and digits, over the telephone.

The speech is at 8 kHz, and each frame has 39 MFCCs. Thirty phones have a classifier each, a
cross-validation set fits their sigmoids, and an open loop of 36 words is searched. Without
--corpus, it runs on a small corpus of synthetic speech.
"""

import logging
import sys
from dataclasses import dataclass
from pathlib import Path

from sonorant.asr.experiment import RecognitionRecipe
from sonorant.cli import main
from sonorant.data.corpus import Corpus
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import part

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class Alphadigits(RecognitionRecipe):
    """Every system on OGI Alphadigits, or on the synthetic demo corpus."""

    corpus: CorpusReader = part("corpus", "alphadigits", "reads the folder")

    def read(self, folder: Path | None) -> Corpus:
        if folder is None:
            log.warning("No --corpus was given, so this runs on the synthetic demo corpus.")
        return self.corpus.read(folder or Path(__file__).with_name("demo"))


if __name__ == "__main__":
    sys.exit(main(["run", "alphadigits", *sys.argv[1:]]))
