"""The alternatives that a search keeps, as a lattice and as a list."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sonorant.data import Array, offsets_of

LINK = np.dtype(
    [
        ("source", "i4"),
        ("target", "i4"),
        ("label", "i4"),
        ("word", "i4"),
        ("acoustic", "f4"),
        ("lm", "f4"),
    ]
)


@dataclass(frozen=True)
class Weights:
    """How log scores add up: `scale * (lm - word_penalty * words + acoustic / lm_weight)`.

    `extra` weighs further scores, such as the SVMs', on the scale of the language model. `scale`
    changes no ranking; it makes the totals log probabilities, up to a constant.
    """

    lm_weight: float | None = 12.0  # None leaves the acoustic score out.
    word_penalty: float = 0.0
    extra: dict[str, float] = field(default_factory=dict)
    scale: float = 1.0

    @property
    def acoustic_scale(self) -> float:
        return 1 / self.lm_weight if self.lm_weight else 0.0


@dataclass(frozen=True)
class Lattice:
    """An acyclic graph of phone segments, from node 0 to the last node.

    Node n lies at frame `times[n]`. A link has a phone label and a word, either of which may be
    EPSILON, and log scores; `lm` includes pronunciation and pause probabilities. The k-th word on
    a path names the k-th word that its phones make, though it may sit on an earlier or later link.
    All links into a node come before any link out of it. `scores` has each rescorer's log score
    for each link. `spelled`, if the search could find new words, marks the links of their phones.
    """

    links: Array
    times: Array
    scores: dict[str, Array] = field(default_factory=dict)
    spelled: Array | None = None

    @property
    def segments(self) -> Array:
        """The (L, 3) label, start frame and end frame of each link."""
        times = self.times[self.links["source"]], self.times[self.links["target"]]
        return np.column_stack([self.links["label"], *times])

    def costs(self, weights: Weights) -> Array:
        """Return each link's negative weighted score, without `weights.scale`."""
        costs = weights.word_penalty * (self.links["word"] >= 0) - self.links["lm"].astype(float)
        costs -= weights.acoustic_scale * self.links["acoustic"].astype(float)
        for name, values in self.scores.items():
            costs -= weights.extra.get(name, 0.0) * values
        return costs

    def with_score(self, name: str, values: Array) -> "Lattice":
        return replace(self, scores={**self.scores, name: values})

    def select(self, chosen: Array) -> "Lattice":
        """Return the links for which `chosen` is true, which must make whole paths."""
        links, used = self.links.compress(chosen), np.zeros(len(self.times), bool)
        used[links["source"]] = used[-1] = True
        numbers = used.cumsum() - 1
        links["source"], links["target"] = numbers[links["source"]], numbers[links["target"]]
        return self.with_links(links, self.times[used], chosen)

    def with_links(self, links: Array, times: Array, origins: Array) -> "Lattice":
        """Return a lattice of other links and nodes. `origins` picks the link that each copies."""
        scores = {name: values[origins] for name, values in self.scores.items()}
        spelled = None if self.spelled is None else self.spelled[origins]
        return Lattice(links, times, scores, spelled)


@dataclass(frozen=True)
class NBest:
    """Hypotheses with distinct word strings, best first.

    `scores` has an (N,) log score for "acoustic", "lm" and each rescorer. Hypothesis n has the
    rows of `segments` (label, start frame, end frame) from `first_segment[n]`.
    """

    words: tuple[tuple[str, ...], ...]
    scores: dict[str, Array]
    segments: Array
    first_segment: Array

    def __len__(self) -> int:
        return len(self.words)

    def segments_of(self, n: int) -> Array:
        return self.segments[self.first_segment[n] : self.first_segment[n + 1]]

    @property
    def lengths(self) -> Array:
        return np.array([len(words) for words in self.words])

    def with_score(self, name: str, values: Array) -> "NBest":
        return replace(self, scores={**self.scores, name: values})

    def totals(self, weights: Weights) -> Array:
        total = self.scores["lm"] - weights.word_penalty * self.lengths
        for name, weight in {"acoustic": weights.acoustic_scale, **weights.extra}.items():
            total = total + weight * self.scores[name]
        return weights.scale * total

    def posteriors(self, weights: Weights) -> Array:
        totals = self.totals(weights)
        odds = np.exp(totals - totals.max())
        return odds / odds.sum()

    def extended(self, other: "NBest") -> "NBest":
        """Return the list with those hypotheses of `other` that it lacks, at its end."""
        known = set(self.words)
        missing = [n for n, words in enumerate(other.words) if words not in known]
        if not missing:
            return self
        other = other.take(missing)
        return NBest(
            self.words + other.words,
            {name: np.append(values, other.scores[name]) for name, values in self.scores.items()},
            np.vstack([self.segments, other.segments]),
            np.append(self.first_segment, len(self.segments) + other.first_segment[1:]),
        )

    def ranked(self, weights: Weights) -> "NBest":
        return self.take(np.argsort(-self.totals(weights), kind="stable"))

    def take(self, chosen: Sequence[int] | Array) -> "NBest":
        segments = [self.segments_of(n) for n in chosen]
        return NBest(
            tuple(self.words[n] for n in chosen),
            {name: values[np.asarray(chosen)] for name, values in self.scores.items()},
            np.concatenate(segments),
            offsets_of(map(len, segments)),
        )
