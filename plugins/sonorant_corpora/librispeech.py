"""LibriSpeech: read audiobooks, from https://www.openslr.org/12 and, for its LMs, /11."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant.data.corpus import Corpus, Utterance
from sonorant.errors import SonorantError, listing
from sonorant.formats.arpa import read_arpa
from sonorant.formats.audio import SUFFIXES
from sonorant.formats.folder import files_under
from sonorant.formats.lexicon import read_lexicon
from sonorant.formats.table import read_table
from sonorant.options import option

_LEXICONS = ("lexicon.txt", "librispeech-lexicon.txt")
_LMS = ("lm.arpa.gz", "lm.arpa", "3-gram.pruned.3e-7.arpa.gz", "3-gram.pruned.3e-7.arpa")
_PARTS = "folders to {}; by default `{}`, or else the official `{}`"


@dataclass(frozen=True)
class Librispeech:
    """Folders of `SPEAKER/CHAPTER/`, each with its audio and a `.trans.txt`, and a lexicon."""

    train: tuple[str, ...] = option((), _PARTS.format("train on", "train", "train-*"))
    dev: tuple[str, ...] = option((), _PARTS.format("tune on", "dev", "dev-clean*"))
    test: tuple[str, ...] = option((), _PARTS.format("test on", "test", "test-clean"))
    lexicon: str = option("", f"its path; by default {' or '.join(_LEXICONS)} in the corpus")
    lm: str = option("", f"its path; by default {_LMS[0]} or {_LMS[2]}, or the transcripts' own")

    def read(self, folder: Path) -> Corpus:
        root = folder / "LibriSpeech" if (folder / "LibriSpeech").is_dir() else folder
        train = _part(root, "train", self.train, "train-*")
        test = _part(root, "test", self.test, "test-clean")
        dev = _part(root, "dev", self.dev, "dev-clean*")
        lexicon = _chosen_file(self.lexicon, _LEXICONS, [folder, root])
        lm = _chosen_file(self.lm, _LMS, [folder, root])
        if not lexicon:
            raise SonorantError(
                f"{folder} has no {_LEXICONS[1]}. Put it there, or set corpus.lexicon=FILE."
            )
        return Corpus(
            "LibriSpeech", train, test, read_lexicon(lexicon), read_arpa(lm) if lm else None, dev
        )


def _chosen_file(setting: str, names: Sequence[str], folders: Sequence[Path]) -> Path | None:
    """Return the file that the user set, or else the first of `names` that exists."""
    usual = (folder / name for name in names for folder in folders)
    return Path(setting) if setting else next(filter(Path.exists, usual), None)


def _part(root: Path, role: str, names: Sequence[str], official: str) -> list[Utterance]:
    usual = [*root.glob(role)] or sorted(filter(Path.is_dir, root.glob(official)))
    folders = [root / name for name in names] or usual
    utterances = [utterance for folder in folders for utterance in utterances_under(folder)]
    if not utterances and (names or role != "dev"):
        raise SonorantError(
            f"{root} has no .trans.txt files in {listing(names or [role, official])}. "
            f"Give LibriSpeech's folder, and name its parts with corpus.{role}=FOLDER."
        )
    return utterances


def utterances_under(folder: Path) -> list[Utterance]:
    files = files_under(folder.absolute())
    audio = {file.stem: file for file in files if file.suffix.lower() in SUFFIXES}
    utterances = []
    for table in (file for file in files if file.name.endswith(".trans.txt")):
        for name, text in read_table(table).items():
            path = audio.get(name, table.with_name(f"{name}.flac"))
            utterances.append(Utterance(name, name.split("-")[0], str(path), tuple(text.split())))
    return utterances
