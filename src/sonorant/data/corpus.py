"""Recordings and their transcripts."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sonorant.data.graph import Grammar
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel

Faults = dict[str, str]  # for each utterance that had to be left out, the reason


@dataclass(frozen=True)
class Utterance:
    """A stretch of an audio file. Times are seconds; `end=None` is its end.

    By its `kind`, `audio` may instead be a command that writes one, or the place of its features.
    `channel` counts from 0. Without one, the speech is taken from whichever channels have it.
    """

    id: str
    speaker: str
    audio: str
    words: tuple[str, ...] | None = None
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    recording: str | None = None  # the name of the file's recording, where it is not `id`
    side: str | None = None  # the name of the channel, where it is not its number from 1
    kind: Literal["audio", "command", "matrix"] = "audio"
    annotation: str | None = None  # the TextGrid or .eaf file that it comes from
    tier: str | None = None
    turns: tuple[tuple[int, str], ...] = ()  # the first token and the speaker's label of each turn
    breaks: tuple[int, ...] = field(default=(), compare=False)  # which `words` start a new line

    @property
    def voice(self) -> tuple[str, str, int]:
        """What is normalised and adapted as one. A tier's name may serve many people and rooms."""
        return self.speaker, self.source if self.tier else "", self.channel or 0

    @property
    def source(self) -> str:
        return self.recording or self.id

    @property
    def place(self) -> str:
        """Where a user would look for it, for the start of a message."""
        if self.end is None and not self.start:
            return self.audio
        end = "the end" if self.end is None else f"{self.end:.10g} s"
        tier = f" on the tier '{self.tier}'" if self.tier else ""
        file = self.annotation or self.audio
        return f"The interval from {self.start:.10g} s to {end}{tier} of {file}"

    @property
    def channel_name(self) -> str:
        return self.side or str((self.channel or 0) + 1)


@dataclass(frozen=True)
class ScoringConventions:
    """How a corpus's test part is scored.

    The `unscored` words, such as noises, count on neither side. With an `stm` file, words are
    scored by time against its segments, as NIST's hubscr does, after the rules of any `glm` file.
    """

    unscored: frozenset[str] = frozenset()
    stm: Path | None = None
    glm: Path | None = None


@dataclass(frozen=True)
class Corpus:
    """A recognition task. Without `dev`, weights are tuned on speakers held out of `train`."""

    name: str
    train: Sequence[Utterance]
    test: Sequence[Utterance]
    lexicon: Lexicon
    lm: NGramModel | Grammar | None = None
    dev: Sequence[Utterance] = ()
    synthetic: bool = False
    scoring: ScoringConventions = ScoringConventions()
    g2p: GraphemeG2p | None = None
    faults: Faults = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.name} (synthetic speech)" if self.synthetic else self.name


def hold_out(
    utterances: Sequence[Utterance], count: int, seed: int = 0
) -> tuple[list[Utterance], list[Utterance]]:
    """Split off about `count` utterances. Return the rest and those.

    Whole speakers are held out, unless there are too few for that to be near the size asked for.
    """
    groups: dict[str, list[Utterance]] = {}
    for utterance in utterances:
        groups.setdefault(utterance.speaker, []).append(utterance)
    if len(groups) < 4 or min(map(len, groups.values())) > 2 * count:
        groups = {utterance.id: [utterance] for utterance in utterances}
    names = sorted(groups)
    random.Random(seed).shuffle(names)
    held: set[str] = set()
    for name in names:
        size = len(held) + len(groups[name])
        if len(held) < count and size <= 2 * count and size < len(utterances):
            held.update(utterance.id for utterance in groups[name])
    return [u for u in utterances if u.id not in held], [u for u in utterances if u.id in held]


def speaker_folds(
    utterances: Sequence[Utterance], count: int
) -> list[tuple[list[Utterance], list[Utterance]]]:
    """Deal the sorted speakers into `count` folds. Return each fold's training and test part."""
    speakers = sorted({utterance.speaker for utterance in utterances})
    fold = {speaker: n % count for n, speaker in enumerate(speakers)}
    return [
        (
            [u for u in utterances if fold[u.speaker] != n],
            [u for u in utterances if fold[u.speaker] == n],
        )
        for n in range(count)
    ]
