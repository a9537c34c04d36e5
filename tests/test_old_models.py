"""Small models that release 0.1.0 trained on synthetic speech still give what they gave there."""

import numpy as np
import soundfile

import sonorant
from sonorant.formats.ema.tracks import read_track
from support import DEMO, ROOT

SAVED, SPEECH = ROOT / "tests/format-1", DEMO / "speech/AD-43.p1.opus"


def test_a_recogniser(tmp_path):
    sonorant.Model.load(SAVED / "best").save(tmp_path)
    for folder in (SAVED / "best", tmp_path):
        heard = sonorant.Model.load(folder).transcribe(*soundfile.read(SPEECH))
        assert heard.text == "c y m w d"
        np.testing.assert_allclose(heard.word_times[:, 1], [0.47, 0.75, 0.98, 1.45, 1.97])


def test_an_inversion_model(tmp_path):
    soundfile.write(tmp_path / "a.wav", soundfile.read(SPEECH)[0][:8000].repeat(2), 16000)
    sonorant.ema_predict(SAVED / "ema-paper", tmp_path / "a.wav", tmp_path)
    found, saved = read_track(tmp_path / "a.csv"), read_track(SAVED / "track.csv")
    np.testing.assert_allclose(found.values, saved.values, atol=0.002)
