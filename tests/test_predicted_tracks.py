"""Predicted tracks that lie beside a session's recordings are not taken for measurements."""

import numpy as np

import sonorant
from sonorant_corpora.simulation import write_corpus
from sonorant_ema.formats.folder import read_recordings
from support import ROOT


def test_a_session_reads_the_same_after_predicting_into_it(tmp_path):
    write_corpus(tmp_path, 2)
    session = tmp_path / "fsim0"
    before = read_recordings(session, {})
    sonorant.ema_predict(ROOT / "tests/format-1/ema-paper", session, session, jobs=1)
    assert len(list(session.glob("*.csv"))) == 2
    for first, second in zip(before, read_recordings(session, {}), strict=True):
        np.testing.assert_array_equal(first.track.values, second.track.values)
