"""Toutios and Margaritis's experiment (2008): from speech to 14 articulograph channels.

Each speaker's systems train on 368 sentences, choose their filters on 46, and are tested on 46.
The paper does not list its sentences: those whose numbers end in 2 and in 6 give its counts, but
no source confirms them. Without --corpus, it runs on simulated speakers.
"""

import logging
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sonorant_recipes.mocha_paper import PEERS, TABLES

from sonorant import SonorantError
from sonorant.asr.fitting import noted_features
from sonorant.cli import main
from sonorant.data.track import EmaCorpus
from sonorant.ema.trials import method_called, run_trials
from sonorant.evaluation import track_sections
from sonorant.evaluation.results import Results, Section
from sonorant.evaluation.track_errors import Trial, paired_items
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import Settings, option, part, recorded, refuse_unknown
from sonorant.runtime.workspace import Workspace

_SYSTEMS = ("gmm", "gmm-mlpg", "mlp", "mdn", "tmdn", "paper", "best")

log = logging.getLogger("sonorant")


@dataclass(frozen=True)
class Mocha:
    """The paper's method, the systems that it compares with, and best, on MOCHA-TIMIT."""

    corpus: CorpusReader = part("corpus", "mocha", "reads the folder")
    simulation: CorpusReader = part("corpus", "simulated", "stands in when there is no --corpus")
    systems: tuple[str, ...] = option(_SYSTEMS, "methods, or regressors for the paper's method")

    def run(
        self, corpus: Path | None, out: Path, settings: Settings, workspace: Workspace
    ) -> Results:
        if not self.systems:
            raise SonorantError("systems= names no system. Give at least one, such as paper.")
        methods = {name: method_called(name, settings) for name in self.systems}
        refuse_unknown(settings, [self, *methods.values()])
        with workspace.timed("read"):
            data = self.corpus.read(corpus) if corpus else self._simulated()
        data = replace(data, label=data.label + noted_features(methods.values()))
        trials = {
            speaker: run_trials(speaker, session, methods, out, workspace)
            for speaker, session in data.sessions.items()
        }
        shown = next(iter(trials.values()))[self.systems[-1]]
        sections = [
            track_sections.comparison(trials, data.label),
            *(_paper_tables(trials, data.label) if "paper" in methods else ()),
            PEERS,
            *track_sections.illustrations(self.systems[-1], shown),
        ]
        figures = {name: {s: trials[s][name].figures for s in trials} for name in methods}
        options = recorded({"recipe": self, **methods})
        return Results(data.label, figures, sections, options, data.faults, paired_items(trials))

    def _simulated(self) -> EmaCorpus:
        log.warning("No --corpus was given, so this runs on simulated speakers.")
        with TemporaryDirectory() as folder:
            return self.simulation.read(Path(folder))


def _paper_tables(trials: dict[str, dict[str, Trial]], label: str) -> list[Section]:
    """Each of the paper's speakers stands beside ours of the same sex, which starts the name."""
    return [
        track_sections.by_channel(
            f"Table {number}: {speaker}, {'after' if smoothed else 'before'} smoothing",
            f"The paper's method on {label}, beside the paper's figures for MOCHA's {theirs}.",
            trials[speaker]["paper"],
            figures,
            smoothed,
        )
        for number, (theirs, smoothed, figures) in enumerate(TABLES, 1)
        for speaker in trials
        if speaker[0] == theirs[0]
    ]


if __name__ == "__main__":
    sys.exit(main(["run", "mocha", *sys.argv[1:]]))
