"""One system's transcripts of a test set, and the measures taken from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.lattice import NBest
from sonorant.data.transcript import Transcript
from sonorant.evaluation import wer
from sonorant_combine.factor import factor_of, with_factor
from sonorant_scoring.significance import compared, ratio_interval
from sonorant_scoring.timed import Scoring


@dataclass(frozen=True)
class Outcome:
    """An utterance that has no transcript counts as an empty hypothesis."""

    utterances: Sequence[Utterance]
    transcripts: dict[str, Transcript]
    scoring: Scoring = Scoring()

    def hypothesis(self, utterance: Utterance) -> tuple[str, ...]:
        transcript = self.transcripts.get(utterance.id)
        return self.scoring.spoken(transcript.words if transcript else ())

    @cached_property
    def by_utterance(self) -> list[wer.Errors]:
        return self.scoring.errors(self.utterances, self.transcripts)

    @property
    def total(self) -> wer.Errors:
        return sum(self.by_utterance, wer.Errors())

    @property
    def errors(self) -> Array:
        return np.array([counts.errors for counts in self.by_utterance])

    @property
    def interval(self) -> tuple[float, float]:
        words = [counts.words for counts in self.by_utterance]
        return ratio_interval(self.errors, words, [u.speaker for u in self.utterances])

    def change_from(self, other: "Outcome") -> tuple[float, float, float]:
        """Return the % more errors than `other` on the same utterances, and its 95 % interval."""
        comparison = compared(self.errors, other.errors, [u.speaker for u in self.utterances])
        return comparison.change, *comparison.interval

    def pairs(self, utterance: Utterance) -> list[tuple[str | None, str | None]]:
        reference = self.scoring.spoken(utterance.words or ())
        return wer.align(wer.scored_words(reference), wer.scored_words(self.hypothesis(utterance)))

    def reranked(self, rank: Callable[[Utterance, Transcript], NBest]) -> "Outcome":
        decoded = [(u, self.transcripts[u.id]) for u in self.utterances if u.id in self.transcripts]
        ranked = {u.id: replace(t, nbest=rank(u, t), posteriors=None) for u, t in decoded}
        return replace(self, transcripts=ranked)

    @property
    def factors(self) -> list[float]:
        """The tuned factor of each split's model, if those add a rescorer's score to the HMM's."""
        factors = (factor_of(transcript.weights) for transcript in self.transcripts.values())
        return list(dict.fromkeys(filter(None, factors)))

    def at_factor(self, factor: float) -> "Outcome":
        """Rank by the rescorer's score + HMM score / `factor`."""
        return self.reranked(lambda _, t: t.nbest.ranked(with_factor(t.weights, factor)))

    @property
    def oracle(self) -> "Outcome":
        """The outcome if the best hypothesis of each list had been chosen."""
        return self.reranked(
            lambda u, t: t.nbest.take(
                [int(wer.errors_of_each(u.words or (), t.nbest.words).argmin())]
            )
        )

    @property
    def normalised_cross_entropy(self) -> float | None:
        """NIST's measure of word confidences: 1 is perfect, and 0 is no better than a constant."""
        correct, confidences = [], []
        for utterance in self.utterances:
            if transcript := self.transcripts.get(utterance.id):
                # A word may be scored as several, such as a compound, or as none.
                spoken = (self.scoring.spoken([word]) for word in transcript.words)
                counts = [len(wer.scored_words(words)) for words in spoken]
                confidences += np.repeat(transcript.confidences, counts).tolist()
                correct += [
                    reference == hypothesis
                    for reference, hypothesis in self.pairs(utterance)
                    if hypothesis
                ]
        if all(correct) or not any(correct):
            return None
        predicted = np.where(correct, confidences, 1 - np.array(confidences)).clip(1e-7)
        constant = np.where(correct, np.mean(correct), 1 - np.mean(correct))
        return float(1 - np.log(predicted).sum() / np.log(constant).sum())
