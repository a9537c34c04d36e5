"""`sonorant import-ctc`."""

import os
from pathlib import Path

from sonorant import registry
from sonorant.asr.front_end import FrontEnd, extract_batches
from sonorant.asr.model import Model
from sonorant.asr.training import log_skipped, transcribed
from sonorant.data.corpus import Faults
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.errors import SonorantError
from sonorant.formats.arpa import read_arpa
from sonorant.formats.folder import read_data
from sonorant.interfaces.ctc import CtcNetwork
from sonorant.options import Settings, apply_settings, refuse_unknown
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace
from sonorant_ctc.alphabet import Alphabet
from sonorant_ctc.options import CtcOptions
from sonorant_ctc.recogniser import CtcRecogniser
from sonorant_ctc.transcripts import phones_of
from sonorant_ctc.tuning import tuned

StrPath = str | os.PathLike[str]


def import_ctc(
    name: StrPath,
    out: StrPath,
    lm: StrPath | None,
    dev: StrPath | None,
    settings: Settings,
    jobs: int | None,
) -> Model:
    """The model records which weights it needs, and does not copy them."""
    refuse_unknown(settings, [CtcOptions()])
    options, faults = apply_settings(CtcOptions(), settings), Faults()
    if Path(name).resolve() == Path(out).resolve():
        raise SonorantError(f"--out is the folder of the network, {name}. Give a new folder.")
    language = read_arpa(Path(lm)) if lm else None
    utterances = read_data(Path(dev), True, faults) if dev else []
    with output_folder(Path(out), ["model.json"]):
        network: CtcNetwork = registry.command("ctc-network")(str(name))
        front_end, held_out = FrontEnd(network, network.rate), None
        g2p, lexicon = _spelling(Alphabet(network.labels), language)
        recogniser = CtcRecogniser(network.labels, front_end.shift, lexicon, language, options)
        if dev:
            recordings = transcribed(utterances, lexicon, faults)
            with Workspace(jobs=jobs) as workspace:
                batches = extract_batches(workspace, front_end, recordings, faults)
                log_skipped(faults)
                recogniser, held_out = tuned(recogniser, batches, settings)
        # The refiner learns from phones that meet, and a network's spikes are not those.
        model = Model("ctc", front_end, recogniser, g2p, held_out=held_out, refine=False)
        model.save(out)
    return model


def _spelling(alphabet: Alphabet, lm: NGramModel | None) -> tuple[GraphemeG2p, Lexicon]:
    """Return what spells any word in the network's letters, and a lexicon of the LM's words."""
    phones, _ = phones_of(alphabet)
    g2p = GraphemeG2p({"'": ("'",)} if "'" in phones else {})
    words = g2p.words(lm.words) if lm else []
    return g2p, Lexicon.build(g2p.entries(words, set(phones)), phones)
