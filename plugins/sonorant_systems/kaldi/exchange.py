"""The plugin that imports and exports Kaldi's GMM models."""

from dataclasses import dataclass, replace
from pathlib import Path

from sonorant.asr.model import Model
from sonorant.asr.training import TrainingData
from sonorant.data.kaldi_ids import KaldiIds
from sonorant.data.lattice import Weights
from sonorant.formats.kaldi.lang import Lang
from sonorant.interfaces.acoustics import SpeakerAdapter
from sonorant.options import apply_settings, option, part
from sonorant.runtime.workspace import Workspace
from sonorant_systems.hybrids import Hybrid
from sonorant_systems.kaldi import exporting, importing
from sonorant_systems.recogniser import HmmRecogniser, bundled
from sonorant_systems.rescorer import SCORE


@dataclass(frozen=True)
class KaldiExchange:
    """Reads and writes `final.mdl`, its tree and transforms, and a lang directory."""

    lm_weight: float = option(12.0, "as in Kaldi's scoring; --dev tunes it", above=0)
    word_penalty: float = option(0.0, "as in Kaldi's scoring; --dev tunes it")
    svm_weight: float = option(0.5, "of the SVMs' log scores; --dev tunes it", least=0)
    adapter: SpeakerAdapter = part("adapter", "fmllr", "adapts a SAT model to each speaker")
    svm: Hybrid = part("system", "tri+svm", "its decoder searches, and its SVMs serve --svm")

    def read(self, exp: Path, lang: Path, mfcc_config: Path | None) -> Model:
        front_end, language = importing.front_end(exp, mfcc_config), Lang(lang)
        acoustics, ids = importing.acoustics(exp, language, front_end, self.adapter)
        lexicon, grammar = importing.lexicon(language), language.grammar()
        decoder = apply_settings(self.svm.decoder, {"pause": language.pause})
        graph = decoder.language_graph(grammar, lexicon, acoustics.model)
        weights = Weights(self.lm_weight, self.word_penalty)
        parts = acoustics, decoder, self.svm.combiner, lexicon, grammar, graph, self.svm.nbest
        return Model("kaldi", front_end, HmmRecogniser(*parts, weights, weights), kaldi=ids)

    def tuned(self, model: Model, data: TrainingData, workspace: Workspace, svm: bool) -> Model:
        system = replace(self.svm, features=model.front_end.extractor)
        data, gmm = replace(data, rate=model.front_end.rate), bundled(model.recogniser)
        gmm = replace(gmm, rescoring_beam=system.beam_for(data))
        if not data.reusable:
            gmm = system.with_tuned_search(gmm, data, workspace)
            return replace(model, recogniser=system.with_svms(gmm, data, workspace) if svm else gmm)
        # Kaldi probably trained on the part held out, so tuning would trust its GMMs too much.
        rescorers = (system.rescorer(gmm, data, workspace),)
        weights = replace(gmm.weights, extra={SCORE: self.svm_weight})
        return replace(model, recogniser=replace(gmm, rescorers=rescorers, weights=weights))

    def write(self, model: Model, out: Path) -> None:
        exporting.write(bundled(model.recogniser), model.front_end, out)

    def ids(self, model: Model) -> KaldiIds:
        return exporting.ids(bundled(model.recogniser))
