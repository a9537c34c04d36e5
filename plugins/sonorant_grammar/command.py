"""Gives a model a grammar in place of its language model, and a lexicon of just those words."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sonorant.asr.language import read_corrections
from sonorant.asr.model import Model
from sonorant.asr.pronouncing import Guessing, Pronounced, pronounce
from sonorant.data.lexicon import Lexicon
from sonorant.errors import SonorantError, listing
from sonorant_grammar.network import word_graph
from sonorant_grammar.reading import Source, read_rules
from sonorant_grammar.rules import Reference, Rules, Words, leaves

log = logging.getLogger("sonorant")


def with_grammar(model: Model, grammar: Source, lexicons: Sequence[Path] = ()) -> Model:
    """Return a model that recognises only `grammar`. `lexicons` add words, or correct them."""
    trained, corrections = model.recogniser.lexicon, read_corrections(model, lexicons)
    try:
        rules = read_rules(grammar)
        texts = _words_in_use(rules)
        tokens = [text.tokens for text in texts]
        pronounced = pronounce(trained, model.g2p, tokens, Guessing(), corrections)
        _check_pronounced(texts, pronounced)
        graph = word_graph(rules, dict(zip(texts, pronounced.texts, strict=True)))
    except RecursionError as error:
        raise SonorantError(f"{grammar} nests too deeply. Use fewer groups or rules.") from error
    lexicon = Lexicon.build(pronounced.entries, trained.phones)
    return replace(model, recogniser=model.recogniser.with_language(lexicon, graph))


def _words_in_use(rules: Rules) -> list[Words]:
    """A private rule that nothing refers to is never spoken, so its words need no phones."""
    texts, visited, unvisited = [], set(), [rules.root]
    while unvisited:
        for leaf in leaves(unvisited.pop()):
            if not isinstance(leaf, Reference):
                texts.append(leaf)
            elif leaf.name not in visited:
                visited.add(leaf.name)
                unvisited.append(rules.named[leaf.name])
    return texts


def _check_pronounced(texts: Sequence[Words], pronounced: Pronounced) -> None:
    """Refuse a word that has no phones, and report those whose phones were guessed."""
    known = {entry.word for entry in pronounced.entries}
    for text, words in zip(texts, pronounced.texts, strict=True):
        if missing := [word for word in words if word not in known]:
            raise SonorantError(
                f"{text.place}: the model does not know how to say '{missing[0]}'. "
                "Respell it, or give its phones in a lexicon, with --add-words or `add_words=`."
            )
    guesses = {word: ways for word, ways in pronounced.guesses.variants.items() if word.isalpha()}
    if guesses:
        best = (f"{word} ({' '.join(ways[0])})" for word, ways in guesses.items())
        log.warning(
            "Guessed how to say %s. Correct any with --add-words or `add_words=`.", listing(best)
        )
