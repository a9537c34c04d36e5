"""The acoustic model of a hybrid TDNN-HMM. It needs only numpy."""

from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array
from sonorant.data.hmm import ContextTree, Topology
from sonorant.interfaces.acoustics import AcousticModel, context_of
from sonorant_neural.network import NUMPY, Tdnn

# This brings the scores to a GMM's scale, so that the LM weight and the beams of one suit both.
_GAIN = 1.6


@dataclass(frozen=True)
class TdnnHmm:
    """Scores are the networks' mean logits less `log_priors`, blended with those of `base`.

    `base` is the GMM-HMM whose alignments the networks learnt. They see frames less `mean` and
    times `scale`. Logits differ from log posteriors by a constant in each frame, which changes no
    path's rank. So there is no softmax, and only the pdfs that a search asks for are scored.
    """

    base: AcousticModel
    base_weight: float
    networks: tuple[Tdnn, ...]
    mean: Array
    scale: Array
    log_priors: Array

    @property
    def topology(self) -> Topology:
        return self.base.topology

    @property
    def tree(self) -> ContextTree:
        return self.base.tree

    @property
    def context(self) -> int | None:
        base_context = context_of(self.base)
        return None if base_context is None else max(base_context, self.networks[0].context)

    def with_base(self, base: AcousticModel) -> "TdnnHmm":
        return replace(self, base=base)

    def scaled(self, frames: Array) -> Array:
        return (frames - self.mean) * self.scale

    def log_scores(self, frames: Array, states: Array) -> Array:
        inputs = self.scaled(frames)
        logits = sum(n.output.of(states).apply(n.embeddings(inputs), NUMPY) for n in self.networks)
        scores = logits / len(self.networks) - self.log_priors[states]
        blended = (1 - self.base_weight) * scores
        if self.base_weight:
            blended += self.base_weight * self.base.log_scores(frames, states)
        return (_GAIN * blended).astype(np.float32, copy=False)
