"""Gives a trained model other words, or another language model."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from sonorant.asr.model import Model
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.ngram import NGramModel
from sonorant.errors import SonorantError
from sonorant.formats.language import read_any_lexicon, read_any_lm
from sonorant.formats.lexicon import read_lexicon, typed_rows
from sonorant.interfaces.search import Language


def new_entries(model: Model, path: Path) -> list[Pronunciation]:
    """Read a lexicon or, for a model that spells its words, a list with a word on each line."""
    phones = model.recogniser.lexicon.phones
    rows = [fields for _, fields in typed_rows(path)] if model.g2p and path.is_file() else []
    if model.g2p and rows and all(len(fields) == 1 for fields in rows):
        return model.g2p.entries(chain.from_iterable(rows), phones)
    return list((read_any_lexicon if path.is_dir() else read_lexicon)(path, phones).entries())


def extended(lexicon: Lexicon, entries: Iterable[Pronunciation]) -> Lexicon:
    """Return the lexicon with `entries`, which replace any pronunciations of their words."""
    named = [
        e._replace(word=e.word if e.word in lexicon.numbers else _listed(lexicon, e.word))
        for e in entries
    ]
    words = {entry.word for entry in named}
    kept = (entry for entry in lexicon.entries() if entry.word not in words)
    return Lexicon.build([*kept, *named], lexicon.phones)


def _listed(lexicon: Lexicon, word: str) -> str:
    """A word in another letter case is the same word, unless case tells the lexicon's apart."""
    known = lexicon.vocabulary.match(word)
    return known if known and known.casefold() == word.casefold() else word


def chosen_language(
    model: Model, lexicon: Path | None, more: Path | None, lm: Path | None
) -> tuple[Lexicon, Language | None]:
    """Return what `lexicon` and `lm` replace, with `more` words. New words join the model's LM."""
    own = words = model.recogniser.lexicon
    if lexicon:
        entries = new_entries(model, lexicon)
        adds = not any(own.vocabulary.match(entry.word) for entry in entries)
        words = extended(own, entries) if adds else Lexicon.build(entries, own.phones)
    words = extended(words, new_entries(model, more)) if more else words
    language = read_any_lm(lm) if lm else getattr(model.recogniser, "lm", None)
    if lm and model.g2p and language:
        unspelt = (word for word in language.words if not words.vocabulary.match(word))
        words = extended(words, model.g2p.entries(unspelt, own.phones))
    fresh = (
        [word for word in words.words if not own.vocabulary.match(word)] if more or not lm else []
    )
    if isinstance(language, NGramModel):
        return words, language.with_words(fresh)
    if fresh:
        raise SonorantError(
            f"This model's grammar cannot take '{fresh[0]}'. Give an ARPA file as --lm."
        )
    return words, language


def for_alignment(model: Model, lexicon: Path | None, tokens: Iterable[str]) -> Model:
    """Add the words of `lexicon` and, if the model spells its words, any others among `tokens`."""
    own = model.recogniser.lexicon
    words = extended(own, new_entries(model, lexicon)) if lexicon else own
    unknown = [token for token in dict.fromkeys(tokens) if not words.vocabulary.match(token)]
    if model.g2p and unknown:
        words = extended(words, model.g2p.entries(unknown, own.phones))
    if words is own:
        return model
    # Alignment needs no language model, so the smallest one will do.
    smallest = NGramModel.open_loop(words.words[1:2])
    return replace(model, recogniser=model.recogniser.with_language(words, smallest))
