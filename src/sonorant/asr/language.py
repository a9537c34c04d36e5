"""Gives a trained model other words, or another language model."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sonorant.asr.model import Model
from sonorant.asr.pronouncing import Guesses, Guessing, Pronouncer, for_words, pronounce
from sonorant.asr.training import check_vocabulary, with_words
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.lexicon import Lexicon, Pronunciation, require_phones
from sonorant.data.ngram import NGramModel
from sonorant.data.stress import with_stress_of
from sonorant.data.variants import joined
from sonorant.data.words import folded
from sonorant.errors import SonorantError, listing
from sonorant.formats.language import read_any_lexicon, read_any_lm
from sonorant.formats.lexicon import uncommented_lines
from sonorant.interfaces.g2p import G2p
from sonorant.interfaces.search import Language
from sonorant.interfaces.systems import LatticeRecogniser


def new_entries(model: Model, path: Path) -> list[Pronunciation]:
    """Read a lexicon or, for a model that has a G2P, a list with a word on each line."""
    trained = model.recogniser.lexicon
    if model.g2p and path.is_file():
        lines = uncommented_lines(path)
        if lines and all(len(line.split()) == 1 for _, line in lines):
            if isinstance(model.g2p, GraphemeG2p):
                return model.g2p.entries(model.g2p.words(line for _, line in lines), trained.phones)
            return _guessed_entries(Pronouncer(trained, model.g2p, Guessing()), path, lines)
    entries = with_stress_of(trained, read_any_lexicon(path))
    try:
        require_phones({phone for entry in entries for phone in entry.phones}, trained.phones)
    except SonorantError as error:
        raise SonorantError(f"{path}: {error}") from error
    return entries


def _guessed_entries(
    pronouncer: Pronouncer, path: Path, lines: Sequence[tuple[int, str]]
) -> list[Pronunciation]:
    """Give each line of a word list one word, even if the tokeniser would split it."""
    pronounced = pronouncer.pronounce([[line] for _, line in lines])
    variants = defaultdict(list)
    for entry in pronounced.entries:
        variants[entry.word].append(entry.phones)
    entries = []
    for (number, line), parts in zip(lines, pronounced.texts, strict=True):
        ways = joined(variants[part] for part in parts)
        if not ways:
            raise SonorantError(
                f"{path}, line {number}: the model cannot guess how to say '{line}'. "
                "Respell it, or give phones after every word."
            )
        entries += [Pronunciation(line, phones) for phones in ways]
    if guesses := pronounced.guesses.variants:
        best = (f"{word} ({' '.join(ways[0])})" for word, ways in guesses.items())
        logging.getLogger("sonorant").warning("Guessed how to say %s.", listing(best))
    return entries


def extended(lexicon: Lexicon, entries: Iterable[Pronunciation]) -> Lexicon:
    """Return the lexicon with `entries`, which replace any pronunciations of their words."""
    added = [entry._replace(word=_listed_spelling(lexicon, entry.word)) for entry in entries]
    if not added:
        return lexicon
    words = {entry.word for entry in added}
    kept = (entry for entry in lexicon.entries() if entry.word not in words)
    return Lexicon.build([*kept, *added], lexicon.phones)


def with_spelled_words(
    lexicon: Lexicon, g2p: GraphemeG2p | G2p, texts: Iterable[Iterable[str]]
) -> Lexicon:
    """If `g2p` spells words, return the lexicon with each word of `texts` that it lacks."""
    if not isinstance(g2p, GraphemeG2p):
        return lexicon
    return extended(lexicon, g2p.missing_entries(lexicon, texts))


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
    if new_words and language:
        raise SonorantError(
            f"This model's grammar cannot take '{new_words[0]}'. Give an ARPA file as --lm."
        )
    return chosen, language


def with_new_words_of(model: Model, lattices: Iterable[Language]) -> Model:
    """Return a model that lists the new words which an earlier search spelled in `lattices`."""
    lexicon = model.recogniser.lexicon
    words = {word for lattice in lattices for word in lattice.words}
    unlisted = [[word] for word in sorted(words) if not lexicon.vocabulary.match(word)]
    if lexicon.new_words is None or not unlisted:
        return model
    entries = pronounce(lexicon, model.g2p, unlisted, Guessing()).entries
    added = (entry for entry in entries if not lexicon.vocabulary.match(entry.word))
    return replace(model, recogniser=model.recogniser.with_language(extended(lexicon, added), None))


def prepare_alignment(
    model: Model,
    utterances: Sequence[Utterance],
    lexicon: Path | None,
    options: Guessing,
    faults: Faults,
) -> tuple[Model, list[Utterance], Guesses]:
    """Return a model that has just the transcripts' words, and the utterances that have some.

    The words are as they were typed. `lexicon` adds to the model's, or corrects it.
    """
    trained, texts = model.recogniser.lexicon, [u.words or () for u in utterances]
    corrections = read_corrections(model, [lexicon] if lexicon else [])
    pronounced = pronounce(trained, model.g2p, texts, options, corrections)
    recogniser = for_words(model.recogniser, pronounced)
    typed = [pronounced.utterance(n, utterance) for n, utterance in enumerate(utterances)]
    typed = with_words(typed, recogniser.lexicon, faults)
    check_vocabulary(typed, Lexicon.build(pronounced.entries, trained.phones))
    return replace(model, recogniser=recogniser), typed, pronounced.guesses


def read_corrections(model: Model, lexicons: Iterable[Path]) -> dict[str, list[Pronunciation]]:
    """Return the entries of a user's lexicons, by word as the model lists it."""
    corrections = defaultdict(list)
    for entry in (entry for path in lexicons for entry in new_entries(model, path)):
        corrections[_listed_spelling(model.recogniser.lexicon, entry.word)].append(entry)
    return corrections


def _listed_spelling(lexicon: Lexicon, word: str) -> str:
    """A word in another letter case is the same word, unless case tells the lexicon's apart."""
    listed = lexicon.vocabulary.match(word)
    return listed if listed and folded(listed) == folded(word) else word
