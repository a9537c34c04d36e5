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
from sonorant.formats.kaldi import lang as kaldi_lang
from sonorant.formats.kaldi import model as kaldi_model
from sonorant.formats.kaldi.model import Gaussians, State, Transitions
from sonorant.formats.kaldi.options import mfcc_config_lines
from sonorant.formats.kaldi.stream import as_text
from sonorant.formats.kaldi.tree import write_tree
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.options import plugin_name
from sonorant.runtime import outputs
from sonorant_systems.recogniser import HmmRecogniser

log = logging.getLogger("sonorant")
_LEAST = 1e-6  # probability of a transition


def ids(recogniser: HmmRecogniser) -> KaldiIds:
    phones = kaldi_lang.phone_ids(recogniser.lexicon.phones)
    table = _transitions(recogniser.acoustics.model, phones).table
    return KaldiIds(phones, kaldi_lang.word_symbols(recogniser.lexicon), table)


def write(recogniser: HmmRecogniser, front_end: FrontEnd, out: Path) -> None:
    acoustics, lexicon = recogniser.acoustics, recogniser.lexicon
    models = {"exp/final.mdl": acoustics.generative}
    models |= {"exp/final.alimdl": acoustics.adaptation.unadapted} if acoustics.adaptation else {}
    gaussians = {name: _gaussians(model) for name, model in models.items()}
    phones = kaldi_lang.phone_ids(lexicon.phones)
    transitions = _transitions(acoustics.generative, phones)
    texts = {**_feature_files(front_end, acoustics.transforms), **_dictionary(lexicon)}
    texts["lang/topo"] = kaldi_model.topology_lines(transitions.hmms)
    lang = [*kaldi_lang.lang_files(lexicon, 0), "L.fst", "L_disambig.fst", "G.fst"]
    names = [*models, *texts, "exp/tree", *(f"lang/{name}" for name in lang)]
    outputs.claim(out, names)
    outputs.discard(out, "exp/*")
    for name, lines in texts.items():
        write_lines(out / name, lines)
    for name, own in gaussians.items():
        kaldi_model.write_model(out / name, transitions, own)
    write_tree(out / "exp/tree", acoustics.model.tree, phones)
    compiler = registry.create("decoder", "beam", pause=getattr(recogniser.decoder, "pause", 0.5))
    kaldi_lang.write_lang(out / "lang", lexicon, *compiler.word_graphs(recogniser.lm, lexicon))
    if recogniser.rescorers:
        log.warning("Only the GMMs are exported: Kaldi has no place for our SVMs or networks.")


def _gaussians(model: AcousticModel) -> Gaussians:
    if not (mixtures := getattr(model, "mixtures", None)):
        raise SonorantError("Only a GMM-HMM can be exported. Train the system mono, tri or sat.")
    return Gaussians(mixtures.first, mixtures.weights, mixtures.means, mixtures.variances)


def _transitions(model: AcousticModel, phones: Array) -> Transitions:
    hmms, triples = {}, []
    for label in np.flatnonzero(phones).tolist():
        size, chances = (
            model.topology.sizes[label // WORD_POSITIONS],
            model.topology.transitions[label // WORD_POSITIONS],
        )
        rows = np.column_stack([chances[:size, :size], chances[:size, -1]])
        rows = np.maximum(rows / rows.sum(axis=1, keepdims=True), _LEAST * (rows > 0)).tolist()
        hmms[int(phones[label])] = [
            State(n, {k: p for k, p in enumerate(r) if p}) for n, r in enumerate(rows)
        ]
        for step in range(size):
            pdfs = _pdfs(
                model.tree,
                model.tree.roots[label // WORD_POSITIONS],
                {CENTRE: label, HMM_STATE: step},
            )
            triples += [(phones[label], step, pdf) for pdf in sorted(set(pdfs))]
    table = (
        Transitions(hmms, np.array(triples), np.zeros(0)).table[1:, [PHONE, FROM, NEXT]].tolist()
    )
    chances = [hmms[p][step].moves[to if to >= 0 else len(hmms[p])] for p, step, to in table]
    return Transitions(hmms, np.array(triples), np.log([1, *chances]))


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
    for step in transforms:
        name = plugin_name(step)
        if name == "cmvn":
            files["exp/cmvn_opts"] = [f"--norm-vars={str(step.variance).lower()}"]
        elif name == "deltas":
            files["exp/delta_opts"] = [f"--delta-order={step.order} --delta-window={step.window}"]
        elif name == "splice":
            files["exp/splice_opts"] = [
                f"--left-context={step.context} --right-context={step.context}"
            ]
        elif name == "linear-transform":
            files["exp/final.mat"] = [as_text(step.matrix)]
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
