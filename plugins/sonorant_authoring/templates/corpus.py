"""A reader of a corpus. Say here where to get it."""

from dataclasses import dataclass
from pathlib import Path

from sonorant.data.corpus import Corpus
from sonorant.formats.folder import read_data
from sonorant.formats.lexicon import read_lexicon


@dataclass(frozen=True)
class Example:
    """The folders `train` and `test` of audio and transcripts, beside `lexicon.txt`."""

    def read(self, folder: Path) -> Corpus:
        train, test = (read_data(folder / name, transcripts=True) for name in ("train", "test"))
        return Corpus(folder.name, train, test, read_lexicon(folder / "lexicon.txt"))
