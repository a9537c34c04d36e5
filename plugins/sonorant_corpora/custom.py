"""A user's own training and test data."""

from dataclasses import dataclass
from pathlib import Path

from sonorant.asr.inputs import Inputs
from sonorant.data.corpus import Corpus, Faults, Utterance
from sonorant.errors import SonorantError
from sonorant.formats.folder import Reading, read_data
from sonorant.options import option


@dataclass(frozen=True)
class Custom:
    """Any DATA that `sonorant train` takes. Paths start from --corpus, if that is given."""

    train: str = option("train", "transcribed DATA to train on")
    test: str = option("test", "transcribed DATA to test on")
    dev: str = option("", "transcribed DATA to tune on; by default, held-out speakers")
    lexicon: str = option("", "by default, words are spelled out")
    letters: str = option("", "the sounds of letters, for spelling out")
    lm: str = option("", "an ARPA file; by default, an n-gram of the training transcripts")
    tiers: tuple[str, ...] = option((), "the speakers' tiers in TextGrid or .eaf files")
    allow_pipes: bool = option(False, "run the commands in wav.scp or a manifest")

    def read(self, folder: Path) -> Corpus:
        faults = Faults()
        reading = Reading(self.tiers, self.allow_pipes)

        def part(name: str) -> list[Utterance]:
            return read_data(folder / name, True, faults, reading) if name else []

        train, dev, test = map(part, (self.train, self.dev, self.test))
        lexicon, letters, lm = (
            folder / n if n else None for n in (self.lexicon, self.letters, self.lm)
        )
        inputs = Inputs.read(train, lexicon, letters, lm)
        faults |= {
            u.id: f"{u.audio} has no transcript to test against." for u in test if u.words is None
        }
        if not (test := [utterance for utterance in test if utterance.words is not None]):
            raise SonorantError(
                f"{folder / self.test} has no transcripts to test against. Add them."
            )
        name = f"{self.train}, tested on {self.test}"
        return Corpus(
            name, train, test, inputs.lexicon, inputs.lm, dev, g2p=inputs.g2p, faults=faults
        )
