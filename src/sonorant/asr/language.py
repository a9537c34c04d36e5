"""Gives a trained model other words, or another language model."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sonorant.asr.model import Model
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.ngram import NGramModel
from sonorant.data.words import folded
from sonorant.errors import SonorantError
from sonorant.formats.language import read_any_lexicon, read_any_lm
from sonorant.formats.lexicon import uncommented_lines
from sonorant.interfaces.search import Language
from sonorant.interfaces.systems import LatticeRecogniser


def new_entries(model: Model, path: Path) -> list[Pronunciation]:
    """Read a lexicon or, for a model that spells its words, a list with a word on each line."""
    phones = model.recogniser.lexicon.phones
    if model.g2p and path.is_file():
        lines = [line for _, line in uncommented_lines(path)]
        if lines and all(len(line.split()) == 1 for line in lines):
            return model.g2p.entries(model.g2p.words(lines), phones)
    return list(read_any_lexicon(path, phones).entries())


def extended(lexicon: Lexicon, entries: Iterable[Pronunciation]) -> Lexicon:
    """Return the lexicon with `entries`, which replace any pronunciations of their words."""
    added = [entry._replace(word=_listed_spelling(lexicon, entry.word)) for entry in entries]
    if not added:
        return lexicon
    words = {entry.word for entry in added}
    kept = (entry for entry in lexicon.entries() if entry.word not in words)
    return Lexicon.build([*kept, *added], lexicon.phones)


def with_spelled_words(
    lexicon: Lexicon, g2p: GraphemeG2p, texts: Iterable[Iterable[str]]
) -> Lexicon:
    """Return the lexicon with a pronunciation from `g2p` for each word of `texts` that it lacks."""
    words = dict.fromkeys(word for tokens in texts for word in g2p.words(tokens))
    missing = [word for word in words if not _is_covered(lexicon, word)]
    return extended(lexicon, g2p.entries(missing, lexicon.phones))


def chosen_language(
    model: Model, lexicon: Path | None, add_words: Path | None, lm: Path | None
) -> tuple[Lexicon, Language | None]:
    """Return the lexicon and the LM to decode with.

    `lexicon` and `lm` replace the model's, and `add_words` adds to the lexicon. Words that are new
    to the model join the LM, unless `lm` alone says which words there are.
    """
    trained = model.recogniser.lexicon
    chosen = Lexicon.build(new_entries(model, lexicon), trained.phones) if lexicon else trained
    if add_words:
        chosen = extended(chosen, new_entries(model, add_words))
    language = model.recogniser.lm if isinstance(model.recogniser, LatticeRecogniser) else None
    language = read_any_lm(lm) if lm else language
    if lm and model.g2p and language and not lexicon:
        chosen = with_spelled_words(chosen, model.g2p, ([word] for word in language.words))
    if lm and not add_words:
        return chosen, language
    new_words = [word for word in chosen.words if not trained.vocabulary.match(word)]
    if isinstance(language, NGramModel):
        return chosen, language.with_words(new_words)
    if new_words:
        raise SonorantError(
            f"This model's grammar cannot take '{new_words[0]}'. Give an ARPA file as --lm."
        )
    return chosen, language


def for_alignment(model: Model, lexicon: Path | None, tokens: Iterable[str]) -> Model:
    """Add the words of `lexicon` and, if the model spells its words, any others among `tokens`."""
    trained = model.recogniser.lexicon
    chosen = extended(trained, new_entries(model, lexicon)) if lexicon else trained
    if model.g2p:
        chosen = with_spelled_words(chosen, model.g2p, ([token] for token in dict.fromkeys(tokens)))
    if chosen is trained:
        return model
    # Alignment needs no language model, so the smallest one will do.
    smallest = NGramModel.open_loop(chosen.words[1:2])
    return replace(model, recogniser=model.recogniser.with_language(chosen, smallest))


def _listed_spelling(lexicon: Lexicon, word: str) -> str:
    """A word in another letter case is the same word, unless case tells the lexicon's apart."""
    listed = lexicon.vocabulary.match(word)
    return listed if listed and folded(listed) == folded(word) else word


def _is_covered(lexicon: Lexicon, word: str) -> bool:
    """Whether a word is listed, whole or in parts, without the loss of any of its letters."""
    parts = lexicon.vocabulary.typed_words([word])
    is_listed = all(part.word in lexicon.numbers for part in parts)
    return is_listed and (len(parts) > 1 or [part.typed for part in parts] == [word])
