"""`run mocha` and `ema train` both score against raw tracks and against processed ones."""

import re

import numpy as np
import pytest
from sonorant_recipes import mocha_paper

import sonorant
from sonorant.data.track import EmaRecording, Track
from sonorant.evaluation.results import Table
from sonorant_corpora.simulation import write_corpus
from sonorant_ema.errors import TrackScores


def test_processed_tracks_have_lost_their_noise_and_drift():
    times = np.arange(500)[:, None] / 500
    movement, noise = np.sin(2 * np.pi * 2 * times), 0.5 * np.sin(2 * np.pi * 100 * times)
    drift = np.linspace(-3, 3, 101)
    session = [
        EmaRecording("a", np.zeros(8000), 8000, Track(movement + noise + mm, ("x",), 500), (), n)
        for n, mm in enumerate(drift)
    ]
    predicted = [Track(movement, ("x",), 500)] * 2
    figures = TrackScores.of([session[30], session[70]], predicted, session).figures
    assert figures["rmse"] == pytest.approx(np.sqrt(drift[30] ** 2 + noise.var()))
    assert figures["r"] < 0.5 and figures["r_without_trend"] > 0.999
    assert figures["rmse_without_trend"] < 0.02


def test_both_commands_give_both_figures_under_the_same_names(tmp_path):
    write_corpus(tmp_path / "corpus", 6)
    speaker, quick = tmp_path / "corpus/fsim0", {"regressor": "ridge", "context": 2}
    settings = {"systems": "paper", **quick}
    results = sonorant.run("mocha", tmp_path / "run", corpus=speaker, settings=settings)
    trained = sonorant.ema_train(speaker, tmp_path / "model", method="paper", settings=quick)
    for table in (results.sections[0].tables[0], trained.errors):
        figures = dict(zip(table.columns, table.rows[-1], strict=True))
        assert 0 < figures["processed RMSE, mm"] < figures["raw RMSE, mm"] < 4
        assert 0.3 < figures["raw r"] < figures["processed r"] < 1


def test_the_published_figures_are_those_of_the_paper(shared):
    text = (shared / "papers/toutios-2008-acoustic-to-ema.md").read_text(encoding="utf-8")
    lines = [line.split("\t", 1)[1] for line in text.splitlines() if re.search(r"\t\d", line)]
    printed = [sorted(map(float, re.findall(r"\d+\.\d+", line))) for line in lines]
    rows = [row for _, _, table in mocha_paper.TABLES for row in table.values()]
    assert [sorted(x for x in row if x is not None) for row in rows] == printed


def test_a_column_may_have_its_own_decimals():
    table = Table(["a", "r"], [[0.603, 0.603], [None, 7]], {"r": 3})
    assert table.cells == [["0.60", "0.603"], ["–", "7"]]
