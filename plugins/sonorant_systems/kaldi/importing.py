"""Builds our models from Kaldi's."""

from pathlib import Path

import numpy as np

from sonorant import registry
from sonorant.asr.front_end import FrontEnd
from sonorant.data import Array
from sonorant.data.hmm import Topology
from sonorant.data.kaldi_ids import HMM_STATE, NEXT, PDF, PHONE, KaldiIds
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import WORD_POSITIONS
from sonorant.errors import SonorantError
from sonorant.formats.kaldi.ark import read_entry
from sonorant.formats.kaldi.lang import Lang
from sonorant.formats.kaldi.model import Gaussians, Transitions, read_model
from sonorant.formats.kaldi.options import read_mfcc_config, read_options
from sonorant.formats.kaldi.tree import read_tree
from sonorant.interfaces.acoustics import AcousticModel, SpeakerAdapter
from sonorant.interfaces.features import FeatureTransform
from sonorant.options import configured
from sonorant_systems.acoustics import Acoustics, Adaptation

_LOOP_SCALE = 0.1  # Kaldi's graphs scale staying and leaving by this, but not where to


def front_end(exp: Path, config: Path | None) -> FrontEnd:
    """Without a configuration, it is that of Kaldi's recipes."""
    settings, rate = read_mfcc_config(config) if config else ({"energy": False}, 16000)
    try:
        return FrontEnd(configured("features", "kaldi-mfcc", settings), rate)
    except SonorantError as error:
        raise SonorantError(f"{config}: {error}") from error


def lexicon(lang: Lang) -> Lexicon:
    return Lexicon.build(lang.entries(), list(lang.phones))


def acoustics(
    exp: Path, lang: Lang, front: FrontEnd, adapter: SpeakerAdapter
) -> tuple[Acoustics, KaldiIds]:
    transitions, gaussians = read_model(exp / "final.mdl")
    if set(lang.ids.tolist()) - transitions.hmms.keys() or len(transitions.hmms) > len(lang.ids):
        raise SonorantError(
            f"{lang.folder / 'phones.txt'} does not have the phones of {exp / 'final.mdl'}. "
            "Give a lang directory with the phones that the model was trained with."
        )
    classes = [[s.pdf_class for s in transitions.hmms[n]] for n in lang.ids[::WORD_POSITIONS]]
    tree, topology = read_tree(exp / "tree", lang.ids, classes), _topology(transitions, lang.ids)

    def gmm(own: Gaussians) -> AcousticModel:
        if (
            not tree.state_count <= len(own.first) - 1
            or own.means.shape[1] != gaussians.means.shape[1]
        ):
            raise SonorantError(f"The tree and the models in {exp} differ. Give one run's files.")
        parts = own._replace(weights=np.maximum(own.weights, 1e-10))._asdict()
        mixtures = registry.create("stored", "mixtures", **parts)
        return registry.create("stored", "gmm-hmm", topology=topology, tree=tree, mixtures=mixtures)

    model, adaptation = gmm(gaussians), None
    if (exp / "final.alimdl").exists():
        adaptation = Adaptation(adapter, model, gmm(read_model(exp / "final.alimdl")[1]))
    transforms = _transforms(exp, front.width, gaussians.means.shape[1])
    return Acoustics(transforms, model, adaptation), KaldiIds(
        lang.ids, lang.words, transitions.table
    )


def _topology(transitions: Transitions, ids: Array) -> Topology:
    """Searches use Kaldi's probabilities for each pdf. Other uses get their mean for each phone."""
    sizes = np.array([len(transitions.hmms[n]) for n in ids[::WORD_POSITIONS]], np.int32)
    table, chances = transitions.table[1:], np.exp(transitions.log_probabilities[1:])
    triples, numbers = np.unique(table[:, [PHONE, HMM_STATE, PDF]], axis=0, return_inverse=True)
    rows = np.zeros((len(triples), sizes.max() + 1))
    rows[numbers, table[:, NEXT]] = chances
    labels, own = np.nonzero(ids[:, None] == triples[:, 0])
    cases, rows = np.column_stack([labels, triples[own, 1:]]), rows[own]
    sums = np.zeros((len(sizes), sizes.max(), sizes.max() + 1))
    np.add.at(sums, (labels // WORD_POSITIONS, cases[:, 1]), rows)
    stays = np.arange(rows.shape[1]) == cases[:, 1:2]
    leaving = np.maximum((rows * ~stays).sum(1, keepdims=True), 1e-30)
    scaled = np.where(stays, rows**_LOOP_SCALE, rows / leaving * leaving**_LOOP_SCALE)
    return Topology(sizes, sums / np.maximum(sums.sum(2, keepdims=True), 1e-30), cases, scaled)


def _transforms(exp: Path, width: int, wanted: int) -> tuple[FeatureTransform, ...]:
    files = (exp / name for name in ("cmvn_opts", "delta_opts", "splice_opts"))
    options = {k: v for file in files if file.exists() for k, v in read_options(file).items()}
    normalise = {"variance": options.get("norm-vars", "false")}
    steps = [configured("transform", "cmvn", normalise)] * (options.get("norm-means") != "false")
    if not (exp / "final.mat").exists():
        deltas = {"order": options.get("delta-order", 2), "window": options.get("delta-window", 2)}
        steps.append(configured("transform", "deltas", deltas))
        fits = width * (1 + steps[-1].order) == wanted
    else:
        matrix = np.atleast_2d(read_entry(str(exp / "final.mat")))
        context = matrix.shape[1] // width // 2
        even = options.get("left-context") == options.get("right-context")
        fits = even and matrix.shape == (wanted, width * (2 * context + 1))
        steps.append(configured("transform", "splice", {"context": context}))
        steps.append(registry.create("stored", "linear-transform", matrix=matrix))
    if not fits:
        raise SonorantError(
            f"The model in {exp} does not take {width} MFCCs with deltas, or spliced evenly for "
            "final.mat. Give the --mfcc-config that it was trained with. Pitch is not implemented."
        )
    return tuple(steps)
