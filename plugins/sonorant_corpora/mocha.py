"""MOCHA-TIMIT: 460 sentences from each speaker, with articulograph tracks."""

import threading
from dataclasses import dataclass
from pathlib import Path

from sonorant.data.track import EmaCorpus, EmaRecording, Session
from sonorant.errors import SonorantError
from sonorant.formats.ema.folder import EmaReader, mocha_speakers
from sonorant.formats.folder import files_under
from sonorant.options import option
from sonorant_corpora.simulation import NOTICE, write_corpus

_PAPER = ("fsew0", "msak0")
_DEFECTS = {
    "msak0_118": "Its tongue tip is reported to be corrupt.",
    "msak0_268": "Its audio is reported to be corrupt.",
}

_WRITING = threading.Lock()  # so that one thread never reads what another is rewriting


@dataclass(frozen=True)
class Mocha:
    """Files such as `fsew0_001.wav`, `.ema` and `.lab`, at any depth, from CSTR in Edinburgh."""

    speakers: tuple[str, ...] = option((), "by default fsew0 and msak0, or else all that it finds")
    dev: int = option(2, "last digit of the development sentences' numbers", least=0, most=9)
    test: int = option(6, "last digit of the test sentences' numbers", least=0, most=9)

    def read(self, folder: Path) -> EmaCorpus:
        found, faults = mocha_speakers(file.stem for file in files_under(folder)), dict[str, str]()
        if not found:
            raise SonorantError(f"{folder} has no file such as fsew0_001.ema. Give MOCHA's folder.")
        speakers = self.speakers or [name for name in found if name in _PAPER] or found
        sessions = {
            name: self._divided(name, EmaReader(name).read(folder, faults), faults)
            for name in speakers
        }
        label = "simulated speakers (synthetic)" if (folder / NOTICE).exists() else "MOCHA-TIMIT"
        return EmaCorpus(label, sessions, faults)

    def _divided(self, speaker: str, takes: list[EmaRecording], faults: dict[str, str]) -> Session:
        session, digits = Session([], [], []), {str(self.dev): 1, str(self.test): 2}
        for take in takes:
            if take.id.lower() in _DEFECTS:
                faults[take.id] = _DEFECTS[take.id.lower()]
            else:
                session[digits.get(take.id[-1], 0)].append(take)
        if not all(session):
            raise SonorantError(
                f"{speaker} needs sentences whose numbers end in {self.dev} for development, in "
                f"{self.test} for testing, and in other digits for training. "
                "Give the whole corpus, or use `sonorant ema train`."
            )
        return session


@dataclass(frozen=True)
class Simulated:
    """Writes two synthetic speakers in MOCHA's layout, and reads them back."""

    takes: int = option(100, "sentences of about 2.7 s from each speaker", least=6, most=999)

    def read(self, folder: Path) -> EmaCorpus:
        with _WRITING:
            write_corpus(folder, self.takes)
            return Mocha().read(folder)
