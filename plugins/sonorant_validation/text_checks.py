"""The checks that `validate` makes of transcripts, a lexicon and a language model."""

import unicodedata
from collections import Counter

from sonorant.asr.inputs import Inputs
from sonorant.asr.pronouncing import LearnedGuessing
from sonorant.asr.training import unknown_words, with_words
from sonorant.asr.validation import Validation
from sonorant.data.corpus import Utterance
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import QUIET_NAMES
from sonorant.data.words import MARKERS, UNKNOWN, composed, folded, is_note
from sonorant.errors import listing
from sonorant.interfaces.search import Language

_MOST_LISTED = 100
_LM_SYMBOLS = {*MARKERS, UNKNOWN, "<eps>", "#0", ""}


def check_text(validation: Validation, utterances: list[Utterance], inputs: Inputs) -> None:
    lexicon = inputs.lexicon
    source = "spelled out" if inputs.g2p else "in the lexicon"
    phones = lexicon.phones[len(QUIET_NAMES) :]
    validation.facts.append(
        f"{len(lexicon.words) - 1} words {source}, with {len(phones)} phones: {' '.join(phones)}"
    )
    words = (word for u in utterances for word in lexicon.vocabulary.tokenise(u.words or ()))
    if not all(word in lexicon.numbers or is_note(word) for word in words):
        inputs = inputs.with_guesses(utterances, LearnedGuessing())
        lexicon = inputs.lexicon
    if inputs.guesses.variants:
        validation.warnings.append(f"Training would guess how to say {inputs.guesses.summary()}.")
    _check_tokenising(validation, utterances, lexicon)
    if inputs.lm:
        _check_lm_words(validation, inputs.lm, lexicon)
    with validation.checking():
        tokenised = with_words(utterances, lexicon, validation.faults)
        validation.warnings.extend(unknown_words(tokenised, lexicon, _MOST_LISTED))


def _check_tokenising(
    validation: Validation, utterances: list[Utterance], lexicon: Lexicon
) -> None:
    """List the characters that are removed, and the notes that are taken for noise."""
    removed, notes = Counter[str](), Counter[str]()
    for tokens, count in Counter(u.words or () for u in utterances).items():
        words = lexicon.vocabulary.typed_words(tokens)
        typed = Counter(composed("".join(t for t in tokens if folded(t) not in MARKERS)))
        kept = Counter("".join(word.typed for word in words))
        for character, times in (typed - kept).items():
            removed[_visible(character)] += times * count
        for word, text, _ in words:
            if word not in lexicon.numbers and is_note(word):
                notes[text] += count
            for character in text:
                if not folded(character) and character not in word:
                    removed[_visible(character)] += count
    if removed:
        validation.warnings.append(
            f"These are removed, unless the lexicon has them in a word: {_counted(removed)}"
        )
    if notes:
        validation.warnings.append(f"These notes are taken for noise: {_counted(notes)}")


def _check_lm_words(validation: Validation, lm: Language, lexicon: Lexicon) -> None:
    words = [word for word in lm.words if folded(word) not in _LM_SYMBOLS]
    if missing := [word for word in words if not lexicon.vocabulary.match(word)]:
        message = f"{len(missing)} words of the LM are not in the lexicon: {listing(missing)}."
        (validation.warnings if len(missing) < len(words) else validation.errors).append(message)


def _visible(character: str) -> str:
    is_hidden = unicodedata.category(character)[0] in "CZM"
    return f"U+{ord(character):04X}" if is_hidden else character


def _counted(counts: Counter[str]) -> str:
    return listing((f"{text} ({count}×)" for text, count in counts.most_common()), _MOST_LISTED)
