"""Finding wrong labels, among points and in transcripts."""

import csv
import shutil

import numpy as np
from sklearn.svm import SVC

from sonorant import registry
from sonorant.cli import main
from support import LEXICON


def test_flipped_points_are_dropped_as_if_they_had_never_been_there(workspace):
    classes = np.arange(400) % 2
    points = np.random.default_rng(0).uniform(-1, 1, (400, 2)) + 2.5 * classes[:, None]
    given = np.where(np.arange(400) < 10, 1 - classes, classes)
    options = {"C": 10.0, "gamma": 0.2, "standardise": False, "tolerance": 1e-3}
    cleaner = registry.create("classifier", "svc", clean_up=3, **options)
    trained = cleaner.fit(points, given, 2, workspace)
    assert np.flatnonzero(trained.doubts).tolist() == list(range(10))
    oracle = SVC(C=10, gamma=0.2).fit(points[10:], classes[10:]).decision_function(points)
    np.testing.assert_allclose(trained.scores(points)[:, 1], oracle, atol=0.02)


def test_a_wrong_transcript_is_near_the_top_of_the_list(model, speech, tmp_path):
    data = shutil.copytree(speech / "train", tmp_path / "data")
    text = next(file for file in sorted(data.glob("*/*.txt")) if "seven" in file.read_text())
    text.write_text(text.read_text().replace("seven", "zero"))
    assert main(["suspects", str(model), str(data), "--out", str(tmp_path)]) == 0
    utterances, segments = (
        list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))
        for name in ("utterances", "segments")
    )
    assert text.stem in [row["utterance"] for row in utterances[:10]]
    lexicon = [line.split() for line in LEXICON.read_text().splitlines()]
    for row in (row for row in segments if row["word"]):
        assert any(word == row["word"] and row["phone"] in phones for word, *phones in lexicon)
        assert row["heard"] != row["phone"] and float(row["start"]) < float(row["end"])
