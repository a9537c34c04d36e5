"""Linear discriminant analysis, then a rotation that suits diagonal Gaussians (MLLT).

LDA's classes are the pdfs of speech (Haeb-Umbach and Ney, 1992). MLLT is the semi-tied covariance
transform of Gales (1999). The two are stored as one matrix.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.hmm import ContextTree
from sonorant.data.phones import is_speech
from sonorant.errors import SonorantError
from sonorant.gmm import LinearTransform
from sonorant.interfaces.acoustics import Training
from sonorant.interfaces.features import FeatureTransform
from sonorant.numerics import sum_rows
from sonorant.options import option
from sonorant_hmm.rows import best_transform

_SMOOTHING = 40.0  # This many frames of the pooled covariance are added to each pdf's.
_ROUNDS = 10


@dataclass(frozen=True)
class LdaMllt:
    """Keeps the directions that best separate the tied states of speech, and decorrelates them."""

    dimensions: int = option(40, "size of the projected frames", least=1)

    def fit(self, training: Training) -> FeatureTransform:
        if training.previous is None:
            raise SonorantError("LDA needs alignments. Train a model before it.")
        tree, data = training.previous.tree, (training.batches, training.alignments)
        counts, sums, scatter = training.workspace.total(partial(_pdf_sums, tree), *data)
        means = sums / np.maximum(counts, 1)[:, None]
        lda = _lda(counts, means, scatter)[: self.dimensions]
        scatters = training.workspace.total(partial(_pdf_scatters, tree, lda, means @ lda.T), *data)
        return LinearTransform((_mllt(counts, scatters) @ lda).astype(np.float32))


def _speech(tree: ContextTree, batch: Batch, alignment: BatchAlignment) -> tuple[Array, Array]:
    speech = is_speech(alignment.labels)
    return batch.frames[alignment.rows[speech]], alignment.states(tree)[speech]


def _pdf_sums(
    tree: ContextTree, batch: Batch, alignment: BatchAlignment
) -> tuple[Array, Array, Array]:
    frames, pdfs = _speech(tree, batch, alignment)
    counts, wide = np.bincount(pdfs, minlength=tree.state_count), frames.astype(float)
    return counts, sum_rows(frames, pdfs, tree.state_count), wide.T @ wide


def _lda(counts: Array, means: Array, scatter: Array) -> Array:
    """Return directions of unit variance within pdfs, those that separate pdfs best first."""
    shares = counts / counts.sum()
    within = scatter / counts.sum() - (means.T * shares) @ means
    centred = means - shares @ means
    ridge = 1e-6 * np.trace(within) / len(within) + 1e-10
    whiten = np.linalg.inv(np.linalg.cholesky(within + ridge * np.eye(len(within))))
    directions = np.linalg.eigh(whiten @ (centred.T * shares) @ centred @ whiten.T)[1]
    return directions[:, ::-1].T @ whiten


def _pdf_scatters(
    tree: ContextTree, lda: Array, means: Array, batch: Batch, alignment: BatchAlignment
) -> Array:
    frames, pdfs = _speech(tree, batch, alignment)
    residuals = (frames @ lda.T.astype(np.float32) - means[pdfs])[np.argsort(pdfs)]
    groups = np.split(residuals, np.cumsum(np.bincount(pdfs, minlength=len(means)))[:-1])
    return np.array([group.T @ group for group in groups])


def _mllt(counts: Array, scatters: Array) -> Array:
    """Return the semi-tied transform (Gales, 1999) for one full Gaussian in each pdf."""
    size = scatters.shape[1]
    covariances = (scatters + _SMOOTHING * np.eye(size)) / (counts + _SMOOTHING)[:, None, None]
    rotation = np.eye(size)
    for _ in range(_ROUNDS):
        weights = counts[:, None] / np.diagonal(covariances, axis1=1, axis2=2)
        update = best_transform(
            np.tensordot(weights.T, covariances, 1), np.zeros((size, size)), counts.sum()
        )
        rotation, covariances = update @ rotation, update @ covariances @ update.T
    return rotation
