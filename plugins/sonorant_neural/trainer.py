"""The options and the schedule of a TDNN's training.

Training runs in rounds. The first learn the aligned pdfs by cross entropy, and the last use MMI.
The network is cached after each round, so an interrupted run loses only the round that it was in.
"""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from itertools import islice
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.hmm import ContextTree
from sonorant.errors import SonorantError
from sonorant.formats import storage
from sonorant.interfaces.acoustics import AcousticModel, Training
from sonorant.interfaces.availability import require_packages
from sonorant.options import group, option
from sonorant_neural.chunks import CHUNK_FRAMES, CHUNKS, Disturbance, minibatches
from sonorant_neural.mmi import Bigram, Mmi
from sonorant_neural.model import TdnnHmm
from sonorant_neural.network import Tdnn

log = logging.getLogger("sonorant")

_ROUNDS = 12
_WARM_UP, _STEADY = 0.03, 0.3  # The rate rises until this share, and falls to 0 after that one.
_REFIT_STEPS, _REFIT_RATE = 0.12, 0.25  # as shares of those in training
_TOLERANCE = 3  # frames by which MMI may move a boundary of the alignment
_FRAMES_PER_HOUR = 360_000
# With this many hours of speech and its copies, a network gets the next width.
_WIDTHS = ((0, 256), (5, 384), (12, 512), (60, 768))


class Round(NamedTuple):
    """The learning rate of each step of a round, and whether it learns by MMI."""

    rates: Array
    uses_mmi: bool


@dataclass(frozen=True)
class TdnnTrainer:
    """Time-delay networks that learn from the model before, and join it in decoding."""

    width: int | None = option(None, "hidden units; auto grows with the data", least=16, most=4096)
    blocks: int = option(8, "residual blocks; each widens the context", least=1, most=40)
    members: int = option(1, "networks whose scores are averaged; more err less", least=1, most=16)
    epochs: float = option(10.0, "passes over the speech and its copies", above=0)
    least_steps: int = option(600, "minibatches, however little speech there is", least=1)
    most_steps: int = option(60_000, "minibatches, unless one pass needs more", least=1)
    rate: float = option(0.006, "peak learning rate", above=0, most=0.05)
    dropout: float = option(0.1, "spread of the units' random scales", least=0, most=0.5)
    decay: float = option(0.05, "weight decay; more guards small corpora", least=0, most=5)
    disturbance: Disturbance = group(Disturbance)
    mmi_share: float = option(0.4, "share of the steps that use MMI", least=0, most=1)
    mmi_scale: float = option(0.2, "MMI's acoustic scale", above=0, most=1)
    boost: float = option(0.5, "margin that MMI asks for in each frame", least=0, most=2)
    smoothing: float = option(0.1, "share of cross entropy beside MMI", least=0, most=1)
    base_weight: float = option(0.2, "share of the GMM in the scores", least=0, most=1)

    def missing_package(self) -> str | None:
        if find_spec("torch"):
            return None
        return "Training a TDNN needs torch: pip install 'sonorant[neural]'. Decoding does not."

    def train(self, training: Training) -> AcousticModel:
        if training.previous is None:
            raise SonorantError("A TDNN needs the alignments of a model before it.")
        moments, bigram = _statistics(training.previous.tree, training)
        mean, square = (moments[1:] / moments[0]).astype(np.float32)
        scale = 1 / np.sqrt(np.maximum(square - mean**2, 1e-8))
        frame_count = moments[0, 0]
        width = self.width or max(w for h, w in _WIDTHS if frame_count >= h * _FRAMES_PER_HOUR)
        sizes = len(mean), width, self.blocks, len(bigram.occupancy)
        networks = tuple(Tdnn.random(*sizes, seed) for seed in range(self.members))
        log_priors = np.log(bigram.occupancy)
        start = TdnnHmm(training.previous, self.base_weight, networks, mean, scale, log_priors)
        rates = np.array_split(_rates(self._steps(frame_count), self.rate), _ROUNDS)
        first_mmi = round(_ROUNDS * (1 - self.mmi_share))
        rounds = [Round(part, n >= first_mmi) for n, part in enumerate(rates) if len(part)]
        return self._trained(start, training, bigram, rounds)

    def refit(self, model: AcousticModel, training: Training) -> AcousticModel:
        """Fine-tune the networks, with `training.previous` as the new base."""
        if not isinstance(model, TdnnHmm) or training.previous is None:
            raise SonorantError("Only a TDNN can be refitted as one.")
        moments, bigram = _statistics(model.tree, training)
        steps = int(np.ceil(_REFIT_STEPS * self._steps(moments[0, 0])))
        rounds = [Round(_rates(steps, _REFIT_RATE * self.rate), self.mmi_share > 0)]
        return self._trained(model.with_base(training.previous), training, bigram, rounds)

    def _steps(self, frame_count: float) -> int:
        one_pass = frame_count / (CHUNKS * CHUNK_FRAMES)
        wanted = max(self.epochs * one_pass, self.least_steps)
        return int(np.ceil(min(wanted, max(self.most_steps, one_pass))))

    def _trained(
        self, model: TdnnHmm, training: Training, bigram: Bigram, rounds: list[Round]
    ) -> TdnnHmm:
        require_packages(self)
        mmi = Mmi(bigram, self.mmi_scale, self.boost, self.smoothing, _TOLERANCE)
        networks = []
        for member, network in enumerate(model.networks, 1):
            of_member = f"network {member}" if len(model.networks) > 1 else "network"
            for number, (rates, uses_mmi) in enumerate(rounds, 1):
                name = f"{of_member}, round {number} of {len(rounds)}"
                before = replace(model, networks=(network,))
                learn = partial(self._round, before, training, rates, mmi if uses_mmi else None)
                key = "TDNN round", self, before, rates, training.batches, training.alignments
                network = training.workspace.cached(key, partial(learn, name))
            networks.append(network)
        return replace(model, networks=tuple(networks))

    def _round(
        self, model: TdnnHmm, training: Training, rates: Array, mmi: Mmi | None, name: str
    ) -> Tdnn:
        """Return the model's one network after a round. The optimisers start afresh in each."""
        from sonorant_neural.learning import Learner, threads

        workspace, (network,) = training.workspace, model.networks
        # The weights seed the round, so a resumed run gives the same result as an unbroken one.
        random = np.random.default_rng(int(storage.digest(network), 16))
        # A change of pace may skip an HMM state, and then no path of MMI's bigram is the right one.
        disturbance = replace(self.disturbance, tempo=0.0) if mmi else self.disturbance
        chunks = islice(minibatches(model, training, disturbance, random), len(rates))
        with workspace.timed("train network", name), threads(workspace.executor.jobs):
            learner = Learner(network, self.dropout, self.decay, int(random.integers(1 << 32)))
            steps = workspace.shown(zip(chunks, rates.tolist(), strict=True), len(rates))
            error = np.mean([learner.step(minibatch, rate, mmi) for minibatch, rate in steps])
        if not np.isfinite(error):
            raise SonorantError(f"The network diverged. Set its rate below {self.rate:g}.")
        criterion = "MMI" if mmi else "cross entropy"
        log.info("The %s: %s, expected frame errors %.1f %%.", name, criterion, 100 * error)
        return learner.network


def _rates(steps: int, peak: float) -> Array:
    return peak * np.interp(
        (np.arange(steps) + 0.5) / steps, [0, _WARM_UP, _STEADY, 1], [0, 1, 1, 0]
    )


def _statistics(tree: ContextTree, training: Training) -> tuple[Array, Bigram]:
    """Return the (3, D) sums of 1, x and x² over the aligned frames, and their bigram of pdfs."""
    moments, pair_counts = np.zeros((3, 1)), Counter[int]()
    count = partial(_counts, tree)
    for sums, pairs in training.workspace.map(count, training.batches, training.alignments):
        moments = moments + sums
        pair_counts.update(pairs)
    pairs, counts = np.array(sorted(pair_counts.items())).T
    return moments, Bigram.of(pairs, counts, tree.state_count)


def _counts(
    tree: ContextTree, batch: Batch, alignment: BatchAlignment
) -> tuple[Array, dict[int, int]]:
    frames, pdfs = batch.frames[alignment.rows], alignment.states(tree).astype(np.int64)
    sums = np.array([(frames**power).sum(axis=0, dtype=float) for power in range(3)])
    pairs, counts = np.unique(pdfs[:-1] * tree.state_count + pdfs[1:], return_counts=True)
    return sums, dict(zip(pairs.tolist(), counts.tolist(), strict=True))
