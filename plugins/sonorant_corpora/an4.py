"""CMU's AN4 corpus of spelled letters, digits and a few words."""

from dataclasses import dataclass
from pathlib import Path

from sonorant.data.corpus import Corpus, Utterance
from sonorant.errors import SonorantError
from sonorant.formats.arpa import read_arpa
from sonorant.formats.audio import SUFFIXES
from sonorant.formats.folder import files_under
from sonorant.formats.lexicon import read_lexicon
from sonorant.formats.transcripts import read_transcripts


@dataclass(frozen=True)
class An4:
    """AN4 in Sphinx's layout, with `etc/` and `wav/`, from https://github.com/cmusphinx/an4."""

    def read(self, folder: Path) -> Corpus:
        etc = folder / "etc"
        if not (etc / "an4.dic").exists():
            raise SonorantError(
                f"{etc / 'an4.dic'} does not exist. Give the folder that holds AN4."
            )
        audio = {f.stem.lower(): f for f in files_under(folder) if f.suffix.lower() in SUFFIXES}
        train, test = (
            _utterances(etc / f"an4_{part}.transcription", audio) for part in ("train", "test")
        )
        lexicon, lm = read_lexicon(etc / "an4.dic"), read_arpa(etc / "an4.lm")
        return Corpus("AN4", train, test, lexicon, lm)


def _utterances(transcripts: Path, audio: dict[str, Path]) -> list[Utterance]:
    utterances = []
    for name, words in read_transcripts(transcripts).items():
        if name.lower() not in audio or name.count("-") != 2:
            raise SonorantError(
                f"{transcripts} lists '{name}', but no audio file such as an406-fcaw-b.sph has "
                "that name. Restore the file, or remove the line."
            )
        reference = tuple(word for word in words if not word.startswith("<"))
        path = str(audio[name.lower()].absolute())
        utterances.append(Utterance(name, name.split("-")[1], path, reference))
    return utterances
