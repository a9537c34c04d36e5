"""The baseline: monophone GMM-HMMs that hmmlearn trains by Baum-Welch (Rabiner, 1989).

hmmlearn trains one HMM at a time and cannot join them into a sentence. So each phone learns from
the segments that an earlier model's alignment gives it. hmmlearn is optional, and is imported late.
"""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
from scipy.special import logsumexp

from sonorant.data import Array
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.phones import WORD_POSITIONS
from sonorant.errors import SetupError, SonorantError
from sonorant.interfaces.acoustics import AcousticModel, Training
from sonorant.options import option

_BLOCK = 64  # frames; hmmlearn makes an array of frames × Gaussians × dimensions
_PRIOR_FRAMES = 5.0  # hmmlearn has no variance floor, so a prior stands in for one
_MISSING = (
    "The baseline needs the package hmmlearn, which is not installed. Run: pip install hmmlearn "
    "(on Python 3.14 or later, that needs a C++ compiler)."
)


@dataclass(frozen=True)
class HmmlearnModel:
    """Each of S pdfs has (S, M) `weights`, and (S, M, D) `means` and `variances`."""

    topology: Topology
    tree: ContextTree
    weights: Array
    means: Array
    variances: Array
    context: ClassVar[int] = 0

    def log_scores(self, frames: Array, pdfs: Array) -> Array:
        try:
            from hmmlearn.stats import log_multivariate_normal_density
        except ImportError as error:
            raise SetupError(_MISSING) from error

        shape = self.weights[pdfs].shape
        size = frames.shape[1]
        gaussians = self.means[pdfs].reshape(-1, size), self.variances[pdfs].reshape(-1, size)
        scores = np.empty((len(frames), len(pdfs)), np.float32)
        for t in range(0, len(frames), _BLOCK):
            densities = log_multivariate_normal_density(frames[t : t + _BLOCK], *gaussians, "diag")
            weighted = densities.reshape(-1, *shape) + np.log(self.weights[pdfs])
            scores[t : t + _BLOCK] = logsumexp(weighted, axis=2)
        return scores


@dataclass(frozen=True)
class HmmlearnTrainer:
    """A left-to-right GMMHMM for each phone. hmmlearn cannot tie states, so there is no context."""

    mixtures: int = option(4, "Gaussians in each state", least=1, most=64)
    iterations: int = option(5, "Baum-Welch updates", least=1)
    segments: int = option(150, "most examples of each phone; time grows with them", least=1)

    def missing_package(self) -> str | None:
        return None if find_spec("hmmlearn") else _MISSING

    def train(self, training: Training) -> AcousticModel:
        if message := self.missing_package():
            raise SetupError(message)
        if training.previous is None:
            raise SonorantError("hmmlearn needs phone segments. Use the system hmmlearn.")
        start = training.previous.topology
        examples = self._examples(training, len(start.sizes))
        all_frames = np.concatenate([frames for segments in examples for frames in segments])
        phones = [
            self._fit(segments, transitions, all_frames)
            for segments, transitions in zip(examples, start.transitions, strict=True)
        ]
        transitions, *mixtures = zip(*phones, strict=True)
        topology = Topology(start.sizes, np.array(transitions))
        arrays = (np.concatenate(parts).astype(np.float32) for parts in mixtures)
        return HmmlearnModel(topology, ContextTree.untied(topology), *arrays)

    def refit(self, model: AcousticModel, training: Training) -> AcousticModel:
        """Keep the model: it learns from a bounded sample, to which more data add little."""
        return model

    def _examples(self, training: Training, phones: int) -> list[list[Array]]:
        """Return the frames of some segments of each phone, spread evenly over the batches."""
        examples: list[list[Array]] = [[] for _ in range(phones)]
        random = np.random.default_rng(0)
        count = len(training.batches)
        for done, n in enumerate(random.permutation(count), 1):
            frames = training.batches[n].frames
            for label, start, end in random.permutation(training.alignments[n].segments):
                if len(examples[label // WORD_POSITIONS]) < self.segments * done / count:
                    examples[label // WORD_POSITIONS].append(frames[start:end].astype(float))
        return examples

    def _fit(self, examples: list[Array], transitions: Array, all_frames: Array) -> list[Array]:
        """Return one phone's transitions, weights, means and variances."""
        scarce = sum(map(len, examples)) < 4 * len(transitions) * self.mixtures
        hmm = self._start([all_frames] if scarce else examples, transitions, all_frames.var(axis=0))
        if not scarce:
            hmm.fit(np.concatenate(examples), list(map(len, examples)))
        # hmmlearn has no final state, so the chance of leaving is the aligning model's.
        leaving = transitions[:, -1:]
        with_exit = np.hstack([hmm.transmat_ * (1 - leaving), leaving])
        return [with_exit, hmm.weights_, hmm.means_, hmm.covars_]

    def _start(self, examples: list[Array], transitions: Array, variance: Array) -> Any:
        """Return a GMMHMM for a flat start, in which the states share each example evenly."""
        from hmmlearn.hmm import GMMHMM

        state_count = len(transitions)
        variance = variance + 1e-6
        parts = zip(*(np.array_split(frames, state_count) for frames in examples), strict=True)
        means = np.array([np.concatenate(part).mean(axis=0) for part in parts])[:, None]
        noise = np.random.default_rng(0).normal(size=(state_count, self.mixtures, len(variance)))
        hmm = GMMHMM(
            state_count,
            self.mixtures,
            transmat_prior=1.0 + (transitions[:, :-1] > 0),
            weights_prior=2.0,
            means_prior=means.mean(axis=(0, 1)),
            means_weight=0.01,
            covars_prior=(_PRIOR_FRAMES - 3) / 2,
            covars_weight=_PRIOR_FRAMES * variance / 4,
            n_iter=self.iterations,
            tol=-np.inf,
            random_state=0,
            params="tmcw",
            init_params="",
        )
        hmm.startprob_ = np.eye(state_count)[0]
        hmm.transmat_ = transitions[:, :-1] / transitions[:, :-1].sum(axis=1, keepdims=True)
        hmm.weights_ = np.full((state_count, self.mixtures), 1 / self.mixtures)
        hmm.means_ = means + 0.2 * np.sqrt(variance) * noise
        hmm.covars_ = np.tile(variance, (state_count, self.mixtures, 1))
        return hmm
