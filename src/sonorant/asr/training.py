"""Checks transcribed utterances, and divides them for training."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sonorant.asr.rates import chosen_rate, upsampling_notes
from sonorant.asr.recordings import open_recordings, require_most
from sonorant.data import Array
from sonorant.data.corpus import Faults, Utterance, hold_out
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import WORD_POSITIONS
from sonorant.data.training import Recordings, TrainingData
from sonorant.data.words import is_note
from sonorant.errors import SonorantError, listing
from sonorant.interfaces.search import Language

HELD_OUT_SHARE, HELD_OUT_MOST = 0.12, 1000  # of the utterances
TOO_SHORT = "is too short for its transcript. Check that they belong together."
_TOLERATED = 0.5  # the share of words that may be unknown

log = logging.getLogger("sonorant")


def prepare_training(
    train: Sequence[Utterance],
    dev: Sequence[Utterance],
    lexicon: Lexicon,
    lm: Language | None,
    share: float | None = None,
    rate: int | None = None,
) -> tuple[TrainingData, Faults]:
    """Tokenise the transcripts and open the audio. Return the data, and what was left out.

    Without `dev`, a `share` of the utterances is held out, by speaker.
    """
    faults = Faults()
    usable = transcribed(train, lexicon, faults)
    check_vocabulary(usable.utterances, lexicon)
    if dev:
        held_out = transcribed(dev, lexicon, faults)
    else:
        size = len(usable.utterances)
        count = share * size if share else min(HELD_OUT_MOST, HELD_OUT_SHARE * size)
        rest, held = hold_out(usable.utterances, max(1, round(count)))
        usable, held_out = replace(usable, utterances=rest), replace(usable, utterances=held)
    if not held_out.utterances:
        raise SonorantError("Training needs at least two utterances. Add more recordings.")
    data = TrainingData(
        usable, held_out, not dev, chosen_rate(usable.rates.values(), rate), lexicon, lm
    )
    if data.has_audio:
        for note in upsampling_notes(usable.rates | held_out.rates, data.rate):
            log.warning("%s", note)
    return data, faults


def transcribed(utterances: Sequence[Utterance], lexicon: Lexicon, faults: Faults) -> Recordings:
    """Return the utterances that have words and audio, and add the others to `faults`."""
    recordings = open_recordings(with_words(utterances, lexicon, faults), faults)
    require_most([u.id for u in utterances], faults)
    return recordings


def with_words(
    utterances: Sequence[Utterance], lexicon: Lexicon, faults: Faults
) -> list[Utterance]:
    """Return the utterances with their words as the lexicon has them. One without is a fault."""
    tokenised = [replace(u, words=lexicon.vocabulary.tokenise(u.words or ())) for u in utterances]
    for utterance in tokenised:
        if not utterance.words:
            faults[utterance.id] = (
                f"{utterance.place} has no transcript. "
                "Add a .txt, .lab, .TextGrid or .eaf file beside it, or a line to `text`."
            )
    return [utterance for utterance in tokenised if utterance.words]


def check_vocabulary(utterances: Sequence[Utterance], lexicon: Lexicon) -> None:
    for message in unknown_words(utterances, lexicon, 10):
        log.warning("%s", message)


def unknown_words(utterances: Sequence[Utterance], lexicon: Lexicon, most: int) -> list[str]:
    """Return a message that lists the `most` commonest, if there are any. Raise if most are."""
    total = sum(len(utterance.words or ()) for utterance in utterances)
    tokens = ((word, u.id) for u in utterances for word in u.words or ())
    unknown = [(w, key) for w, key in tokens if w not in lexicon.numbers and not is_note(w)]
    first, commonest = dict(reversed(unknown)), Counter(word for word, _ in unknown).most_common()
    names = listing(
        (f"{word} ({count}×, first in {first[word]})" for word, count in commonest), most
    )
    message = (
        f"{len(unknown)} of the {total} words in the transcripts are not in the lexicon: {names}."
    )
    if len(unknown) > _TOLERATED * total:
        raise SonorantError(f"{message} Add them, or give the lexicon of this language.")
    return [f"{message} They are modelled as spoken noise until you add them."] if unknown else []


def fewest_frames(lexicon: Lexicon, hmm_sizes: Array) -> Array:
    """Return the (words,) fewest frames that each word can last, given each phone's HMM states."""
    states = hmm_sizes[lexicon.labels // WORD_POSITIONS]
    of_pronunciations = np.add.reduceat(states, lexicon.first_label[:-1])
    return np.minimum.reduceat(of_pronunciations, lexicon.first_variant[:-1])


def log_skipped(faults: Faults) -> None:
    for name, reason in sorted(faults.items()):
        log.warning("Skipped %s: %s", name, reason)
