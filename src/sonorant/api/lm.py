"""`sonorant lm`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from sonorant.api import StrPath, paths
from sonorant.api.arrays import AnyLexicon, lexicon_path, takes_arrays
from sonorant.data.ngram import NGramModel
from sonorant.data.numbered_text import NumberedText
from sonorant.data.words import Vocabulary
from sonorant.errors import SonorantError
from sonorant.formats.arpa import read_arpa, write_arpa
from sonorant.formats.folder import read_sentences
from sonorant.formats.language import read_any_lexicon
from sonorant.interfaces.search import LanguageModelTrainer, Pruner
from sonorant.options import Settings, apply_settings, part, refuse_unknown
from sonorant.runtime.outputs import output_file

_BATCH = 5000  # sentences that are scored at a time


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
    sentences = NumberedText.of(_tokenised(text, Vocabulary(words)))
    with output_file(Path(out), [*paths(text), lexicon_file]):
        lm = parts.lm.train(sentences, words or sorted(sentences.words))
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
    total, sentence_count, word_count, unknown = 0.0, 0, 0, 0
    while batch := list(islice(sentences, _BATCH)):
        known = np.array([flag for s in batch for flag in (*map(listed.__contains__, s), True)])
        total += model.token_scores(batch)[known].sum()
        sentence_count += len(batch)
        word_count += len(known) - len(batch)
        unknown += int((~known).sum())
    perplexity = float(np.exp(-total / (sentence_count + word_count - unknown)))
    return Perplexity(perplexity, sentence_count, word_count, unknown)


def _tokenised(
    text: StrPath | Sequence[StrPath], vocabulary: Vocabulary
) -> Iterator[tuple[str, ...]]:
    typed = (sentence for path in paths(text) for sentence in read_sentences(path))
    sentences = filter(None, map(vocabulary.tokenise, typed))
    if first := next(sentences, None):
        return chain([first], sentences)
    raise SonorantError("The text has no words. Give one sentence on each line.")
