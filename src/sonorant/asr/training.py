"""The data that a system trains on, checked and divided."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from sonorant import registry
from sonorant.asr.fitting import fitted_to_phones
from sonorant.asr.front_end import FrontEnd, extract_batches, is_given
from sonorant.asr.rates import chosen_rate, upsampling_notes
from sonorant.asr.recordings import Recordings, require_most
from sonorant.data.corpus import Faults, Utterance, hold_out
from sonorant.data.features import Batch
from sonorant.data.lexicon import Lexicon
from sonorant.data.words import is_note
from sonorant.errors import SonorantError, listing
from sonorant.evaluation.wer import Errors, count_character_errors, count_errors
from sonorant.formats.matrices import read_matrix
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.search import Language
from sonorant.options import apply_settings
from sonorant.runtime.disk_list import DiskList
from sonorant.runtime.workspace import Workspace

HELD_OUT_SHARE, HELD_OUT_MOST = 0.12, 1000  # of the utterances
TOO_SHORT = "is too short for its transcript. Check that they belong together."
_TOLERATED = 0.5  # the share of words that may be unknown

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class TrainingData:
    """Transcribed audio in two parts: `train` for models, and `held_out` for their weights.

    If `reusable`, `held_out` came from the user's training data, and a system may train on it once
    its weights are tuned. Without `lm`, a system makes one from the transcripts and
    `text`. `faults` gathers the utterances that were left out, and `heard` the words that tuning
    found in `held_out`.
    """

    train: Recordings
    held_out: Recordings
    reusable: bool
    rate: int
    lexicon: Lexicon
    lm: Language | None
    faults: Faults = field(compare=False)
    text: Sequence[Sequence[str]] = ()
    heard: dict[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    _features: dict[object, DiskList[Batch]] = field(
        default_factory=dict, init=False, compare=False
    )
    _fitted: dict[object, FeatureExtractor] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def prepare(
        cls,
        train: Sequence[Utterance],
        dev: Sequence[Utterance],
        lexicon: Lexicon,
        lm: Language | None,
        share: float | None = None,
        faults: Faults | None = None,
        rate: int | None = None,
    ) -> "TrainingData":
        """Tokenise the transcripts and open the audio. Without `dev`, hold out a `share`."""
        faults = Faults() if faults is None else faults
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
        rate = chosen_rate(usable.rates.values(), rate)
        if usable.utterances[0].kind != "matrix":
            for note in upsampling_notes(usable.rates | held_out.rates, rate):
                log.warning("%s", note)
        return cls(usable, held_out, not dev, rate, lexicon, lm, faults)

    @property
    def has_audio(self) -> bool:
        return self.train.utterances[0].kind != "matrix"

    def front_end(
        self, extractor: FeatureExtractor, workspace: Workspace | None = None
    ) -> FrontEnd:
        """Without audio, the features are given. With a `workspace`, one that learns is fitted."""
        if self.has_audio:
            if workspace and extractor not in self._fitted:
                self._fitted[extractor] = fitted_to_phones(extractor, self, workspace)
            return FrontEnd(self._fitted.get(extractor, extractor), self.rate)
        given = extractor if is_given(extractor) else registry.create("features", "given")
        width = read_matrix(self.train.utterances[0].audio).shape[1]
        return FrontEnd(apply_settings(given, {"width": width}), self.rate)

    def batches(
        self,
        workspace: Workspace,
        extractor: FeatureExtractor,
        held_out: bool = False,
        speed: float = 1.0,
    ) -> DiskList[Batch]:
        """Return the features of the training or the held-out part."""
        key, recordings = (extractor, held_out, speed), self.held_out if held_out else self.train
        if key not in self._features:
            front_end = self.front_end(extractor, workspace)
            self._features[key] = extract_batches(
                workspace, front_end, recordings, self.faults, speed
            )
            require_most([u.id for u in recordings.utterances], self.faults)
        return self._features[key]

    def held_out_errors(self, count: Callable[[Sequence[str], Sequence[str]], Errors]) -> Errors:
        """Return the errors in what the last tuning heard."""
        found = (u for u in self.held_out.utterances if u.id in self.heard)
        return sum((count(u.words or (), self.heard[u.id]) for u in found), Errors())


def transcribed(utterances: Sequence[Utterance], lexicon: Lexicon, faults: Faults) -> Recordings:
    """Return the utterances that have words and audio, and add the others to `faults`."""
    recordings = Recordings.open(with_words(utterances, lexicon, faults), faults)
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
    return [f"{message} They are modelled as spoken noise until you add them."] * bool(unknown)


def report_training(data: TrainingData) -> dict[str, float] | None:
    """Log the utterances that were skipped. Return the error rates on the held-out ones."""
    for name, reason in sorted(data.faults.items()):
        log.warning("Skipped %s: %s", name, reason)
    words, letters = map(data.held_out_errors, (count_errors, count_character_errors))
    return {"wer": words.wer, "cer": letters.wer, "words": words.words} if words.words else None
