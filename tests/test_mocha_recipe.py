"""The mocha recipe spells out the `paper` method, and a changed copy of it runs anywhere."""

import sys

import numpy as np
import pytest
from sonorant_recipes.mocha import PaperMethod

import sonorant
from sonorant.options import recorded
from sonorant_corpora.simulation import write_corpus
from sonorant_ema.paper import Paper
from sonorant_ema.reading import EmaReader
from support import ROOT, call


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    write_corpus(folder := tmp_path_factory.mktemp("simulated"), 6)
    return folder / "fsim0"


def test_the_recipes_steps_equal_the_paper_method(corpus, workspace):
    *train, dev = EmaReader(sensors=("tt",)).read(corpus, {})
    methods = PaperMethod(), Paper()
    tracks = [method.train(train, [dev], workspace).invert(dev.samples) for method in methods]
    np.testing.assert_array_equal(tracks[0].values, tracks[1].values)
    assert recorded({"paper": methods[0]}) == recorded({"paper": methods[1]})


def test_a_changed_copy_gives_the_changed_model(corpus, tmp_path):
    source = (ROOT / "recipes/mocha.py").read_text(encoding="utf-8")
    flags = "--out", "out", "--corpus", corpus, "--set", "systems=paper"
    # The second run differs in a step alone, which the first run's cache must not hide.
    for spacing in (0.01, 0.02):
        script = source.replace('"C": 0.5', '"C": 0.125').replace("((0.01,", f"(({spacing},")
        (tmp_path / "mocha.py").write_text(script, encoding="utf-8")
        call(sys.executable, "mocha.py", *flags, cwd=tmp_path)
        (mapping,) = sonorant.EmaModel.load(tmp_path / "out/models/fsim0-paper").inverter.members
        assert mapping.view.window.scales == ((spacing, 8),)
        assert abs(mapping.regressor.machine.coefficients).max() == 0.125
