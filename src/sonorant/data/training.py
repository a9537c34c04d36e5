"""Recordings that are known to be usable, and the data that a system trains on."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from sonorant.data.corpus import Utterance
from sonorant.data.graph import Grammar
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel

BATCH_SECONDS = 300.0  # a speaker with more is normalised and adapted in pieces of about this size
_FEWEST_BATCHES = 16  # enough to occupy the threads, whatever their number


@dataclass(frozen=True)
class Recordings:
    """Utterances whose audio opens, with the seconds and the sample rate of each, by id.

    `mixed` has the ids of those with several channels, of which no single one is theirs.
    """

    utterances: Sequence[Utterance]
    seconds: dict[str, float]
    rates: dict[str, int]
    mixed: frozenset[str] = frozenset()

    def replacing(self, old: Sequence[Utterance], pieces: Collection[Utterance]) -> "Recordings":
        """Return the recordings with `pieces` in place of the utterances `old`."""
        old_ids = {utterance.id for utterance in old}
        seconds = self.seconds | {piece.id: (piece.end or 0) - piece.start for piece in pieces}
        kept = (utterance for utterance in self.utterances if utterance.id not in old_ids)
        return replace(self, utterances=[*kept, *pieces], seconds=seconds)

    def groups(self) -> list[list[Utterance]]:
        """Pack speakers into groups of a few minutes, splitting only speakers who have more."""
        total = sum(self.seconds[utterance.id] for utterance in self.utterances)
        target = min(BATCH_SECONDS, total / _FEWEST_BATCHES)
        ordered = sorted(self.utterances, key=lambda u: (u.voice, u.id))
        groups: list[list[Utterance]] = []
        filled = math.inf
        for _, utterances in groupby(ordered, lambda u: u.voice):
            for n, (piece, seconds) in enumerate(self._pieces(list(utterances))):
                if n or filled + seconds / 2 > target:
                    groups.append([])
                    filled = 0
                groups[-1] += piece
                filled += seconds
        return groups

    def _pieces(self, utterances: list[Utterance]) -> list[tuple[list[Utterance], float]]:
        total = sum(self.seconds[utterance.id] for utterance in utterances)
        count = max(1, round(total / BATCH_SECONDS))
        pieces: list[list[Utterance]] = [[] for _ in range(count)]
        elapsed = 0.0
        for utterance in utterances:
            pieces[min(count - 1, int(count * elapsed / (total or 1)))].append(utterance)
            elapsed += self.seconds[utterance.id]
        return [(piece, total / count) for piece in pieces if piece]


@dataclass(frozen=True)
class TrainingData:
    """Transcribed audio in two parts: `train` for the models, and `held_out` for their weights.

    If `reusable`, `held_out` came from the user's training data, and a system may train on it once
    its weights are tuned. Features are extracted at `rate` Hz. Without `lm`, a system makes one
    from the transcripts and the further sentences in `text`. The `guessed` words were added to the
    user's lexicon because the transcripts have them.
    """

    train: Recordings
    held_out: Recordings
    reusable: bool
    rate: int
    lexicon: Lexicon
    lm: NGramModel | Grammar | None
    text: Sequence[Sequence[str]] = ()
    guessed: Sequence[str] = ()

    @property
    def has_audio(self) -> bool:
        return self.train.utterances[0].kind != "matrix"
