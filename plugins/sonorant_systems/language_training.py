"""Trains the language side of a recogniser: its n-gram, and its model of new words."""

import logging
from dataclasses import replace

from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.interfaces.search import Language
from sonorant_systems import training_text
from sonorant_systems.new_words import learnt_new_words, with_new_word_rate
from sonorant_systems.training_run import TrainingRun
from sonorant_systems.training_text import Sentence

_LEAST_RATE = 0.02  # Rarer new words are not worth the listed ones that would be mistaken for them.

log = logging.getLogger("sonorant")


def tuning_lm(run: TrainingRun) -> Language:
    """Return the user's LM, or else one to which the held-out speech is new."""
    return run.data.lm or _trained(run, training_text.tuning_sentences(run.data))


def final_lm(run: TrainingRun) -> Language:
    """Return the user's LM, or else one of every sentence that may be trained on."""
    data = run.data
    utterances = [*data.train.utterances, *(data.held_out.utterances if data.reusable else ())]
    return data.lm or _trained(run, training_text.sentences_of(data, utterances))


def with_learnt_new_words(run: TrainingRun, lexicon: Lexicon, lm: Language) -> Lexicon:
    """Let the search spell new words, if the transcripts show that it will meet some."""
    if run.options.new_words is not None:
        return with_new_word_rate(lexicon, lm, run.options.new_words)
    rate = training_text.new_word_rate(run.data)
    if rate < _LEAST_RATE or not isinstance(lm, NGramModel):
        return lexicon
    if training_text.has_heard_held_out(run.data):
        log.warning(
            "The LM seems to be made from these transcripts, so new speech will get more errors "
            "than the held-out part. Leave out --lm, and training makes one that is fair to it."
        )
    with run.workspace.timed("learn new words"):
        return replace(lexicon, new_words=learnt_new_words(lexicon, lm, rate))


def _trained(run: TrainingRun, sentences: list[Sentence]) -> NGramModel:
    return run.options.lm.train(sentences, training_text.vocabulary_of(run.data, sentences))
