"""A refiner that scores candidates for each boundary, every 2.5 ms within 70 ms.

It needs no human labels. The transitions of `transitions.py` are right on average but noisy, so a
classifier learns from them what each kind of boundary looks like, and then learns again from its
own choices. Classifiers that refine boundaries go back to Toledano et al. (2003) and Lo and Wang
(2007), who trained them on hand-placed ones.

Here hand-placed ones teach two more scorers: a copy of the first, and a new one that sees where a
candidate lies. A minute is too little for either alone, but they err differently, so their log
odds are averaged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.phones import SILENCE
from sonorant.interfaces.refinement import AlignedSpeech
from sonorant.interfaces.rescoring import Classifier, TrainedClassifier
from sonorant.numerics import sum_rows
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_refiner.boundaries import CANDIDATES, REACH, Boundaries
from sonorant_refiner.placement import placement_vectors
from sonorant_refiner.ranking import LabelledBoundaries, scores_of
from sonorant_refiner.transitions import likeness, transition_offsets

_FEWEST_BOUNDARIES = 2000  # about three minutes; a scorer of fewer is no better than its teacher
_EMBEDDING_SIZE = 12
_PRIOR_TOKENS = 3  # A rare phone's embedding is drawn towards the mean by this many tokens.
_LIKENESS_WEIGHT = 0.15  # The scorer knows the usual phones, and these votes know this token's.
_UNCORRECTED_WEIGHT = 0.5  # of the uncorrected log odds, as the prior of the placement scorer
_LEAST_FREEDOM, _FREEDOM_PER_CORRECTION = 2.0, 0.025  # steps, as a standard deviation
_BLOCK = 64  # boundaries whose candidates fit in the processor's cache
_LEAST_SECONDS = 0.01  # of a segment, unless the aligner made it shorter


@dataclass(frozen=True)
class LandmarkRefiner:
    """`embeddings` (phones, E) describe the phones. Without a `scorer`, transitions are used.

    The rest comes from corrections. `delay` is the steps by which the person puts all boundaries
    later, `tuned_scorer` is `scorer` after learning from them, and `placement_scorer` is new.
    """

    classifier: Classifier
    embeddings: Array
    scorer: TrainedClassifier | None = None
    delay: float = 0.0
    tuned_scorer: TrainedClassifier | None = None
    placement_scorer: TrainedClassifier | None = None
    correction_count: int = 0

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
        return refiner._personalised(boundaries.take(in_reach), offsets[in_reach], workspace)

    def offsets(self, boundaries: Boundaries) -> Array:
        """Return the (B,) steps by which to move the boundaries."""
        starts = range(0, len(boundaries), _BLOCK)
        return np.concatenate([self._moves(boundaries.take(slice(n, n + _BLOCK))) for n in starts])

    def taught(
        self, boundaries: Boundaries, offsets: Array, workspace: Workspace
    ) -> "LandmarkRefiner":
        """Return the refiner after it has learnt its own (B,) `offsets` of the boundaries.

        These came from the votes, so the votes cannot count as a prior for them.
        """
        labelled = LabelledBoundaries(boundaries, offsets, self._sounds, Boundaries.log_priors)
        return replace(self, scorer=labelled.train_scorer(self.classifier, self.scorer, workspace))

    def _personalised(
        self, boundaries: Boundaries, offsets: Array, workspace: Workspace
    ) -> "LandmarkRefiner":
        """Return the refiner after it has learnt a person's (B,) `offsets` of the boundaries."""
        delay = float(np.median(offsets - self.offsets(boundaries)))
        sounds = LabelledBoundaries(boundaries, offsets - delay, self._sounds, _voted_priors)
        placements = LabelledBoundaries(
            boundaries, offsets - delay, self._placements, self._placement_priors
        )
        return replace(
            self,
            delay=delay,
            tuned_scorer=sounds.train_scorer(
                self.classifier, self.tuned_scorer or self.scorer, workspace
            ),
            placement_scorer=placements.train_scorer(
                self.classifier, self.placement_scorer, workspace
            ),
            correction_count=self.correction_count + len(boundaries),
        )

    def _moves(self, boundaries: Boundaries) -> Array:
        if self.scorer is None:
            return transition_offsets(boundaries)
        log_odds = self._log_odds(self.scorer, boundaries, CANDIDATES)
        moves = boundaries.best_offsets(log_odds)
        if self.tuned_scorer is None or self.placement_scorer is None:
            return moves
        by_sound = self._log_odds(self.tuned_scorer, boundaries, CANDIDATES)
        by_place = scores_of(self.placement_scorer, self._placements(boundaries, CANDIDATES))
        by_place = by_place + _UNCORRECTED_WEIGHT * log_odds
        # A few corrections must not send a boundary far from where it would have been.
        freedom = _LEAST_FREEDOM + _FREEDOM_PER_CORRECTION * self.correction_count
        restraint = 0.5 * ((CANDIDATES - moves[:, None]) / freedom) ** 2
        return boundaries.best_offsets((by_sound + by_place) / 2 - restraint)

    def _sounds(self, boundaries: Boundaries, offsets: Array) -> Array:
        return boundaries.vectors(offsets, self.embeddings)

    def _placements(self, boundaries: Boundaries, offsets: Array) -> Array:
        return placement_vectors(boundaries, offsets, self.embeddings)

    def _log_odds(self, scorer: TrainedClassifier, boundaries: Boundaries, offsets: Array) -> Array:
        scores = scores_of(scorer, self._sounds(boundaries, offsets))
        return scores + _voted_priors(boundaries, offsets)

    def _placement_priors(self, boundaries: Boundaries, offsets: Array) -> Array:
        assert self.scorer is not None
        return _UNCORRECTED_WEIGHT * self._log_odds(self.scorer, boundaries, offsets)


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


def _voted_priors(boundaries: Boundaries, offsets: Array) -> Array:
    votes = likeness(boundaries)[:, REACH + offsets]
    return boundaries.log_priors(offsets) + _LIKENESS_WEIGHT * votes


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
