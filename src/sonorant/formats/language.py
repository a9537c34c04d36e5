"""What commands accept as a lexicon or a language model: a file, or one of Kaldi's directories."""

from collections.abc import Sequence
from pathlib import Path

from sonorant.data.graph import Grammar
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.phones import QUIET_NAMES, SILENCE
from sonorant.errors import SonorantError
from sonorant.formats.arpa import read_arpa
from sonorant.formats.files import read_lines
from sonorant.formats.kaldi.lang import open_lang
from sonorant.formats.lexicon import read_lexicon


def read_any_lexicon(path: Path, phones: Sequence[str] | None = None) -> Lexicon:
    """Read a lexicon file, or a dict or lang directory. `phones` is a trained model's list."""
    if not path.is_dir():
        return read_lexicon(path, phones)
    if (path / "L.fst").exists():
        return Lexicon.build(open_lang(path).entries(), phones)
    files = [file for name in ("lexiconp.txt", "lexicon.txt") if (file := path / name).exists()]
    if not files:
        raise SonorantError(
            f"{path} has no lexicon.txt or L.fst. Give a file, or Kaldi's dict or lang."
        )
    optional = path / "optional_silence.txt"
    names = (
        {line: QUIET_NAMES[SILENCE] for _, line in read_lines(optional)}
        if optional.exists()
        else {}
    )
    entries = read_lexicon(files[0]).entries()
    renamed = (e._replace(phones=tuple(names.get(p, p) for p in e.phones)) for e in entries)
    return Lexicon.build(renamed, phones)


def read_any_lm(path: Path) -> NGramModel | Grammar:
    """Read an ARPA file, or the `G.fst` of a lang directory."""
    folder = path.parent if path.name == "G.fst" else path
    return open_lang(folder).grammar() if folder.is_dir() else read_arpa(path)
