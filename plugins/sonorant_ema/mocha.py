"""MOCHA-TIMIT: 460 sentences from each speaker, with articulograph tracks."""

from dataclasses import dataclass, replace
from pathlib import Path

from sonorant.data.mocha_layout import SYNTHETIC_NOTICE
from sonorant.data.track import EmaCorpus, EmaRecording, Session
from sonorant.errors import SonorantError
from sonorant.formats.folder import files_under
from sonorant.options import option
from sonorant_ema.formats.folder import mocha_speakers, moving_channels, read_recordings

_PAPER = ("fsew0", "msak0")
_DEFECTS = {
    "msak0_118": "Its tongue tip is reported to be corrupt.",
    "msak0_268": "Its audio is reported to be corrupt.",
}


@dataclass(frozen=True)
class Mocha:
    """Files such as `fsew0_001.wav`, `.ema` and `.lab`, at any depth, from CSTR in Edinburgh."""

    speakers: tuple[str, ...] = option((), "by default fsew0 and msak0, or else all that it finds")
    dev: int = option(2, "last digit of the development sentences' numbers", least=0, most=9)
    test: int = option(6, "last digit of the test sentences' numbers", least=0, most=9)

    def read(self, folder: Path) -> EmaCorpus:
        present = mocha_speakers(file.stem for file in files_under(folder))
        faults: dict[str, str] = {}
        if not present:
            raise SonorantError(f"{folder} has no file such as fsew0_001.ema. Give MOCHA's folder.")
        speakers = self.speakers or [name for name in present if name in _PAPER] or present
        sessions = {
            name: self._divided(name, read_recordings(folder, faults, name), faults)
            for name in speakers
        }
        is_synthetic = (folder / SYNTHETIC_NOTICE).exists()
        label = "simulated speakers (synthetic)" if is_synthetic else "MOCHA-TIMIT"
        return EmaCorpus(label, sessions, faults)

    def _divided(
        self, speaker: str, recordings: list[EmaRecording], faults: dict[str, str]
    ) -> Session:
        session = Session([], [], [])
        held_out = {str(self.dev): session.dev, str(self.test): session.test}
        channels = moving_channels(recordings[0].track.channels)
        for recording in recordings:
            if recording.id.lower() in _DEFECTS:
                faults[recording.id] = _DEFECTS[recording.id.lower()]
            else:
                part = held_out.get(recording.id[-1], session.train)
                part.append(replace(recording, track=recording.track.with_channels(channels)))
        if not all(session):
            raise SonorantError(
                f"{speaker} needs sentences whose numbers end in {self.dev} for development, in "
                f"{self.test} for testing, and in other digits for training. "
                "Give the whole corpus, or use `sonorant ema train`."
            )
        return session
