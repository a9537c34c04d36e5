"""The OGI/CSLU Alphadigit corpus of six letters and digits at a time, over the telephone."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant.data.corpus import Corpus, Utterance
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.errors import SonorantError, listing
from sonorant.formats.audio import SUFFIXES
from sonorant.formats.files import read_lines
from sonorant.formats.folder import files_under
from sonorant.formats.lexicon import read_lexicon
from sonorant.options import option

_STEM = re.compile(r"ad-(\d+)\.p\d+", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# No listener can tell "oh" from the letter, so they are one word.
_SPELLINGS = {"oh": "o", **{str(n): word for n, word in enumerate(_DIGITS)}}
_PART_SIZES = {"train": 52_000, "dev": 1_000, "test": 3_329}  # the dissertation's utterances
_SYNTHETIC = "SYNTHETIC.txt"


@dataclass(frozen=True)
class Alphadigits:
    """Files such as `AD-1.p22.wav` and `AD-1.p22.txt`, at any depth: the LDC's LDC2008S06."""

    lists: str = option("", "folder of train.list, dev.list and test.list, which name the files")
    seed: int = option(0, "without lists, speakers are split at random with this seed")

    def read(self, folder: Path) -> Corpus:
        lexicon = read_lexicon(Path(__file__).with_suffix(".txt"))
        utterances, lists = _utterances(folder, lexicon), Path(self.lists or folder)
        if self.lists or (lists / "train.list").exists():
            train, dev, test = _listed_split(utterances, lists)
        else:
            train, dev, test = _random_split(utterances, self.seed)
        synthetic, loop = (folder / _SYNTHETIC).exists(), NGramModel.open_loop(lexicon.words[1:])
        name = "Demo alphadigits" if synthetic else "OGI Alphadigits"
        return Corpus(name, train, test, lexicon, loop, dev, synthetic)


def _utterances(folder: Path, lexicon: Lexicon) -> list[Utterance]:
    files = [file for file in files_under(folder) if _STEM.fullmatch(file.stem)]
    audio = {file.stem.lower(): file for file in files if file.suffix.lower() in SUFFIXES}
    texts = {file.stem.lower(): file for file in files if file.suffix.lower() == ".txt"}
    if not audio.keys() & texts.keys():
        raise SonorantError(
            f"{folder} has no pair of files such as AD-1.p22.wav and AD-1.p22.txt. "
            "Give the folder that holds both the speech and its transcripts."
        )
    return [
        Utterance(
            file.stem, _STEM.sub(r"\1", key), str(file.absolute()), _words(texts.get(key), lexicon)
        )
        for key, file in sorted(audio.items())
    ]


def _words(path: Path | None, lexicon: Lexicon) -> tuple[str, ...] | None:
    if path is None:
        return None
    text = _TAG.sub(" ", " ".join(line for _, line in read_lines(path)))
    return tuple(_SPELLINGS.get(word, word) for word in lexicon.vocabulary.tokenise(text.split()))


def _listed_split(utterances: Sequence[Utterance], folder: Path) -> list[list[Utterance]]:
    """Read lists of file names, with or without folders and suffixes. dev.list is optional."""
    by_stem = {utterance.id.lower(): utterance for utterance in utterances}
    parts: dict[str, str] = {}
    for part in _PART_SIZES:
        path = folder / f"{part}.list"
        for number, line in read_lines(path) if part != "dev" or path.exists() else ():
            stem = match[0].lower() if (match := _STEM.search(line)) else line
            if stem not in by_stem:
                raise SonorantError(f"{path}, line {number}: no audio file is called '{line}'.")
            if parts.setdefault(stem, part) != part:
                raise SonorantError(f"{path}, line {number}: {parts[stem]}.list has '{line}' too.")
    if empty := [f"{part}.list" for part in ("train", "test") if part not in parts.values()]:
        raise SonorantError(f"{folder}: {listing(empty)} names no file. Add a line for each.")
    return [[u for stem, u in by_stem.items() if parts.get(stem) == part] for part in _PART_SIZES]


def _random_split(utterances: Sequence[Utterance], seed: int) -> list[list[Utterance]]:
    """Divide whole speakers in the dissertation's proportions. Tests need their transcripts."""
    speakers = sorted({u.speaker for u in utterances if u.words})
    if len(speakers) < 3:
        raise SonorantError("Training, tuning and testing need a speaker each. Add speakers.")
    random.Random(seed).shuffle(speakers)
    part_of: dict[str, str] = {}
    for part in ("test", "dev"):
        count = max(1, round(len(speakers) * _PART_SIZES[part] / sum(_PART_SIZES.values())))
        part_of |= dict.fromkeys(speakers[len(part_of) :][:count], part)
    placed = [(part_of.get(u.speaker, "train") if u.words else "train", u) for u in utterances]
    return [[utterance for place, utterance in placed if place == part] for part in _PART_SIZES]
