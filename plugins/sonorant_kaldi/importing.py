"""Builds our models from Kaldi's."""

from pathlib import Path

import numpy as np

from sonorant.asr.front_end import FrontEnd
from sonorant.data import Array
from sonorant.data.hmm import Topology
from sonorant.data.kaldi_ids import HMM_STATE, NEXT, PDF, PHONE, KaldiIds
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import WORD_POSITIONS
from sonorant.errors import SonorantError
from sonorant.formats.kaldi.ark import read_entry
from sonorant.gmm import GmmHmm, LinearTransform, Mixtures
from sonorant.interfaces.features import FeatureTransform
from sonorant.options import configured
from sonorant_kaldi.lang_reading import Lang
from sonorant_kaldi.model_file import Gaussians, Transitions, read_model
from sonorant_kaldi.option_file import read_mfcc_config, read_options
from sonorant_kaldi.tree_file import read_tree

_SELF_LOOP_SCALE = 0.1  # mkgraph.sh scales the log probabilities of staying and of leaving by this


def front_end(exp: Path, config: Path | None) -> FrontEnd:
    """Without a configuration, it is that of Kaldi's recipes."""
    settings, rate = read_mfcc_config(config) if config else ({"energy": False}, 16000)
    try:
        return FrontEnd(configured("features", "kaldi-mfcc", settings), rate)
    except SonorantError as error:
        raise SonorantError(f"{config}: {error}") from error


def lexicon(lang: Lang) -> Lexicon:
    return Lexicon.build(lang.entries(), list(lang.phones))


def gmms(exp: Path, lang: Lang) -> tuple[GmmHmm, GmmHmm | None, KaldiIds]:
    """Return the models of `final.mdl` and of any `final.alimdl`, and Kaldi's numbering."""
    transitions, gaussians = read_model(exp / "final.mdl")
    if set(lang.ids.tolist()) - transitions.hmms.keys() or len(transitions.hmms) > len(lang.ids):
        raise SonorantError(
            f"{lang.folder / 'phones.txt'} does not have the phones of {exp / 'final.mdl'}. "
            "Give a lang directory with the phones that the model was trained with."
        )
    classes = [[s.pdf_class for s in transitions.hmms[n]] for n in lang.ids[::WORD_POSITIONS]]
    tree, topology = read_tree(exp / "tree", lang.ids, classes), _topology(transitions, lang.ids)

    def gmm_hmm(stored: Gaussians) -> GmmHmm:
        first, weights, means, variances = stored
        if len(first) - 1 < tree.state_count or means.shape[1] != gaussians.means.shape[1]:
            raise SonorantError(f"The tree and the models in {exp} differ. Give one run's files.")
        return GmmHmm(topology, tree, Mixtures(first, np.maximum(weights, 1e-10), means, variances))

    alimdl = exp / "final.alimdl"
    unadapted = gmm_hmm(read_model(alimdl)[1]) if alimdl.exists() else None
    return gmm_hmm(gaussians), unadapted, KaldiIds(lang.ids, lang.words, transitions.table)


def _topology(transitions: Transitions, ids: Array) -> Topology:
    """Searches use Kaldi's probabilities for each pdf. Other uses get their mean for each phone."""
    sizes = np.array([len(transitions.hmms[n]) for n in ids[::WORD_POSITIONS]], np.int32)
    table, probabilities = transitions.table[1:], np.exp(transitions.log_probabilities[1:])
    triples, numbers = np.unique(table[:, [PHONE, HMM_STATE, PDF]], axis=0, return_inverse=True)
    rows = np.zeros((len(triples), sizes.max() + 1))
    rows[numbers, table[:, NEXT]] = probabilities
    labels, triple_rows = np.nonzero(ids[:, None] == triples[:, 0])
    cases, rows = np.column_stack([labels, triples[triple_rows, 1:]]), rows[triple_rows]
    sums = np.zeros((len(sizes), sizes.max(), sizes.max() + 1))
    np.add.at(sums, (labels // WORD_POSITIONS, cases[:, 1]), rows)
    is_self_loop = np.arange(rows.shape[1]) == cases[:, 1:2]
    leaving = np.maximum((rows * ~is_self_loop).sum(1, keepdims=True), 1e-30)
    scaled = np.where(
        is_self_loop, rows**_SELF_LOOP_SCALE, rows / leaving * leaving**_SELF_LOOP_SCALE
    )
    return Topology(sizes, sums / np.maximum(sums.sum(2, keepdims=True), 1e-30), cases, scaled)


def transforms(exp: Path, width: int, wanted: int) -> tuple[FeatureTransform, ...]:
    """Return the transforms that take frames of `width` values to the model's `wanted` number."""
    files = (exp / name for name in ("cmvn_opts", "delta_opts", "splice_opts"))
    options = {k: v for file in files if file.exists() for k, v in read_options(file).items()}
    normalise = {"variance": options.get("norm-vars", "false")}
    pipeline = []
    if options.get("norm-means") != "false":
        pipeline.append(configured("transform", "cmvn", normalise))
    if not (exp / "final.mat").exists():
        deltas = {"order": options.get("delta-order", 2), "window": options.get("delta-window", 2)}
        pipeline.append(configured("transform", "deltas", deltas))
        fits = width * (1 + pipeline[-1].order) == wanted
    else:
        matrix = np.atleast_2d(read_entry(str(exp / "final.mat")))
        context = matrix.shape[1] // width // 2
        even = options.get("left-context") == options.get("right-context")
        fits = even and matrix.shape == (wanted, width * (2 * context + 1))
        pipeline.append(configured("transform", "splice", {"context": context}))
        pipeline.append(LinearTransform(matrix))
    if not fits:
        raise SonorantError(
            f"The model in {exp} does not take {width} MFCCs with deltas, or spliced evenly for "
            "final.mat. Give the --mfcc-config that it was trained with. Pitch is not implemented."
        )
    return tuple(pipeline)
