"""`sonorant lm`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonorant.api import StrPath, paths
from sonorant.api.arrays import AnyLexicon, lexicon_path, takes_arrays
from sonorant.data.ngram import NGramModel
from sonorant.data.words import Vocabulary
from sonorant.errors import SonorantError
from sonorant.formats.arpa import read_arpa, write_arpa
from sonorant.formats.folder import read_sentences
from sonorant.formats.language import read_any_lexicon
from sonorant.interfaces.search import LanguageModelTrainer, Pruner
from sonorant.options import Settings, apply_settings, part, refuse_unknown
from sonorant.runtime.outputs import output_file


@dataclass(frozen=True)
class _Parts:
    lm: LanguageModelTrainer = part("language-model", "kneser-ney", "learns the n-grams")
    pruner: Pruner = part("pruner", "entropy", "removes the least useful")

    @classmethod
    def chosen(cls, settings: Settings | None) -> "_Parts":
        parts = apply_settings(cls(), settings or {})
        refuse_unknown(settings or {}, [parts])
        return parts


@dataclass(frozen=True)
class Perplexity:
    """`perplexity` counts the ends of sentences, and leaves out the `unknown` words."""

    perplexity: float
    sentences: int
    words: int
    unknown: int


@takes_arrays
def lm_train(
    text: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    lexicon: AnyLexicon | None = None,
    size: int | None = None,
    settings: Settings | None = None,
) -> NGramModel:
    """Write an ARPA file from text files with a sentence on each line, or from transcribed DATA.

    The vocabulary is the lexicon's, or else the text's. `size` bounds the number of n-grams.

    Examples:
        >>> lm = sonorant.lm_train("sentences.txt", "bigram.arpa", settings={"lm.order": 2})
        >>> "three" in lm.words
        True
    """
    parts = _Parts.chosen(settings)
    lexicon_file = lexicon_path(lexicon)
    words = read_any_lexicon(lexicon_file).words if lexicon_file else ()
    sentences = _tokenised(text, Vocabulary(words))
    with output_file(Path(out), [*paths(text), lexicon_file]):
        lm = parts.lm.train(sentences, words or sorted({w for s in sentences for w in s}))
        lm = parts.pruner.prune(lm, size) if size else lm
        write_arpa(Path(out), lm)
    return lm


def lm_prune(
    lm: StrPath, out: StrPath, *, size: int, settings: Settings | None = None
) -> NGramModel:
    """Write a copy of an ARPA file with all its words, and about `size` n-grams in all.

    Examples:
        >>> large = sonorant.lm_train("recordings", "large.arpa")
        >>> small = sonorant.lm_prune("large.arpa", "small.arpa", size=100)
        >>> small.size < large.size
        True
    """
    pruner = _Parts.chosen(settings).pruner
    whole = read_arpa(Path(lm))
    with output_file(Path(out), [Path(lm)]):
        write_arpa(Path(out), pruned := pruner.prune(whole, size))
    return pruned


def lm_perplexity(lm: StrPath, text: StrPath | Sequence[StrPath]) -> Perplexity:
    """Measure how well an ARPA file predicts text files, or the transcripts of DATA.

    Examples:
        >>> lm = sonorant.lm_train("recordings", "lm.arpa")
        >>> measured = sonorant.lm_perplexity("lm.arpa", "sentences.txt")
        >>> measured.words, measured.unknown
        (6, 0)
    """
    model = read_arpa(Path(lm))
    sentences = _tokenised(text, model.vocabulary)
    listed = set(model.words)
    known = np.array([flag for s in sentences for flag in (*(w in listed for w in s), True)])
    perplexity = float(np.exp(-model.token_scores(sentences)[known].mean()))
    return Perplexity(perplexity, len(sentences), len(known) - len(sentences), int((~known).sum()))


def _tokenised(text: StrPath | Sequence[StrPath], vocabulary: Vocabulary) -> list[tuple[str, ...]]:
    typed = (sentence for path in paths(text) for sentence in read_sentences(path))
    if sentences := [words for words in map(vocabulary.tokenise, typed) if words]:
        return sentences
    raise SonorantError("The text has no words. Give one sentence on each line.")
