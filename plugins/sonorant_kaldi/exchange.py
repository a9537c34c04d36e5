"""The plugin that imports and exports Kaldi's GMM models."""

from dataclasses import dataclass, replace
from pathlib import Path

from sonorant.asr.model import Model
from sonorant.data.kaldi_ids import KaldiIds
from sonorant.data.lattice import Weights
from sonorant.data.training import TrainingData
from sonorant.errors import SonorantError
from sonorant.interfaces.acoustics import SpeakerAdapter
from sonorant.interfaces.exchange import ExportableRecogniser, GmmSystem, ImportingSystem
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace
from sonorant_kaldi import exporting, importing
from sonorant_kaldi.lang_reading import Lang


@dataclass(frozen=True)
class KaldiExchange:
    """Reads and writes `final.mdl`, its tree and transforms, and a lang directory."""

    lm_weight: float = option(12.0, "as in Kaldi's scoring; --dev tunes it", above=0)
    word_penalty: float = option(0.0, "as in Kaldi's scoring; --dev tunes it")
    svm_weight: float = option(0.5, "of the SVMs' log scores; --dev tunes it", least=0)
    adapter: SpeakerAdapter = part("adapter", "fmllr", "adapts a SAT model to each speaker")
    svm: ImportingSystem = part("system", "tri+svm", "its decoder searches; its SVMs serve --svm")

    def read(self, exp: Path, lang: Path, mfcc_config: Path | None) -> Model:
        if not isinstance(self.svm, ImportingSystem):
            raise SonorantError("This system cannot start from Kaldi's models. Use svm=tri+svm.")
        front_end, language = importing.front_end(exp, mfcc_config), Lang(lang)
        model, unadapted, ids = importing.gmms(exp, language)
        gmms = GmmSystem(
            importing.transforms(exp, front_end.width, model.mixtures.means.shape[1]),
            model,
            importing.lexicon(language),
            language.grammar(),
            language.pause,
            Weights(self.lm_weight, self.word_penalty),
            unadapted,
            self.adapter,
        )
        return Model("kaldi", front_end, self.svm.assemble(gmms), kaldi=ids)

    def tuned(self, model: Model, data: TrainingData, workspace: Workspace, svm: bool) -> Model:
        data, features = replace(data, rate=model.front_end.rate), model.front_end.extractor
        svm_weight = self.svm_weight if svm else None
        recogniser = self.svm.tune(model.recogniser, features, data, workspace, svm_weight)
        return replace(model, recogniser=recogniser)

    def write(self, model: Model, out: Path) -> None:
        exporting.write(_gmm_system(model), model.front_end, out)

    def ids(self, model: Model) -> KaldiIds:
        return exporting.ids(_gmm_system(model))


def _gmm_system(model: Model) -> GmmSystem:
    if not isinstance(model.recogniser, ExportableRecogniser):
        raise SonorantError("This needs the model of a bundled system, such as sat.")
    return model.recogniser.gmm_system()
