"""A refiner that scores candidates for each boundary, every 2.5 ms within 70 ms.

It needs no human labels. The transitions of `transitions.py` are right on average but noisy, so a
classifier learns from them what each kind of boundary looks like, and then learns again from its
own choices. Classifiers that refine boundaries go back to Toledano et al. (2003) and Lo and Wang
(2007), who trained them on hand-placed ones. Here those only fine-tune it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.phones import SILENCE
from sonorant.interfaces.refinement import AlignedSpeech, RankingClassifier
from sonorant.interfaces.rescoring import Classifier, TrainedClassifier
from sonorant.numerics import sum_rows
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_refiner.boundaries import CANDIDATES, REACH, Boundaries, softmax
from sonorant_refiner.transitions import likeness, transition_offsets

_FEWEST_BOUNDARIES = 2000  # about three minutes; a scorer of fewer is no better than its teacher
_EMBEDDING_SIZE = 12
_PRIOR_TOKENS = 3  # A rare phone's embedding is drawn towards the mean by this many tokens.
_TARGET_DEVIATION = 1.5  # steps by which a training boundary may be off
_LIKENESS_WEIGHT = 0.15  # The scorer knows the usual phones, and these votes know this token's.
_BLOCK = 64  # boundaries whose candidates fit in the processor's cache
_LEAST_SECONDS = 0.01  # of a segment, unless the aligner made it shorter
_CLASSIFIED_BOUNDARIES, _WRONG_CANDIDATES = 4000, 4  # for a classifier that cannot rank


@dataclass(frozen=True)
class LandmarkRefiner:
    """`embeddings` (phones, E) describe the phones. Without a `scorer`, transitions are used.

    `delay` is the steps by which the person who corrected it puts all boundaries later.
    """

    classifier: Classifier
    embeddings: Array
    scorer: TrainedClassifier | None = None
    delay: float = 0.0

    def refine(self, speech: AlignedSpeech) -> Array:
        if len(speech.phones) < 2:
            return speech.edges
        boundaries = Boundaries.of(speech)
        times = boundaries.times + (self.offsets(boundaries) + self.delay) * boundaries.shifts
        return _in_order(times, speech.edges)

    def corrected(
        self, examples: Sequence[AlignedSpeech], targets: Sequence[Array], workspace: Workspace
    ) -> "LandmarkRefiner":
        boundaries = Boundaries.join([Boundaries.of(speech) for speech in examples])
        times = np.concatenate([edges[1:-1] for edges in targets])
        offsets = (times - boundaries.times) / boundaries.shifts
        in_reach = np.abs(offsets) < REACH
        if not in_reach.any():
            return self
        refiner = self
        if self.scorer is None:
            refiner = replace(self, embeddings=_embeddings(boundaries, len(self.embeddings)))
            refiner = refiner.taught(boundaries, transition_offsets(boundaries), workspace)
        boundaries, offsets = boundaries.take(in_reach), offsets[in_reach]
        delay = float(np.median(offsets - refiner.offsets(boundaries)))
        refiner = refiner.taught(boundaries, offsets - delay, workspace, is_manual=True)
        return replace(refiner, delay=delay)

    def offsets(self, boundaries: Boundaries) -> Array:
        """Return the (B,) steps by which to move the boundaries."""
        starts = range(0, len(boundaries), _BLOCK)
        return np.concatenate([self._moves(boundaries.take(slice(n, n + _BLOCK))) for n in starts])

    def taught(
        self, boundaries: Boundaries, offsets: Array, workspace: Workspace, is_manual: bool = False
    ) -> "LandmarkRefiner":
        """Return the refiner after it has learnt that the boundaries belong at (B,) `offsets`.

        Offsets that are not manual came from the votes, so those cannot count as a prior for them.
        """
        votes = _LIKENESS_WEIGHT * likeness(boundaries) if is_manual else None
        lists = _CandidateLists(boundaries, offsets, self.embeddings, votes)
        if isinstance(self.classifier, RankingClassifier):
            return replace(self, scorer=self.classifier.fit_ranking(lists, self.scorer, workspace))
        return replace(self, scorer=self.classifier.fit(*lists.classified(), 1, workspace))

    def _moves(self, boundaries: Boundaries) -> Array:
        if self.scorer is None:
            return transition_offsets(boundaries)
        vectors = boundaries.vectors(CANDIDATES, self.embeddings)
        scores = self.scorer.scores(vectors.reshape(-1, vectors.shape[2]))
        votes = _LIKENESS_WEIGHT * likeness(boundaries)
        return boundaries.best_offsets(scores.reshape(votes.shape) + votes)


@dataclass(frozen=True)
class Landmarks:
    """Moves boundaries to where the spectrum changes as it usually does between such phones."""

    classifier: Classifier = part(
        "classifier", "mlp", "scores the candidates for a boundary", steps=(200, 800)
    )
    rounds: int = option(
        2, "times that it learns from its last result; 0 learns nothing", least=0, most=20
    )

    def fit(
        self, examples: Sequence[AlignedSpeech], phone_count: int, workspace: Workspace
    ) -> LandmarkRefiner:
        blank = np.zeros((phone_count, _EMBEDDING_SIZE + 1), np.float32)
        refiner = LandmarkRefiner(self.classifier, blank)
        if sum(len(speech.phones) - 1 for speech in examples) < _FEWEST_BOUNDARIES:
            return refiner
        boundaries = Boundaries.join(list(workspace.locally(Boundaries.of, examples)))
        refiner = replace(refiner, embeddings=_embeddings(boundaries, phone_count))
        for _ in range(self.rounds):
            refiner = refiner.taught(boundaries, refiner.offsets(boundaries), workspace)
        return refiner


@dataclass(frozen=True)
class _CandidateLists:
    """The candidates of boundaries that belong at (B,) `offsets`. Any (B, K) `votes` are priors."""

    boundaries: Boundaries
    offsets: Array
    embeddings: Array
    votes: Array | None
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def __len__(self) -> int:
        return len(self.boundaries)

    def draw(self, rows: Array) -> tuple[Array, Array, Array]:
        # Every other candidate teaches as much as all of them, in half the time.
        candidates = CANDIDATES[self.random.integers(2) :: 2]
        boundaries = self.boundaries.take(rows)
        targets = softmax(-0.5 * ((candidates - self.offsets[rows, None]) / _TARGET_DEVIATION) ** 2)
        priors = boundaries.log_priors(candidates)
        if self.votes is not None:
            priors += self.votes[rows[:, None], REACH + candidates]
        return boundaries.vectors(candidates, self.embeddings), priors, targets

    def classified(self) -> tuple[Array, Array]:
        """Return vectors of the right candidates, in class 0, and of a few wrong ones, in -1."""
        vectors = []
        for row in self.random.permutation(len(self))[:_CLASSIFIED_BOUNDARIES]:
            distances = np.abs(CANDIDATES - self.offsets[row])
            wrong = self.random.choice(
                CANDIDATES[distances > 2 * _TARGET_DEVIATION], _WRONG_CANDIDATES
            )
            candidates = np.append(CANDIDATES[distances.argmin()], wrong)
            vectors.append(self.boundaries.take(row[None]).vectors(candidates, self.embeddings)[0])
        return np.vstack(vectors), np.tile([0] + [-1] * _WRONG_CANDIDATES, len(vectors))


def _embeddings(boundaries: Boundaries, phone_count: int) -> Array:
    """Return the principal components of each phone's mean spectra, and whether it is the pause.

    Phones that sound alike get close vectors, so they share what is learnt, in any language.
    """
    spectra = np.concatenate(
        [boundaries.phone_spectra(*span) for span in ((0.1, 0.3), (0.3, 0.6))], axis=2
    )
    spectra -= spectra.mean(axis=0)
    counts = np.bincount(boundaries.phones.ravel(), minlength=phone_count)[:, None] / 2
    totals = [
        sum_rows(spectra[:, side], boundaries.phones[:, side], phone_count) for side in (0, 1)
    ]
    means = np.hstack(totals) / (counts + _PRIOR_TOKENS)
    variances, axes = np.linalg.eigh((counts * means).T @ means / counts.sum())
    # Half of a whitening lets the small differences show, and keeps the large ones larger.
    components = (means @ axes / np.maximum(variances, 1e-6) ** 0.25)[:, -_EMBEDDING_SIZE:]
    components /= max(components[counts[:, 0] > 0].std(), 1e-6)
    return np.column_stack([components, np.arange(phone_count) == SILENCE]).astype(np.float32)


def _in_order(times: Array, edges: Array) -> Array:
    """Return new `edges` whose inner ones are near `times`, and leave no segment too short."""
    least = np.append(0, np.minimum(np.diff(edges), _LEAST_SECONDS).cumsum())
    # With the least lengths taken out, the edges need only never fall.
    slack = np.clip(times - least[1:-1], edges[0], edges[-1] - least[-1])
    rising = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return np.concatenate([edges[:1], rising + least[1:-1], edges[-1:]])
