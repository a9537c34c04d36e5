"""Chooses the weights of CTC decoding on transcribed speech, one weight at a time."""

from collections.abc import Iterable

from sonorant.data.features import Batch
from sonorant.evaluation.wer import Errors, count_character_errors, count_errors, scored_words
from sonorant.options import Settings
from sonorant_ctc.recogniser import CtcRecogniser

_CANDIDATES = {
    "lm_weight": (0.1, 0.2, 0.3, 0.45, 0.7, 1.0),
    "word_penalty": (-3.0, -1.0, 1.0, 3.0),
    "unknown_penalty": (6.0, 12.0, 18.0, 26.0),
    "letter_penalty": (0.5, 1.0, 2.0, 3.0),
}


def tuned(
    recogniser: CtcRecogniser, batches: Iterable[Batch], fixed: Settings
) -> tuple[CtcRecogniser, dict[str, float]]:
    """Return the best recogniser, and its `wer` and `cer`. The `fixed` options do not change."""
    fewest, characters = _errors(recogniser, batches)
    for name, values in _CANDIDATES.items():
        if name in fixed or not recogniser.lm:
            continue
        for value in values:
            candidate = recogniser.with_settings({name: value})
            errors, character_errors = _errors(candidate, batches)
            if errors.errors < fewest.errors:
                recogniser, fewest, characters = candidate, errors, character_errors
    return recogniser, {"wer": fewest.wer, "cer": characters.wer, "words": fewest.words}


def _errors(recogniser: CtcRecogniser, batches: Iterable[Batch]) -> tuple[Errors, Errors]:
    words = characters = Errors()
    for batch in batches:
        for utterance, transcript in zip(
            batch.utterances, recogniser.recognise(batch, 1), strict=True
        ):
            reference = scored_words(utterance.words or ())
            hypothesis = scored_words(transcript.words if transcript else ())
            words += count_errors(reference, hypothesis)
            characters += count_character_errors(reference, hypothesis)
    return words, characters
