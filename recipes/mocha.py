"""Toutios and Margaritis's experiment (2008): from speech to 14 articulograph channels.

Each speaker's systems train on 368 sentences, choose their filters on 46, and are tested on 46.
The paper does not list its sentences: those whose numbers end in 2 and in 6 give its counts, but
no source confirms them. Without --corpus, it runs on simulated speakers.

To vary the method, copy this file anywhere, change a line, and run `python mocha.py --out out`.
Each `part(kind, name, help, **options)` below chooses a plugin and sets its options.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant_recipes.mocha_report import report
from sonorant_recipes.mocha_trials import named_methods, read_corpus, run_trials

from sonorant.asr.fitting import fitted_to_tracks
from sonorant.cli import run_recipe
from sonorant.data.track import EmaRecording
from sonorant.evaluation.results import Results
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.inversion import Inverter, Regressor, Smoother
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import Settings, option, part, recorded, refuse_unknown
from sonorant.runtime.workspace import Workspace
from sonorant_ema.ensemble import Ensemble
from sonorant_ema.mapping import extract_features, fit_mapping, training_set
from sonorant_ema.paper import fit_smoother
from sonorant_ema.preparation import without_trend
from sonorant_ema.window import Window

SYSTEMS = ("gmm", "gmm-mlpg", "mlp", "mdn", "tmdn", "paper", "best")
# 12 MF-PLPs and log energy, from 16 ms windows every 5 ms. HTK counts time in units of 100 ns.
PLP = {"targetkind": "PLP_E", "windowsize": 160_000.0, "targetrate": 50_000.0, "usepower": True}
# The RBF kernel's γ is `gamma` over the number of inputs, so the paper's 1/221 is 1 here.
SVR = {"C": 0.5, "epsilon": 0.05, "gamma": 1.0}


@dataclass(frozen=True)
class PaperMethod:
    """Sections 3 and 4 of the paper."""

    features: FeatureExtractor = part("features", "htk", "the front end", **PLP)
    context: int = option(8, "frames on each side, 10 ms apart", least=0, most=100)
    every: int = option(5, "train on one frame in this many", least=1, most=1000)
    trim: bool = option(True, "leave out the silence at both ends of each sentence")
    detrend: bool = option(True, "remove the slow trend in the sentences' means")
    regressor: Regressor = part("regressor", "svr", "maps the frames to all channels", **SVR)
    smoother: Smoother = part("smoother", "low-pass", "one for each channel", step_hz=0.1)

    def train(
        self, train: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace, /
    ) -> Inverter:
        # 1. Analyse the speech. Only a front end that learns, such as `pretrained`, needs fitting.
        extractor = fitted_to_tracks(self.features, train, workspace)
        analysis = extract_features(extractor, train, workspace)

        # 2. Remove the slow trend in the sentences' means, averaged over `width` sentences.
        #    The trend is always estimated on the training sentences, the second argument.
        if self.detrend:
            dev = without_trend(dev, train, width=7.0)
            train = without_trend(train, train, width=7.0)

        # 3. Pair 2 × `context` + 1 frames (17), 0.01 s apart, with the coils' positions. Those are
        #    low-passed, centred, and divided by four standard deviations.
        window = Window(((0.01, self.context),))
        data = training_set(
            train,
            analysis,
            window,
            workspace,
            every=self.every,
            trim=self.trim,
            low_pass_hz=20.0,
            deviations=4.0,
        )

        # 4. Train an ε-SVR for each channel.
        mapping = fit_mapping(self.regressor, data, workspace)

        # 5. Give each channel the cut-off, to 0.1 Hz, that is best on the development sentences.
        smoother = fit_smoother(self.smoother, mapping, dev, workspace)
        return Ensemble.of_one("paper", mapping, smoother)


@dataclass(frozen=True)
class Mocha:
    """The paper's method, the systems that it compares with, and best, on MOCHA-TIMIT."""

    corpus: CorpusReader = part("corpus", "mocha", "reads the folder")
    simulation: CorpusReader = part("corpus", "simulated", "stands in when there is no --corpus")
    systems: tuple[str, ...] = option(SYSTEMS, "methods, or regressors for the paper's method")

    def run(
        self, corpus: Path | None, out: Path, settings: Settings, workspace: Workspace
    ) -> Results:
        methods = named_methods(self.systems, PaperMethod(), settings)
        refuse_unknown(settings, [self, *methods.values()])
        data = read_corpus(self.corpus if corpus else self.simulation, corpus, workspace)
        trials = {
            speaker: run_trials(data, speaker, methods, out, workspace) for speaker in data.sessions
        }
        return report(data, methods, trials, recorded({"recipe": self, **methods}))


if __name__ == "__main__":
    run_recipe(Mocha)
