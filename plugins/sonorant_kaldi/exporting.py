"""Writes our GMM models as Kaldi's."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sonorant import registry
from sonorant.asr.front_end import FrontEnd
from sonorant.data import Array
from sonorant.data.hmm import CENTRE, HMM_STATE, LEAF, ContextTree
from sonorant.data.kaldi_ids import HMM_STATE as FROM
from sonorant.data.kaldi_ids import NEXT, PHONE, KaldiIds
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import NOISE, QUIET_NAMES, SILENCE, WORD_POSITIONS
from sonorant.data.words import UNKNOWN
from sonorant.errors import SonorantError
from sonorant.formats.files import write_lines
from sonorant.formats.kaldi.stream import as_text
from sonorant.gmm import GmmHmm
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.exchange import GmmSystem
from sonorant.interfaces.search import HasWordGraphs
from sonorant.options import plugin_name
from sonorant.runtime import outputs
from sonorant_kaldi import lang_writing, model_file
from sonorant_kaldi.model_file import Gaussians, State, Transitions
from sonorant_kaldi.option_file import mfcc_config_lines
from sonorant_kaldi.tree_file import write_tree

log = logging.getLogger("sonorant")
_LEAST = 1e-6  # probability of a transition


def ids(gmms: GmmSystem) -> KaldiIds:
    phones = lang_writing.phone_ids(gmms.lexicon.phones)
    table = _transitions(gmms.model, phones).table
    return KaldiIds(phones, lang_writing.word_symbols(gmms.lexicon), table)


def write(gmms: GmmSystem, front_end: FrontEnd, out: Path) -> None:
    models = {"exp/final.mdl": gmms.model, "exp/final.alimdl": gmms.unadapted}
    gaussians = {name: _gaussians(model) for name, model in models.items() if model}
    phones = lang_writing.phone_ids(gmms.lexicon.phones)
    transitions = _transitions(gmms.model, phones)
    texts = {**_feature_files(front_end, gmms.transforms), **_dictionary(gmms.lexicon)}
    texts["lang/topo"] = model_file.topology_lines(transitions.hmms)
    lang = [*lang_writing.lang_files(gmms.lexicon, 0), "L.fst", "L_disambig.fst", "G.fst"]
    outputs.claim(out, [*gaussians, *texts, "exp/tree", *(f"lang/{name}" for name in lang)])
    outputs.discard(out, "exp/*")
    for name, lines in texts.items():
        write_lines(out / name, lines)
    for name, mixtures in gaussians.items():
        model_file.write_model(out / name, transitions, mixtures)
    write_tree(out / "exp/tree", gmms.model.tree, phones)
    compiler: HasWordGraphs = registry.create("decoder", "beam", pause=gmms.pause)
    lang_writing.write_lang(
        out / "lang", gmms.lexicon, *compiler.word_graphs(gmms.lm, gmms.lexicon)
    )
    if not gmms.is_whole:
        log.warning("Only the GMMs are exported: Kaldi has no place for our SVMs or networks.")


def _gaussians(model: AcousticModel) -> Gaussians:
    if not isinstance(model, GmmHmm):
        raise SonorantError("Only a GMM-HMM can be exported. Train the system mono, tri or sat.")
    mixtures = model.mixtures
    return Gaussians(mixtures.first, mixtures.weights, mixtures.means, mixtures.variances)


def _transitions(model: AcousticModel, phones: Array) -> Transitions:
    hmms, triples = {}, []
    for label in np.flatnonzero(phones).tolist():
        size, probabilities = (
            model.topology.sizes[label // WORD_POSITIONS],
            model.topology.transitions[label // WORD_POSITIONS],
        )
        rows = np.column_stack([probabilities[:size, :size], probabilities[:size, -1]])
        rows = np.maximum(rows / rows.sum(axis=1, keepdims=True), _LEAST * (rows > 0)).tolist()
        hmms[int(phones[label])] = [
            State(n, {k: p for k, p in enumerate(r) if p}) for n, r in enumerate(rows)
        ]
        for hmm_state in range(size):
            pdfs = _pdfs(
                model.tree,
                model.tree.roots[label // WORD_POSITIONS],
                {CENTRE: label, HMM_STATE: hmm_state},
            )
            triples += [(phones[label], hmm_state, pdf) for pdf in sorted(set(pdfs))]
    table = (
        Transitions(hmms, np.array(triples), np.zeros(0)).table[1:, [PHONE, FROM, NEXT]].tolist()
    )
    probabilities = [
        hmms[p][hmm_state].transitions[to if to >= 0 else len(hmms[p])]
        for p, hmm_state, to in table
    ]
    return Transitions(hmms, np.array(triples), np.log([1, *probabilities]))


def _pdfs(tree: ContextTree, node: int, known: dict[int, int]) -> Iterator[int]:
    """Yield the tied states that some pair of neighbours leads to."""
    key, question, *children = tree.nodes[node].tolist()
    if key == LEAF:
        yield question
        return
    for child in (
        [children[int(tree.questions[question, known[key]])]] if key in known else children
    ):
        yield from _pdfs(tree, child, known)


def _feature_files(front_end: FrontEnd, transforms: Iterable[Any]) -> dict[str, Iterable[str]]:
    files: dict[str, Iterable[str]] = {"exp/cmvn_opts": ["--norm-means=false"]}
    if plugin_name(front_end.extractor) in ("mfcc", "kaldi-mfcc"):
        files["conf/mfcc.conf"] = mfcc_config_lines(vars(front_end.extractor), front_end.rate)
    for transform in transforms:
        name = plugin_name(transform)
        if name == "cmvn":
            files["exp/cmvn_opts"] = [f"--norm-vars={str(transform.variance).lower()}"]
        elif name == "deltas":
            files["exp/delta_opts"] = [
                f"--delta-order={transform.order} --delta-window={transform.window}"
            ]
        elif name == "splice":
            files["exp/splice_opts"] = [
                f"--left-context={transform.context} --right-context={transform.context}"
            ]
        elif name == "linear-transform":
            files["exp/final.mat"] = [as_text(transform.matrix)]
        else:
            raise SonorantError(f"Kaldi has nothing like the transform '{name}'. Train without it.")
    return files


def _dictionary(lexicon: Lexicon) -> dict[str, Iterable[str]]:
    entries = [(UNKNOWN, (QUIET_NAMES[NOISE],), 1.0), *lexicon.entries()]
    return {
        "dict/lexicon.txt": (f"{word} {' '.join(phones)}" for word, phones, _ in entries),
        "dict/lexiconp.txt": (f"{word} {p:.6f} {' '.join(phones)}" for word, phones, p in entries),
        "dict/silence_phones.txt": QUIET_NAMES,
        "dict/optional_silence.txt": [QUIET_NAMES[SILENCE]],
        "dict/nonsilence_phones.txt": lexicon.phones[len(QUIET_NAMES) :],
        "dict/extra_questions.txt": [],
    }
