"""Small models that earlier releases trained on synthetic speech give the same results now."""

import json

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant_ema.formats.tracks import read_track
from support import DEMO, ROOT

SAVED, SPEECH = ROOT / "tests/format-1", DEMO / "speech/AD-43.p1.opus"
EXPECTED = json.loads((SAVED / "0.3.0/expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_each_system_of_0_3_0(name, tmp_path):
    sonorant.Model.load(SAVED / "0.3.0" / name).save(tmp_path)
    for folder in (SAVED / "0.3.0" / name, tmp_path):
        transcript = sonorant.Model.load(folder).transcribe(*soundfile.read(SPEECH))
        assert transcript.text == EXPECTED[name]["text"]
        assert transcript.phone_segments.tolist() == EXPECTED[name]["phones"]
        total = transcript.nbest.totals(transcript.weights)[0]
        assert total == pytest.approx(EXPECTED[name]["total"], rel=1e-3)


def test_a_recogniser_of_0_1_0(tmp_path):
    sonorant.Model.load(SAVED / "best").save(tmp_path)
    for folder in (SAVED / "best", tmp_path):
        heard = sonorant.Model.load(folder).transcribe(*soundfile.read(SPEECH))
        assert heard.text == "c y m w d"
        np.testing.assert_allclose(heard.word_times[:, 1], [0.4775, 0.7575, 0.9875, 1.4575, 1.9775])


def test_an_inversion_model(tmp_path):
    soundfile.write(tmp_path / "a.wav", soundfile.read(SPEECH)[0][:8000].repeat(2), 16000)
    sonorant.ema_predict(SAVED / "ema-paper", tmp_path / "a.wav", tmp_path)
    found, saved = read_track(tmp_path / "a.csv"), read_track(SAVED / "track.csv")
    np.testing.assert_allclose(found.values, saved.values, atol=0.002)
