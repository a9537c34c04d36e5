"""The report of the mocha recipe: its errors beside the paper's, and pictures of one sentence."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sonorant_recipes.experiments.labels import noted_features
from sonorant_recipes.mocha_tables import comparison, paper_tables, peer_tables
from sonorant_recipes.mocha_trials import Method, Trial, Trials

from sonorant.data.track import EmaCorpus
from sonorant.evaluation.results import Results, Section
from sonorant_ema.errors import TrackErrors
from sonorant_ema.illustrations import illustrations


def report(
    corpus: EmaCorpus, methods: Mapping[str, Method], trials: Trials, options: dict[str, Any]
) -> Results:
    label = corpus.label + noted_features(methods.values())
    last = list(methods)[-1]
    first_speaker = next(iter(trials.values()))
    shown = first_speaker[last]
    sections = [
        comparison(trials, label),
        *(paper_tables(trials, label) if "paper" in methods else ()),
        peer_tables(trials, label),
        *([_paper_figures(first_speaker["paper"])] if "paper" in methods else ()),
        *illustrations(shown.test, shown.smoothed, last),
    ]
    figures = {name: {s: trials[s][name].scores.figures for s in trials} for name in methods}
    return Results(label, figures, sections, options, corpus.faults, _paired_items(trials))


def _paper_figures(trial: Trial) -> Section:
    trajectories, *_ = illustrations(trial.test, trial.unsmoothed, "the paper's SVR, unsmoothed")
    return replace(trajectories, title="Figures 2 and 3")


def _paired_items(trials: Trials) -> dict[str, Any]:
    """Return each test recording's mean RMSE under each system, for `sonorant compare`."""
    recordings = []
    errors = defaultdict[str, list[float]](list)
    for speaker, systems in trials.items():
        recordings += [(recording.id, speaker) for recording in next(iter(systems.values())).test]
        for name, trial in systems.items():
            for recording, track in zip(trial.test, trial.smoothed, strict=True):
                errors[name].append(TrackErrors.of([recording], [track]).rows[-1][0] or 0.0)
    ids, speakers = zip(*recordings, strict=True)
    return {"ids": ids, "speakers": speakers, "errors": dict(errors)}
