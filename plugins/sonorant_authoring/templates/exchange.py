"""A way to read and write another toolkit's models."""

from dataclasses import dataclass
from pathlib import Path

from sonorant.asr.model import Model
from sonorant.data.kaldi_ids import KaldiIds
from sonorant.data.training import TrainingData
from sonorant.formats.files import write_lines
from sonorant.interfaces.systems import Exchange
from sonorant.options import part
from sonorant.runtime.outputs import claim
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Example:
    """Kaldi's files, with a list of the words beside them."""

    base: Exchange = part("exchange", "kaldi", "reads and writes the rest")

    def read(self, exp: Path, lang: Path, mfcc_config: Path | None) -> Model:
        return self.base.read(exp, lang, mfcc_config)

    def tuned(self, model: Model, data: TrainingData, workspace: Workspace, svm: bool) -> Model:
        return self.base.tuned(model, data, workspace, svm)

    def write(self, model: Model, out: Path) -> None:
        claim(out, ["vocabulary.txt"])
        self.base.write(model, out)
        write_lines(out / "vocabulary.txt", model.recogniser.lexicon.words)

    def ids(self, model: Model) -> KaldiIds:
        return self.base.ids(model)
