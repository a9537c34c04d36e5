"""Cuts aligned speech into minibatches of chunks, and disturbs each chunk in its own way."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.acoustics import Training
from sonorant.options import option
from sonorant_neural.model import TdnnHmm
from sonorant_neural.network import STRIDE, WINDOW

CHUNK_FRAMES = 60 * STRIDE
CHUNKS = 32  # in a minibatch; MMI's vector operations are slow with fewer
_MARGIN = (WINDOW - STRIDE) // 2  # frames that a chunk's first and last steps see beyond it
_GROUP_FRAMES = 1_500_000  # This many frames are shuffled together.
_MASKS = 2


class Chunks(NamedTuple):
    """B chunks: their (T + 6, B, D) scaled `frames`, and the (T, B) `pdfs` of all but the edges."""

    frames: Array
    pdfs: Array


@dataclass(frozen=True)
class Disturbance:
    """Random changes to a chunk, so that the network does not learn its few speakers by heart.

    `offset` and `mixing` make an affine transform, like the error of a poor estimate of fMLLR. The
    masks are those of SpecAugment (Park et al., Interspeech 2019).
    """

    offset: float = option(0.2, "random offset of a chunk, in standard deviations", least=0)
    mixing: float = option(0.25, "size of a random linear transform of a chunk", least=0)
    tempo: float = option(0.12, "largest change of a chunk's pace", least=0, most=0.5)
    masked_share: float = option(0.15, "most dimensions under each of two masks", least=0, most=1)
    masked_frames: int = option(10, "most frames under each of two masks", least=0, most=100)

    def applied(self, frames: Array, random: np.random.Generator) -> Array:
        """Return a disturbed copy of (B, T, D) scaled frames."""
        count, length, width = frames.shape
        transforms = random.standard_normal((count, width, width), np.float32)
        frames = frames + frames @ (transforms * np.float32(self.mixing / width**0.5))
        frames += self.offset * random.standard_normal((count, 1, width), np.float32)
        frames *= _unmasked(count, width, round(self.masked_share * width), random)[:, None, :]
        frames *= _unmasked(count, length, self.masked_frames, random)[:, :, None]
        return frames


def minibatches(
    model: TdnnHmm, training: Training, disturbance: Disturbance, random: np.random.Generator
) -> Iterator[Chunks]:
    """Yield minibatches for ever. Utterances are joined, so a chunk may run on into the next."""
    for group in training.random_groups(_GROUP_FRAMES, random):
        frames = model.scaled(np.concatenate([batch.frames[a.rows] for batch, a in group]))
        pdfs = np.concatenate([alignment.states(model.tree) for _, alignment in group])
        count = -(-len(pdfs) // (CHUNKS * CHUNK_FRAMES))
        starts = random.permutation(count * CHUNKS) * CHUNK_FRAMES + random.integers(len(pdfs))
        for chosen in starts.reshape(count, CHUNKS, 1):
            paces = 1 + disturbance.tempo * random.uniform(-1, 1, (CHUNKS, 1))
            offsets = np.rint(paces * np.arange(CHUNK_FRAMES + 2 * _MARGIN)).astype(int)
            rows = (chosen + offsets) % len(pdfs)
            disturbed = disturbance.applied(frames[rows], random)
            targets = pdfs[rows[:, _MARGIN:-_MARGIN]].astype(np.int64)
            yield Chunks(disturbed.transpose(1, 0, 2).copy(), targets.T.copy())


def _unmasked(count: int, length: int, widest: int, random: np.random.Generator) -> Array:
    """Return (count, length) booleans, which are false in two random runs of each row."""
    widths = random.integers(widest + 1, size=(count, _MASKS, 1))
    starts, places = random.integers(length - widths + 1), np.arange(length)
    return np.asarray(((places < starts) | (places >= starts + widths)).all(axis=1))
