"""The text that a language model learns from, and how often new speech will go beyond it.

Held-out speech stands for a new recording. So the LM that tunes on it has neither its sentences nor
the words that only it brought into the lexicon.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from sonorant.data.corpus import Utterance
from sonorant.data.ngram import NGramModel
from sonorant.data.training import TrainingData
from sonorant.data.words import is_note

Sentence = tuple[str, ...]

# A sentence this long recurs because it was a prompt, and a shorter one because people say it.
_PROMPT_WORDS = 4
_FEWEST_PROMPTS = 200  # Fewer are taken for a fixed set of phrases, which new speech will repeat.
_MOST_UNSPOKEN = 0.1  # If fewer of a vocabulary's words are in no text, it was made from the text.

log = logging.getLogger("sonorant")


def sentences_of(data: TrainingData, utterances: Sequence[Utterance]) -> list[Sentence]:
    """Return the transcripts of `utterances`, and the user's further text."""
    return [*_transcripts(utterances), *map(tuple, data.text)]


def tuning_sentences(data: TrainingData) -> list[Sentence]:
    """Return the sentences of the training part, without prompts that held-out speakers read."""
    sentences = sentences_of(data, data.train.utterances)
    shared = _prompts(sentences).intersection(_transcripts(data.held_out.utterances))
    unshared = [sentence for sentence in sentences if sentence not in shared]
    if len(unshared) >= len(sentences) / 2:
        return unshared
    log.warning(
        "The speakers read the same sentences, so the held-out error rates hold only for those. "
        "To measure others, give recordings of them as --dev."
    )
    return sentences


def vocabulary_of(data: TrainingData, sentences: Sequence[Sentence]) -> list[str]:
    """Return the words of the lexicon, but for those that other transcripts brought into it."""
    unseen = _transcribed_words(data).difference(chain.from_iterable(sentences))
    return [word for word in data.lexicon.words if word not in unseen]


def new_word_rate(data: TrainingData) -> float:
    """Estimate the share of a new recording's words that the search's vocabulary will lack.

    Where the vocabulary came from the transcripts, each is left out in turn, and its words are new
    if no other sentence has them. That is the estimate of Good and Turing.
    """
    transcripts = _transcripts(data.train.utterances)
    known, learnt = set(data.lexicon.words), _transcribed_words(data)
    if isinstance(data.lm, NGramModel):
        known = _as_listed(data, data.lm.words)
        learnt = known if has_heard_held_out(data) or _is_made_from(known, transcripts) else set()
    elif data.lm:
        return 0.0
    sentences = _without_repeats(sentences_of(data, data.train.utterances))
    uses = Counter(word for sentence in sentences for word in set(sentence))
    words = [w for sentence in _without_repeats(transcripts) for w in sentence if _is_spelled(w)]
    new = sum(word not in known or (word in learnt and uses[word] == 1) for word in words)
    return new / max(len(words), 1)


def has_heard_held_out(data: TrainingData) -> bool:
    """Whether the user's LM seems to have been made from all the transcripts, held out or not."""
    if not isinstance(data.lm, NGramModel):
        return False
    known, held_out = _as_listed(data, data.lm.words), _transcripts(data.held_out.utterances)
    has_all = all(word in known for word in chain.from_iterable(held_out) if _is_spelled(word))
    return has_all and _is_made_from(known, [*_transcripts(data.train.utterances), *held_out])


def _as_listed(data: TrainingData, words: Iterable[str]) -> set[str]:
    """Return those of the words that the lexicon has, as it spells them."""
    return set(filter(None, map(data.lexicon.vocabulary.match, words)))


def _transcribed_words(data: TrainingData) -> set[str]:
    """Return the words that are in the lexicon only because some transcript or text has them."""
    sentences = sentences_of(data, [*data.train.utterances, *data.held_out.utterances])
    words = set(data.lexicon.words[1:])
    if _is_made_from(words, sentences):
        return words.intersection(chain.from_iterable(sentences))
    return _as_listed(data, data.guessed)


def _is_made_from(vocabulary: set[str], sentences: Iterable[Sentence]) -> bool:
    unspoken = vocabulary.difference(chain.from_iterable(sentences))
    return len(unspoken) < _MOST_UNSPOKEN * len(vocabulary)


def _prompts(sentences: Iterable[Sentence]) -> set[Sentence]:
    prompts = {sentence for sentence in sentences if len(sentence) >= _PROMPT_WORDS}
    return prompts if len(prompts) >= _FEWEST_PROMPTS else set()


def _without_repeats(sentences: Sequence[Sentence]) -> list[Sentence]:
    prompts = _prompts(sentences)
    return [*prompts, *(sentence for sentence in sentences if sentence not in prompts)]


def _transcripts(utterances: Iterable[Utterance]) -> list[Sentence]:
    return [tuple(utterance.words or ()) for utterance in utterances]


def _is_spelled(word: str) -> bool:
    """Whether a word is written in letters, as a new word would be."""
    return not is_note(word) and not any(map(str.isdigit, word))
