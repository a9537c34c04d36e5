"""The data that a system trains on, checked and divided."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sonorant.data.corpus import Utterance, hold_out
from sonorant.data.features import Batch
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.errors import SonorantError, listing
from sonorant.experiment.extraction import (
    Faults,
    FrontEnd,
    Recordings,
    extract_batches,
    require_most,
)
from sonorant.experiment.shelf import Shelf
from sonorant.experiment.workspace import Workspace
from sonorant.interfaces.features import FeatureExtractor

HELD_OUT_SHARE, HELD_OUT_MOST = 0.12, 1000  # of the utterances
TOO_SHORT = "is too short for its transcript. Check that they belong together."
_TOLERATED = 0.5  # the share of words that may be unknown

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class TrainingData:
    """Transcribed audio in two parts: `train` for models, and `held_out` for their weights.

    If `reusable`, `held_out` came from the user's training data, and a system may train on it once
    its weights are tuned. Without `lm`, a system makes one from the transcripts. `faults` gathers
    the utterances that were left out, and `heard` the words that tuning found in `held_out`.
    """

    train: Recordings
    held_out: Recordings
    reusable: bool
    rate: int
    lexicon: Lexicon
    lm: NGramModel | None
    faults: Faults
    heard: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _features: dict[object, Shelf[Batch]] = field(default_factory=dict)

    @classmethod
    def prepare(
        cls,
        train: Sequence[Utterance],
        dev: Sequence[Utterance],
        lexicon: Lexicon,
        lm: NGramModel | None,
        share: float | None = None,
    ) -> "TrainingData":
        """Tokenise the transcripts and open the audio. Without `dev`, hold out a `share`."""
        faults: Faults = {}
        usable = transcribed(train, lexicon, faults)
        _check_vocabulary(usable.utterances, lexicon)
        if dev:
            held_out = transcribed(dev, lexicon, faults)
        else:
            size = len(usable.utterances)
            count = share * size if share else min(HELD_OUT_MOST, HELD_OUT_SHARE * size)
            rest, held = hold_out(usable.utterances, max(1, round(count)))
            usable, held_out = replace(usable, utterances=rest), replace(usable, utterances=held)
        if not held_out.utterances:
            raise SonorantError("Training needs at least two utterances. Add more recordings.")
        # The commonest rate wins, so that a stray low-rate file does not narrow the whole model.
        rates = Counter(usable.rates.values())
        rate = min(r for r, count in rates.items() if count >= 0.05 * rates.total())
        return cls(usable, held_out, not dev, rate, lexicon, lm, faults)

    def batches(
        self,
        workspace: Workspace,
        extractor: FeatureExtractor,
        held_out: bool = False,
        speed: float = 1.0,
    ) -> Shelf[Batch]:
        """Return the features of the training or the held-out part."""
        key, recordings = (extractor, held_out, speed), self.held_out if held_out else self.train
        if key not in self._features:
            front_end = FrontEnd(extractor, self.rate)
            self._features[key] = extract_batches(
                workspace, front_end, recordings, self.faults, speed
            )
            require_most([u.id for u in recordings.utterances], self.faults)
        return self._features[key]


def transcribed(utterances: Sequence[Utterance], lexicon: Lexicon, faults: Faults) -> Recordings:
    """Return the utterances that have words and audio, and add the others to `faults`."""
    tokenised = [replace(u, words=lexicon.vocabulary.tokenise(u.words or ())) for u in utterances]
    for utterance in tokenised:
        if not utterance.words:
            faults[utterance.id] = (
                f"{utterance.audio} has no transcript. "
                "Add a .txt or .lab file beside it, or a line to `text`."
            )
    recordings = Recordings.probe([u for u in tokenised if u.words], faults)
    require_most([u.id for u in utterances], faults)
    return recordings


def _check_vocabulary(utterances: Sequence[Utterance], lexicon: Lexicon) -> None:
    words = [(word, utterance.id) for utterance in utterances for word in utterance.words or ()]
    unknown = [(word, name) for word, name in words if word not in lexicon.numbers]
    if not unknown:
        return
    first = dict(reversed(unknown))
    commonest = Counter(word for word, _ in unknown).most_common()
    message = (
        f"{len(unknown)} of the {len(words)} words in the transcripts are not in the lexicon: "
        f"{listing(f'{word} ({count}×, first in {first[word]})' for word, count in commonest)}."
    )
    if len(unknown) > _TOLERATED * len(words):
        raise SonorantError(f"{message} Add them, or give the lexicon of this language.")
    log.warning("%s They are modelled as spoken noise until you add them.", message)
