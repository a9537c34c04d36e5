"""Viterbi training of monophones from a flat start, and of tied cross-word triphones.

These follow Kaldi's train_mono.sh and train_deltas.sh: `estimation.py` re-estimates the model and
grows its mixtures on each iteration, and the data are aligned afresh on some of them.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sonorant.data.alignment import END, LABEL, START, BatchAlignment
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.phones import is_speech
from sonorant.errors import SonorantError
from sonorant.gmm import GmmHmm, Mixtures
from sonorant.interfaces.acoustics import AcousticModel, Training
from sonorant.options import option
from sonorant_hmm import tying
from sonorant_hmm.estimation import Update, accumulate
from sonorant_hmm.model import mixtures_of

# If the median phone has more frames than this, HMMs get four states in place of three. Spelt
# letters are that slow, and read sentences are not.
_SLOW_SPEECH = 9.5
# A letter may also stand for a vowel that is not written, so it gets a state for each two frames.
_LETTER_FRAMES_PER_STATE, _MOST_LETTER_STATES = 2, 5
# Automatic sizes stop growing here.
_MOST_PDFS = 6000
_MOST_GAUSSIANS_PER_PDF = 12


@dataclass(frozen=True)
class _ViterbiTrainer(Update):
    def refit(self, model: AcousticModel, training: Training) -> AcousticModel:
        start = GmmHmm(model.topology, model.tree, mixtures_of(model))
        return self._iterate(start, training, training.alignments, [0], ())

    def _iterate(
        self,
        model: GmmHmm,
        training: Training,
        alignments: Sequence[BatchAlignment],
        gaussian_totals: Sequence[int],
        realign: Container[int],
    ) -> GmmHmm:
        """Update once for each of `gaussian_totals`, splitting up to that many. 0 splits none.

        The data are aligned again before each iteration whose number is in `realign`.
        """
        for iteration, gaussians in enumerate(gaussian_totals):
            if iteration in realign:
                alignments = training.aligner.align(model, training.batches)
            gather = partial(accumulate, model)
            statistics = training.workspace.total(gather, training.batches, alignments)
            model = self.updated(model, statistics, gaussians)
        return model


@dataclass(frozen=True)
class Monophones(_ViterbiTrainer):
    """Context-independent GMM-HMMs, from a flat start."""

    gaussians: int = option(1000, "total, if the data can support them", least=1)
    iterations: int = option(20, "updates; the first third keep one Gaussian a state", least=3)
    steps: int | None = option(
        None,
        "HMM states in a phone, and so its least frames; auto suits the pace",
        least=1,
        most=20,
    )

    def train(self, training: Training) -> AcousticModel:
        model, alignments = self._single_gaussians(training, self.steps or 3)
        if not self.steps and (size := _hmm_size(alignments, training.phones_are_letters)) > 3:
            model, alignments = self._single_gaussians(training, size)
        count = self.iterations - self.iterations // 3
        gaussian_totals = _mixing_up_schedule(model.tree.state_count, self.gaussians, count)
        return self._iterate(model, training, alignments, gaussian_totals, range(2, count, 2))

    def topology(self, phone_count: int, hmm_size: int) -> Topology:
        """Return the HMMs to train. Every later model keeps their shape."""
        return Topology.left_to_right(phone_count, hmm_size)

    def _single_gaussians(
        self, training: Training, hmm_size: int
    ) -> tuple[GmmHmm, Sequence[BatchAlignment]]:
        """Train one Gaussian for each pdf from a flat start. Return the model and alignments."""
        topology = self.topology(training.aligner.phone_count, hmm_size)
        tree = ContextTree.untied(topology)
        count, size = tree.state_count, training.batches[0].frames.shape[1]
        flat = Mixtures(np.arange(count + 1), np.ones(count), *np.ones((2, count, size)))
        equal_alignments = training.aligner.spread(topology, training.batches)
        rounds = self.iterations // 3
        start = GmmHmm(topology, tree, flat)
        model = self._iterate(start, training, equal_alignments, [0] * rounds, range(1, rounds))
        return model, training.aligner.align(model, training.batches)


def _hmm_size(alignments: Sequence[BatchAlignment], phones_are_letters: bool) -> int:
    """Return the number of HMM states that suits the lengths of the aligned phones."""
    speech = np.vstack([a.segments[is_speech(a.segments[:, LABEL])] for a in alignments])
    lengths = speech[:, END] - speech[:, START] if len(speech) else np.zeros(1)
    if phones_are_letters:
        return int(np.clip(lengths.mean() // _LETTER_FRAMES_PER_STATE, 3, _MOST_LETTER_STATES))
    return 4 if np.median(lengths) > _SLOW_SPEECH else 3


@dataclass(frozen=True)
class Triphones(_ViterbiTrainer):
    """Cross-word triphone GMM-HMMs, tied by decision trees whose questions come from the data."""

    states: int | None = option(None, "tied states; auto grows with the data", least=1)
    gaussians: int | None = option(None, "total; auto grows with the data", least=1)
    mixed: int | None = option(
        None, "Gaussians for each state on average, in place of a total", least=1
    )
    state_frames: float = option(100.0, "least frames in a tied state", above=0)
    iterations: int = option(14, "updates", least=1)
    realignments: int = option(2, "alignments during training", least=0)

    def train(self, training: Training) -> AcousticModel:
        if training.previous is None:
            raise SonorantError("Triphones need alignments. Choose monophones as the first model.")
        batches, alignments = training.batches, training.alignments
        moments = tying.merged(training.workspace.map(tying.context_moments, batches, alignments))
        frames = moments.moments[:, 0].sum()
        topology = training.previous.topology
        leaves = self.states or min(round(0.05 * frames**0.75), _MOST_PDFS)
        tree, tied = tying.grow_tree(moments, topology, leaves, self.state_frames)
        model = GmmHmm(topology, tree, self.estimated(tied, np.arange(len(tied) + 1))[0])
        automatic = min(round(0.35 * frames**0.75), _MOST_GAUSSIANS_PER_PDF * len(tied))
        gaussians = self.gaussians or (self.mixed * len(tied) if self.mixed else automatic)
        gaussian_totals = _mixing_up_schedule(len(tied), gaussians, self.iterations)
        realign = np.linspace(0, self.iterations, self.realignments + 2)[1:-1].round()
        return self._iterate(model, training, alignments, gaussian_totals, set(realign))


def _mixing_up_schedule(first: int, last: int, iterations: int) -> list[int]:
    """Return totals of Gaussians that rise geometrically, and 0 for the last quarter."""
    growing = iterations * 3 // 4
    gaussian_totals = np.geomspace(first, max(first, last), growing + 1)[1:].round().astype(int)
    return [*gaussian_totals.tolist(), *[0] * (iterations - growing)]
