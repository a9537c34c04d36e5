"""A stand-in for MOCHA-TIMIT, for those who lack it."""

import threading
from dataclasses import dataclass
from pathlib import Path

from sonorant.data.track import EmaCorpus
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import option, part
from sonorant_corpora.simulation import write_corpus

_WRITING = threading.Lock()  # so that one thread never reads what another is rewriting


@dataclass(frozen=True)
class Simulated:
    """Writes two synthetic speakers in MOCHA's layout, and reads them back."""

    takes: int = option(100, "sentences of about 2.7 s from each speaker", least=6, most=999)
    reader: CorpusReader = part("corpus", "mocha", "reads what was written")

    def read(self, folder: Path) -> EmaCorpus:
        with _WRITING:
            write_corpus(folder, self.takes)
            return self.reader.read(folder)
